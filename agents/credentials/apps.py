from django.apps import AppConfig


class CredentialsConfig(AppConfig):
    name = "agents.credentials"

    def ready(self) -> None:
        from agents.credentials.queries import credentials_using_fields
        from cms.definitions.impact import GRANT_HOLDERS

        GRANT_HOLDERS.append(credentials_using_fields)
