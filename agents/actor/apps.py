from django.apps import AppConfig


class ActorConfig(AppConfig):
    name = "agents.actor"

    def ready(self) -> None:
        from agents.actor.standing import standing_of
        from agents.calls.stopping import outwait_writes
        from cms.changesets.rehearsal import PROPOSERS
        from cms.core.events import listen

        PROPOSERS["agent"] = standing_of
        listen(outwait_writes)
