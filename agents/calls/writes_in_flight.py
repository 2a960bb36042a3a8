"""Makes a pause or a revocation wait for the agent's running writes, so that none commits after it has returned."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from django.db import transaction

from agents.calls.sliding_window import lock_credential
from agents.credentials.actions import PAUSED, REVOKED
from agents.credentials.models import Credential
from agents.credentials.pause_all import ALL_PAUSED
from cms.core.events import NewEvent
from cms.core.sql import on_postgresql


def wait_for_writes_in_flight(events: Sequence[NewEvent], at: datetime) -> None:
    """A write holds its credential's lock from its last check of the credential until it commits.

    So taking that lock waits for the write. It is taken after the pause has committed, when no other lock is held,
    so it cannot deadlock.
    """
    for event in events:
        if event.name in (PAUSED, REVOKED, ALL_PAUSED):
            transaction.on_commit(partial(_take_and_release, event.credential_id))


def _take_and_release(credential_id: str | None) -> None:
    if not on_postgresql():
        return  # On SQLite the stop itself waited for every write.
    for each in [credential_id] if credential_id else Credential.objects.values_list("id", flat=True):
        with transaction.atomic():
            lock_credential(each)
