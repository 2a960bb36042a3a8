"""Revoking a person's token or a delivery token at once, whatever else is being written.

On SQLite a revocation that finds the content locked is deferred. It holds from that moment all the same, since whoever
accepts a token asks `deferred_revocation`. Only its event comes later.
"""

from dataclasses import astuple
from datetime import datetime
from typing import Any, TypeVar

import orjson
from django.apps import apps
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from cms.core.actor import Author
from cms.core.db.side_database import SIDE
from cms.core.db.sql import fetch_all, on_postgresql
from cms.core.events import NewEvent, record_events, register_event
from cms.core.locks.deferred_writes import write_now_or_later
from cms.core.models import DeferredWrite

M = TypeVar("M", bound=Model)
REVOKE_TOKEN = "revoke_token"
_EVENTS = {
    "core.PersonalToken": register_event("token.revoked", "revoked a personal token"),
    "delivery.DeliveryToken": register_event("delivery_token.revoked", "revoked a delivery token"),
}
_DEFERRED = f"SELECT arguments FROM core_deferredwrite WHERE kind = '{REVOKE_TOKEN}' AND subject_id = %s"


def revoke_at_once(token: Model, author: Author, site_id: int | None = None, /, **details: str) -> None:
    """`details` are its event's."""
    arguments: dict[str, Any] = {"model": token._meta.label, "author": astuple(author), "site_id": site_id}
    arguments |= {"at": timezone.now().isoformat(), "details": details}
    if on_postgresql():
        with transaction.atomic():
            store_token_revocation(token.pk, **arguments)
    else:
        write_now_or_later(REVOKE_TOKEN, token.pk, **arguments)


def store_token_revocation(
    token_id: str, *, model: str, author: list[str], site_id: int | None, at: str, details: dict[str, str]
) -> None:
    working = apps.get_model(model).objects.filter(id=token_id, revoked_at=None)
    if working.update(revoked_at=datetime.fromisoformat(at)):
        record_events(NewEvent(_EVENTS[model], Author(*author), site_id, details=details))


def deferred_revocation(token_id: str) -> datetime | None:
    """When it was revoked, if its row may not say so yet. Ask after reading the row."""
    rows = [] if on_postgresql() else fetch_all(_DEFERRED, [token_id], SIDE)
    return min((datetime.fromisoformat(orjson.loads(each)["at"]) for (each,) in rows), default=None)


def not_revoked(tokens: QuerySet[M]) -> QuerySet[M]:
    deferred = DeferredWrite.objects.filter(kind=REVOKE_TOKEN).values_list("subject_id", flat=True)
    return tokens.filter(revoked_at=None).exclude(id__in=[] if on_postgresql() else list(deferred))
