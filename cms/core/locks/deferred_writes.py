"""Small writes that may neither wait for the content's lock nor be lost, such as a refusal's event.

One that finds the lock taken is kept in the side database, and is made once the lock is free.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import OperationalError, connection, transaction
from django.utils import timezone

from cms.core.db.durability import flushed_side_transaction
from cms.core.db.lock_waits import Patience, waiting
from cms.core.models import DeferredWrite, IdempotencyRecord
from cms.core.outages import is_lock_timeout

# By kind, what makes the write. It is called in a transaction, with the subject's id and the arguments.
DEFERRABLE_WRITES: dict[str, Callable[..., object]] = {}
# In place of an actor's id, on the records of the writes that were made.
_SENDER = "deferred"
_AT_ONCE = 200
_LINGER = timedelta(seconds=10)


def write_now_or_later(kind: str, subject_id: str, **arguments: Any) -> None:
    """The arguments must be JSON. Inside a transaction it is simply part of that one."""
    is_nested = connection.in_atomic_block
    try:
        with waiting(Patience.MOMENT), transaction.atomic():
            # In order, or a pause could overtake a tripwire and leave it nothing to report.
            make_deferred_writes(subject_id=subject_id)
            DEFERRABLE_WRITES[kind](subject_id, **arguments)
    except OperationalError as error:
        if is_nested or not is_lock_timeout(error):
            raise
        with flushed_side_transaction():
            DeferredWrite.objects.create(kind=kind, subject_id=subject_id, arguments=arguments)


def make_deferred_writes(*, linger: bool = True, **wanted: Any) -> None:
    """Makes those that are kept, oldest first and each once. It takes the lock only if there is one to make.

    On SQLite the two files do not commit together. So the main one remembers what it has, and a write that was made
    lingers in the other, where a reader that looks in both cannot miss it.
    """
    kept, last = DeferredWrite.objects.filter(**wanted).order_by("id"), ""
    while some := list(kept.filter(id__gt=last)[:_AT_ONCE]):
        ids = [write.id for write in some]
        records = IdempotencyRecord.objects.filter(actor_id=_SENDER, key__in=ids)
        made = dict(records.values_list("key", "at"))
        if len(made) < len(some):
            with transaction.atomic():
                for write in some:
                    if IdempotencyRecord.objects.get_or_create(actor_id=_SENDER, key=write.id)[1]:
                        DEFERRABLE_WRITES[write.kind](write.subject_id, **write.arguments)
        if done := [key for key, at in made.items() if at < timezone.now() - _LINGER] if linger else ids:
            transaction.on_commit(partial(_forget, done))
        last = ids[-1]


def _forget(ids: list[str]) -> None:
    with flushed_side_transaction():
        DeferredWrite.objects.filter(id__in=ids).delete()
