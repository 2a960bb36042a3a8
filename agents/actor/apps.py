from django.apps import AppConfig


class ActorConfig(AppConfig):
    name = "agents.actor"

    def ready(self) -> None:
        from agents.actor.standing import standing_of
        from cms.changesets.rehearsal import PROPOSERS

        PROPOSERS["agent"] = standing_of
