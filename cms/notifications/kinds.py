"""What a kind of notification is, and the table of them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from django.utils.module_loading import autodiscover_modules

from cms.core.actor import Actor, Person
from cms.core.errors import NotFound
from cms.core.models import Event
from cms.people.held_roles import active_operators
from cms.people.queries import get_person_for_user
from cms.schema.site_schema import SiteSchema, get_cached_site


class Headline(NamedTuple):
    title: str
    # A path in the admin.
    link: str


def _change_set_or_event(event: Event) -> str:
    return event.change_set_id or event.id


@dataclass(frozen=True, kw_only=True)
class NotificationKind:
    name: str
    # Beside its switches in a person's settings.
    label: str
    # The title of several at once, with `{count}`.
    bundle: str
    # The names of the events that cause it.
    events: Collection[str]
    # Whom an event concerns. Whoever caused it is left out afterwards, and so is whoever `describe` refuses.
    recipients: Callable[[Event], Iterable[Person]]
    # Asked each time that it is shown or mailed. It reads as that person, and so raises a `Problem` if they may not.
    describe: Callable[[Person, Event], Headline]
    # What an event is about. A person has one notification of a kind about one thing: the newest.
    subject: Callable[[Event], str] = _change_set_or_event
    # For so long after one, another about the same thing is dropped.
    quiet_for: timedelta = timedelta(0)
    # The names of the events that settle it, and so remove it.
    ended_by: Collection[str] = ()
    # Its place in a person's settings.
    order: int = 50


_kinds: dict[str, NotificationKind] = {}


def register_notification_kind(kind: NotificationKind) -> None:
    _kinds[kind.name] = kind


@cache
def _discover() -> None:
    autodiscover_modules("notifications")


def notification_kinds() -> dict[str, NotificationKind]:
    _discover()
    return dict(sorted(_kinds.items(), key=lambda item: item[1].order))


def every_operator(event: Event) -> list[Person]:
    return [get_person_for_user(user) for user in active_operators()]


def site_of(actor: Actor, event: Event) -> SiteSchema:
    """The event's site, if it has one and the actor may enter it."""
    if event.site is None:
        raise NotFound("This event belongs to no site.")
    actor.check_site(event.site.slug)
    return get_cached_site(event.site.slug, event.site.stamp)
