"""Recording what happened, in the transaction in which it happened."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.utils import timezone

from cms.core.actor import Author
from cms.core.db.commit_order import next_key_sql
from cms.core.db.sql import dump_json, insert_rows, to_db_datetime
from cms.core.ids import new_id
from cms.core.models import Event

EVENT_PHRASES: dict[str, str] = {}


def register_event(name: str, phrase: str) -> str:
    """Registers an event's name, with the phrase that follows the actor's name when a log shows it."""
    EVENT_PHRASES[name] = phrase
    return name


def all_event_phrases() -> Mapping[str, str]:
    """A command imports only what it needs. The URLs lead to every module that registers an event."""
    import_module(settings.ROOT_URLCONF)
    return EVENT_PHRASES


@dataclass(slots=True)
class NewEvent:
    name: str
    author: Author
    site_id: int | None = None
    type_id: int | None = None
    entry_id: str | None = None
    change_set_id: str | None = None
    credential_id: str | None = None
    owner_id: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=new_id)
    # Not stored. It spares most edits of a draft the search for a webhook.
    site_sends_draft_edits: bool = False


Listener = Callable[[Sequence[NewEvent], datetime], None]
_listeners: list[Listener] = []
_PLAIN = ("id", "name", "site_id", "type_id", "entry_id", "change_set_id", "credential_id", "owner_id")
_columns_of = attrgetter(*_PLAIN, "author.kind", "author.id", "author.name")


def add_event_listener(listener: Listener) -> Listener:
    """The listener runs inside the events' transaction, so its writes commit or roll back with them."""
    _listeners.append(listener)
    return listener


def before_and_after(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """An event's details: the settings that differ, as they were and as they are. Empty if none does."""
    changed = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    sides = {"before": before, "after": after} if changed else {}
    return {side: {key: each[key] for key in changed if key in each} for side, each in sides.items()}


def record_events(*events: NewEvent, at: datetime | None = None) -> None:
    if not events:
        return
    if unknown := {event.name for event in events} - EVENT_PHRASES.keys():
        raise LookupError(f"Register these with register_event(): {sorted(unknown)}")
    at = at or timezone.now()
    instant = to_db_datetime(at)
    rows = ((*_columns_of(event), dump_json(event.details), instant) for event in events)
    columns = (*_PLAIN, "author_kind", "author_id", "author_name", "details", "at")
    insert_rows(Event, columns, rows, on_sqlite={"commit_key": next_key_sql(Event)})
    for listener in _listeners:
        listener(events, at)
