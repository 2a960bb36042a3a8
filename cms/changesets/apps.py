from django.apps import AppConfig


class ChangeSetsConfig(AppConfig):
    name = "cms.changesets"

    def ready(self) -> None:
        from cms.changesets.locale_changes import change_sets_follow_locales
        from cms.sites.locale_changes import LOCALE_HOLDERS

        # First in and so last out: it simulates sets under the grants and verdicts that the others rewrite.
        LOCALE_HOLDERS.insert(0, change_sets_follow_locales)
