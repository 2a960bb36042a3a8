from django.apps import AppConfig


class AutoPublishConfig(AppConfig):
    name = "agents.autopublish"

    def ready(self) -> None:
        from agents.autopublish.conditions import reports
        from agents.autopublish.jobs import consider, consider_submitted
        from cms.changesets.checking import AFTER_SUBMITTING, REPORTERS
        from cms.checks.change_sets import AFTER_VERDICTS

        REPORTERS.append(reports)
        AFTER_SUBMITTING.append(consider_submitted)
        AFTER_VERDICTS.append(consider)
