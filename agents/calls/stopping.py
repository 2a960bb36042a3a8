"""Once a pause or a revocation has returned, nothing more of that agent's is written."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from django.db import transaction

from agents.calls.meters import hold_credential
from agents.credentials.actions import PAUSED, REVOKED
from agents.credentials.models import Credential
from agents.credentials.switch import ALL_PAUSED
from cms.core.events import NewEvent
from cms.core.sql import on_postgresql


def outwait_writes(events: Sequence[NewEvent], at: datetime) -> None:
    """A write holds its credential's lock from before it last looks at the credential until it commits.

    The wait comes after the commit, when no other lock is held, so it cannot deadlock.
    """
    for event in events:
        if event.name in (PAUSED, REVOKED, ALL_PAUSED):
            transaction.on_commit(partial(_take_and_release, event.credential_id))


def _take_and_release(credential_id: str | None) -> None:
    if not on_postgresql():
        return  # On SQLite the stop itself waited for every write.
    for each in [credential_id] if credential_id else Credential.objects.values_list("id", flat=True):
        with transaction.atomic():
            hold_credential(each)
