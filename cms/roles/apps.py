from django.apps import AppConfig


class RolesConfig(AppConfig):
    name = "cms.roles"

    def ready(self) -> None:
        from cms.roles.locale_changes import roles_follow_locales
        from cms.sites.locale_changes import LOCALE_HOLDERS

        LOCALE_HOLDERS.append(roles_follow_locales)
