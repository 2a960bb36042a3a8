from django.apps import AppConfig


class AdminShellConfig(AppConfig):
    name = "cms.admin"
    label = "shell"
