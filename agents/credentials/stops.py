"""Pausing and revoking at once, whatever else is being written.

On SQLite a stop that finds the content locked is deferred. It holds from that moment all the same, since every
credential is loaded with the stops that wait for it. Only its event comes later.
"""

from collections.abc import Callable
from dataclasses import astuple
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.credentials.models import PAUSE, PAUSE_ALL, REVOKE, STOPS, Credential, Switch
from cms.core.actor import Author
from cms.core.db.lock_waits import Patience, waiting
from cms.core.db.sql import on_postgresql
from cms.core.events import NewEvent, record_events, register_event
from cms.core.locks.deferred_writes import DEFERRABLE_WRITES, make_deferred_writes, write_now_or_later
from cms.core.locks.process_locks import transaction_lock, wait_for_transaction_lock

PAUSED = register_event("credential.paused", "paused")
REVOKED = register_event("credential.revoked", "revoked")
ALL_PAUSED = register_event("agents.paused", "paused every agent")
CREDENTIAL_LOCKS = 0x43415053


def stop(kind: str, credential_id: str, author: Author, **arguments: Any) -> None:
    """No write of the agent commits after this has. With no `credential_id`, that holds for every agent."""
    arguments |= {"author": astuple(author), "at": timezone.now().isoformat()}
    if on_postgresql():
        # Work on content leaves a credential's row free.
        with waiting(Patience.PATIENT), transaction.atomic():
            DEFERRABLE_WRITES[kind](credential_id, **arguments)
    else:
        write_now_or_later(kind, credential_id, **arguments)
    transaction.on_commit(lambda: _wait_for_writes_in_flight(credential_id))


def store_deferred_stops(credential_id: str) -> None:
    """Before resuming, or a stop that came earlier would take effect afterwards."""
    if not on_postgresql():
        make_deferred_writes(linger=False, kind__in=STOPS, subject_id=credential_id)


def lock_credential(credential_id: str) -> None:
    """Takes the credential's lock until the transaction ends."""
    transaction_lock(CREDENTIAL_LOCKS, credential_id, exclusive=True)


def _wait_for_writes_in_flight(credential_id: str) -> None:
    """A write holds its credential's lock from its last check of the credential until it commits.

    The stop has committed by now and no other lock is held, so waiting for that one cannot deadlock.
    """
    for each in [credential_id] if credential_id else list(Credential.objects.values_list("id", flat=True)):
        wait_for_transaction_lock(CREDENTIAL_LOCKS, each)


def store_pause(credential_id: str, *, author: list[str], at: str) -> bool:
    """False if it was stopped already."""
    working = Credential.objects.filter(id=credential_id, paused_at=None, revoked_at=None)
    if is_new := bool(working.update(paused_at=datetime.fromisoformat(at))):
        record_events(NewEvent(PAUSED, Author(*author), credential_id=credential_id))
    return is_new


def store_revocation(credential_id: str, *, author: list[str], at: str) -> None:
    if Credential.objects.filter(id=credential_id, revoked_at=None).update(
        revoked_at=datetime.fromisoformat(at)
    ):
        record_events(NewEvent(REVOKED, Author(*author), credential_id=credential_id))


def store_pause_of_all(_: str, *, author: list[str], at: str) -> None:
    switch, by = Switch.get_locked(), Author(*author)
    if switch.paused_at is None:
        switch.paused_at, switch.paused_by = datetime.fromisoformat(at), by.name
        switch.save()
        Credential.objects.update(halted=True)
        record_events(NewEvent(ALL_PAUSED, by))


STORE_STOPS: dict[str, Callable[..., object]] = {
    PAUSE: store_pause,
    REVOKE: store_revocation,
    PAUSE_ALL: store_pause_of_all,
}
