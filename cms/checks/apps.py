from django.apps import AppConfig


class ChecksConfig(AppConfig):
    name = "cms.checks"

    def ready(self) -> None:
        from cms.changesets.proposals.check_report import AFTER_SUBMITTING, REPORTERS
        from cms.checks.before_publishing import site_check_findings
        from cms.checks.change_sets import check_reports, start_slow_checks
        from cms.checks.locale_changes import verdicts_follow_locales
        from cms.entries.writing.publish_checks import GUARDS
        from cms.sites.locale_changes import LOCALE_HOLDERS

        LOCALE_HOLDERS.append(verdicts_follow_locales)
        GUARDS.append(site_check_findings)
        REPORTERS.append(check_reports)
        AFTER_SUBMITTING.append(start_slow_checks)
