from importlib import import_module

from django.apps import AppConfig


class TransferConfig(AppConfig):
    name = "cms.transfer"

    def ready(self) -> None:
        from cms.sites.locale_changes import LOCALE_HOLDERS
        from cms.transfer.locale_changes import imports_follow_locales

        LOCALE_HOLDERS.append(imports_follow_locales)
        # Every process must be able to put this app's events into words.
        import_module("cms.transfer.events")
