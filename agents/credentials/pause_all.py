"""The one switch that pauses every agent. Operators only."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.credentials.models import Credential, Switch
from cms.core.actor import Actor
from cms.core.events import NewEvent, record_events, register_event
from cms.permissions.resources import INSTALLATION, Action

ALL_PAUSED = register_event("agents.paused", "paused every agent")
ALL_RESUMED = register_event("agents.resumed", "lifted the pause on every agent")


def pause_all_agents(actor: Actor) -> None:
    """Credentials that are made meanwhile start paused too."""
    _set_paused(actor, paused=True)


def resume_all_agents(actor: Actor) -> None:
    """Those that were paused on their own stay paused."""
    _set_paused(actor, paused=False)


def switch_document(actor: Actor) -> dict[str, Any]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    switch = Switch.objects.first() or Switch()
    return {
        "paused": switch.paused_at is not None,
        "paused_at": switch.paused_at,
        "paused_by": switch.paused_by or None,
    }


@transaction.atomic
def _set_paused(actor: Actor, *, paused: bool) -> None:
    actor.check(Action.ADMINISTER, INSTALLATION)
    switch = Switch.get_locked()
    if paused == (switch.paused_at is not None):
        return
    switch.paused_at, switch.paused_by = (timezone.now(), actor.author.name) if paused else (None, "")
    switch.save()
    Credential.objects.update(halted=paused)
    record_events(NewEvent(ALL_PAUSED if paused else ALL_RESUMED, actor.author))
