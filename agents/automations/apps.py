from django.apps import AppConfig


class AutomationsConfig(AppConfig):
    name = "agents.automations"

    def ready(self) -> None:
        from agents.automations.failures import follow_tasks
        from agents.automations.field_changes import automations_follow_fields
        from agents.automations.locale_changes import automations_follow_locales
        from agents.automations.queries import automations_naming
        from cms.core.events import add_event_listener
        from cms.core.stored_text import NAME_HOLDERS
        from cms.definitions.renamed_fields import FIELD_NAME_HOLDERS
        from cms.sites.locale_changes import LOCALE_HOLDERS

        add_event_listener(follow_tasks)
        LOCALE_HOLDERS.append(automations_follow_locales)
        NAME_HOLDERS.append(automations_naming)
        FIELD_NAME_HOLDERS.append(automations_follow_fields)
