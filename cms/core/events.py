"""Recording what happened, in the transaction in which it happened."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.utils import timezone

from cms.core.actor import Author
from cms.core.ids import new_id
from cms.core.models import Event
from cms.core.sql import insert_rows, json_text, to_instant

EVENT_PHRASES: dict[str, str] = {}


def event_name(name: str, phrase: str) -> str:
    """Registers a name, with the words that follow its actor's name when it is read."""
    EVENT_PHRASES[name] = phrase
    return name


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


Listener = Callable[[Sequence[NewEvent], datetime], None]
_listeners: list[Listener] = []
_PLAIN = ("id", "name", "site_id", "type_id", "entry_id", "change_set_id", "credential_id", "owner_id")
_columns_of = attrgetter(*_PLAIN, "author.kind", "author.id", "author.name")


def listen(listener: Listener) -> Listener:
    """The listener runs inside the events' transaction, so what it writes stands or falls with them."""
    _listeners.append(listener)
    return listener


def record(*events: NewEvent, at: datetime | None = None) -> None:
    if not events:
        return
    if unknown := {event.name for event in events} - EVENT_PHRASES.keys():
        raise LookupError(f"Register these with event_name(): {sorted(unknown)}")
    at = at or timezone.now()
    instant = to_instant(at)
    rows = ((*_columns_of(event), json_text(event.details), instant) for event in events)
    insert_rows(Event, (*_PLAIN, "author_kind", "author_id", "author_name", "details", "at"), rows)
    for listener in _listeners:
        listener(events, at)
