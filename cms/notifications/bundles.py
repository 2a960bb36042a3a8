"""Notifications as their reader may see them now, with those of a kind that came together made one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from cms.core.actor import Person
from cms.core.errors import Denied, NotFound
from cms.core.models import Event
from cms.notifications.kinds import Headline, NotificationKind, notification_kinds
from cms.notifications.models import Notification


@dataclass
class Bundle:
    kind: NotificationKind
    site_name: str
    is_new: bool
    # Each with its time, newest first.
    headlines: list[tuple[Headline, datetime]] = field(default_factory=list)

    @property
    def title(self) -> str:
        count = len(self.headlines)
        return self.headlines[0][0].title if count == 1 else self.kind.bundle.format(count=f"{count:,}")


def headline_for(person: Person, kind: NotificationKind, event: Event) -> Headline | None:
    """None if they may not read what it is about, or that is gone."""
    try:
        if event.site:
            person.check_site(event.site.slug)
        title, link = kind.describe(person, event)
    except (Denied, NotFound):
        return None
    # A user's text stays on one line, so that in a mail it cannot pass for Remit's own words.
    return Headline(" ".join(title.split()), link)


def bundle_notifications(person: Person, notifications: Iterable[Notification]) -> list[Bundle]:
    """They come newest first, and so do the bundles."""
    kinds = notification_kinds()
    bundles: dict[object, Bundle] = {}
    for each in notifications:
        kind, site = kinds.get(each.kind), each.event.site
        if kind and (headline := headline_for(person, kind, each.event)):
            empty = Bundle(kind, (site.name or site.slug) if site else "", each.read_at is None)
            bundle = bundles.setdefault((kind.name, each.event.site_id, each.read_at), empty)
            bundle.headlines.append((headline, each.created_at))
    return list(bundles.values())
