from django.apps import AppConfig


class CredentialsConfig(AppConfig):
    name = "agents.credentials"

    def ready(self) -> None:
        from agents.credentials.locale_changes import grants_follow_locales
        from agents.credentials.open_roles import credentials_open_to_role
        from agents.credentials.queries import credentials_naming, credentials_using_fields
        from agents.credentials.stops import STORE_STOPS
        from cms.core.locks.deferred_writes import DEFERRABLE_WRITES
        from cms.core.stored_text import NAME_HOLDERS
        from cms.definitions.impact import GRANT_HOLDERS
        from cms.roles.actions import ROLE_USERS
        from cms.sites.locale_changes import LOCALE_HOLDERS

        DEFERRABLE_WRITES.update(STORE_STOPS)
        LOCALE_HOLDERS.append(grants_follow_locales)
        GRANT_HOLDERS.append(credentials_using_fields)
        NAME_HOLDERS.append(credentials_naming)
        ROLE_USERS.append(credentials_open_to_role)
