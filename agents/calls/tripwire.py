"""Pausing a credential that keeps trying what it may not do."""

from django.db import transaction

from agents.calls.sliding_window import SlidingWindow
from agents.credentials.actions import pause_credential
from agents.credentials.models import Credential
from agents.credentials.queries import find_credential
from agents.incidents.actions import raise_incident
from cms.core.actor import System
from cms.core.times import parse_period
from cms.permissions.scope import Scope
from cms.wording import counted, quoted

TRIPWIRE = System("tripwire")


def count_denial(credential: Credential) -> None:
    if not credential.tripwire:
        return
    denials, period = credential.tripwire["denials"], credential.tripwire["period"]
    tolerated = SlidingWindow(credential.id, "denials", denials - 1, parse_period(period))
    if tolerated.draw(1) is not None:
        return
    with transaction.atomic():
        # Of several calls that trip it at once, one reports it.
        current = find_credential(TRIPWIRE, credential.id, lock=True)
        if current.paused_at or current.revoked_at:
            return
        pause_credential(TRIPWIRE, credential.id)
        raise_incident(
            TRIPWIRE,
            current.id,
            Scope.load(current.scope),
            f"{quoted(current.name)} was paused after {counted(denials, 'denied call')} in {period}. "
            "Read its call log before you resume it.",
        )
        # So that it starts afresh when it is resumed.
        tolerated.clear()
