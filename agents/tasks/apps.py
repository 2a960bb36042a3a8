from django.apps import AppConfig


class TasksConfig(AppConfig):
    name = "agents.tasks"

    def ready(self) -> None:
        from agents.tasks.renaming import tasks_follow_fields, tasks_follow_locales
        from agents.tasks.review import follow_review, task_reports
        from cms.changesets.proposals.check_report import REPORTERS
        from cms.core.events import add_event_listener
        from cms.definitions.renamed_fields import FIELD_NAME_HOLDERS
        from cms.sites.locale_changes import LOCALE_HOLDERS

        REPORTERS.append(task_reports)
        add_event_listener(follow_review)
        FIELD_NAME_HOLDERS.append(tasks_follow_fields)
        LOCALE_HOLDERS.append(tasks_follow_locales)
