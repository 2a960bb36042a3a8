from django.apps import AppConfig


class ChecksConfig(AppConfig):
    name = "cms.checks"

    def ready(self) -> None:
        from cms.changesets.checking import AFTER_SUBMITTING, REPORTERS
        from cms.checks.change_sets import reports, start_slow_checks
        from cms.checks.guard import guard
        from cms.entries.writing.going_live import GUARDS

        GUARDS.append(guard)
        REPORTERS.append(reports)
        AFTER_SUBMITTING.append(start_slow_checks)
