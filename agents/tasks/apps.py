from django.apps import AppConfig


class TasksConfig(AppConfig):
    name = "agents.tasks"

    def ready(self) -> None:
        from agents.tasks.review import follow_review, task_reports
        from cms.changesets.proposals.check_report import REPORTERS
        from cms.core.events import add_event_listener

        REPORTERS.append(task_reports)
        add_event_listener(follow_review)
