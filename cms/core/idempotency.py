"""Idempotency keys and dry runs, which every write over REST or MCP supports."""

import hashlib
import hmac
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import orjson
from django.db import IntegrityError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from cms.core.actor import Actor
from cms.core.db.lock_waits import Patience, waiting
from cms.core.db.sql import insert_rows, to_db_datetime
from cms.core.errors import IdempotencyConflict, Invalid
from cms.core.hash_keys import record_key
from cms.core.ids import collect_new_ids, ids_in
from cms.core.locks.prepare_and_retry import prepare_and_retry
from cms.core.locks.rehearsals import refusing_without_lock
from cms.core.models import IdempotencyRecord
from cms.core.outages import is_lock_timeout

R = TypeVar("R")
_LONGEST_KEY = 255
# In place of an actor's id, on the records of the admin's forms.
FORM_SENDER = "form"


@dataclass(frozen=True)
class Deed(Generic[R]):
    """A write in two halves, so that a replay can answer without writing.

    `run` writes and returns a receipt: JSON with ids, never content. `show` makes the answer from a receipt,
    reading as the actor. `recheck` refuses a replay that the actor could no longer make.

    One that `is_urgent` is harmless to repeat, and `run` can do without the content's lock. If that lock is taken,
    it runs outside any transaction, and its idempotency key is not kept.

    `first` is a step of `run` that is harmless to repeat, and must have committed before the rest begins.
    """

    run: Callable[[], R]
    show: Callable[[R], Any]
    recheck: Callable[[R], object] | None = None
    is_urgent: bool = False
    first: Callable[[], object] | None = None


@dataclass(frozen=True)
class DeedResult:
    document: Any
    replayed: bool = False


def run_deed(
    actor: Actor,
    deed: Deed[Any],
    *,
    dry_run: bool = False,
    key: str | None = None,
    request: Any = None,
    key_name: str = "Idempotency-Key",
) -> DeedResult:
    """`request` is whatever tells this request from another, as JSON. `key_name` is how the caller sent `key`."""
    if deed.first and not dry_run and not _is_replay(actor, key, key_name):
        deed.first()
    return _run_deed(actor, deed, dry_run, key, request, key_name)


@prepare_and_retry
def _run_deed(
    actor: Actor, deed: Deed[Any], dry_run: bool, key: str | None, request: Any, key_name: str
) -> DeedResult:
    write = partial(_run_in_transaction, actor, deed, dry_run, key, request, key_name)
    if deed.is_urgent and not dry_run and not actor.author.is_agent:
        try:
            with waiting(Patience.MOMENT):
                return write()
        except OperationalError as error:
            if not is_lock_timeout(error):
                raise
        return DeedResult(deed.show(deed.run()))
    rehearse = partial(_rehearse, actor, deed, key, key_name)
    return refusing_without_lock(actor.author.id, write, rehearse, dry_run=dry_run)


def _rehearse(actor: Actor, deed: Deed[Any], key: str | None, key_name: str) -> None:
    # A replay is not judged as a new write would be.
    if not _is_replay(actor, key, key_name):
        deed.run()


def _is_replay(actor: Actor, key: str | None, key_name: str) -> bool:
    if key is None:
        return False
    _check_key(key, key_name)
    return _record_of(actor, key).exists()


def _record_of(actor: Actor, key: str) -> QuerySet[IdempotencyRecord]:
    return IdempotencyRecord.objects.filter(actor_id=_sender(actor), key=key)


def _run_in_transaction(
    actor: Actor, deed: Deed[Any], dry_run: bool, key: str | None, request: Any, key_name: str
) -> DeedResult:
    with transaction.atomic(), collect_new_ids() if dry_run else nullcontext(set[str]()) as made:
        record = None if key is None else _claim_key(actor, key, request, key_name)
        if record and record.receipt is not None:
            (receipt,) = record.receipt
            if deed.recheck:
                deed.recheck(receipt)
            return DeedResult(deed.show(receipt), replayed=True)
        receipt = deed.run()
        document = deed.show(receipt)
        if dry_run:
            transaction.set_rollback(True)
            document = {"dry_run": True} | _without_ids(document, made)
        elif key is not None:
            _record_of(actor, key).update(receipt=[receipt])
    return DeedResult(document)


def _without_ids(value: Any, made: set[str]) -> Any:
    """What a dry run made does not exist, so nobody must be handed its id."""
    if isinstance(value, dict):
        return {key: _without_ids(member, made) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_without_ids(item, made) for item in value]
    if not isinstance(value, str):
        return value
    if value in made:
        return None
    for each in made.intersection(ids_in(value)):
        value = value.replace(each, "new")
    return value


def _check_key(key: str, name: str) -> None:
    if not (0 < len(key) <= _LONGEST_KEY and key.isascii() and key.isprintable()):
        raise Invalid.at(name, f"Use 1 to {_LONGEST_KEY} printable ASCII characters.")


def _sender(actor: Actor) -> str:
    # Two task tokens of one credential share no key.
    return actor.token_id or actor.author.id


def _claim_key(actor: Actor, key: str, request: Any, name: str) -> IdempotencyRecord | None:
    """The key's record, if it has been used."""
    _check_key(key, name)
    # Keyed, so that the record cannot be used to test guesses at the content.
    message = orjson.dumps(request, option=orjson.OPT_SORT_KEYS)
    fingerprint = hmac.new(record_key(), message, hashlib.sha256).hexdigest()
    row = (_sender(actor), key, fingerprint, to_db_datetime(timezone.now()))
    try:
        # A second request with this key waits here until the first has ended.
        with transaction.atomic():
            # Its id is not read back: any other keyed write would change that, and make heavy work start again.
            insert_rows(IdempotencyRecord, ("actor_id", "key", "fingerprint", "at"), [row])
        return None
    except IntegrityError:
        record = _record_of(actor, key).get()
    if record.fingerprint != fingerprint:
        raise IdempotencyConflict(
            "This idempotency key was used for a different request. Use a new key.", key=key
        )
    return record
