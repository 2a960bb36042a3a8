from django.apps import AppConfig


class CredentialsConfig(AppConfig):
    name = "agents.credentials"

    def ready(self) -> None:
        from agents.credentials.queries import credentials_relying_on
        from cms.definitions.impact import GRANT_HOLDERS

        GRANT_HOLDERS.append(credentials_relying_on)
