"""From new events to notifications."""

import logging
from collections.abc import Iterable
from datetime import timedelta

from django.db import OperationalError, transaction
from django.utils import timezone

from cms.core.actor import Person
from cms.core.errors import Denied, NotFound
from cms.core.ids import first_id_at
from cms.core.mail import mail_is_set_up
from cms.core.models import Event
from cms.notifications.bundles import headline_for
from cms.notifications.kinds import NotificationKind, notification_kinds
from cms.notifications.models import EventScan, Notification, NotificationPreference

logger = logging.getLogger(__name__)

# An event's id is made before its transaction commits, so it can turn up this long behind newer ones.
_LOOK_BACK = timedelta(minutes=5)
_EVENTS_A_TURN = 500


def collect_notifications() -> None:
    kinds, floor = notification_kinds().values(), first_id_at(timezone.now() - _LOOK_BACK)
    scan, _ = EventScan.objects.get_or_create(pk=1, defaults={"floor": floor})
    names = {name for kind in kinds for name in (*kind.events, *kind.ended_by)}
    unseen = Event.objects.filter(id__gte=scan.floor, name__in=names).exclude(id__in_list=scan.seen)
    events = list(unseen.select_related("site").order_by("id")[:_EVENTS_A_TURN])
    for event in events:
        for kind in kinds:
            try:
                _apply(kind, event)
            except OperationalError:
                raise
            except (Denied, NotFound):
                pass  # What it was about is gone.
            except Exception:
                # One kind's fault must not hold up every later notification.
                logger.exception("The notification %s failed on the event %s.", kind.name, event.id)
    if len(events) == _EVENTS_A_TURN:
        floor = min(floor, events[-1].id)
    floor = max(floor, scan.floor)
    seen = [each for each in (*scan.seen, *(event.id for event in events)) if each >= floor]
    EventScan.objects.update(floor=floor, seen=seen)


def _apply(kind: NotificationKind, event: Event) -> None:
    if event.name in kind.ended_by:
        Notification.objects.filter(kind=kind.name, subject=kind.subject(event)).delete()
    elif event.name in kind.events:
        people = {each.user_id: each for each in kind.recipients(event) if each.author.id != event.author_id}
        _notify(kind, event, [each for each in people.values() if headline_for(each, kind, event)])


def _notify(kind: NotificationKind, event: Event, people: Iterable[Person]) -> None:
    subject, user_ids = kind.subject(event), {each.user_id for each in people}
    earlier = Notification.objects.filter(kind=kind.name, subject=subject)
    # This also passes over those who have this very event, from a turn that was cut short.
    user_ids -= set(
        earlier.filter(created_at__gte=event.at - kind.quiet_for).values_list("user_id", flat=True)
    )
    preferences, new = NotificationPreference.objects.in_bulk(user_ids), []
    for user_id in user_ids:
        wants = preferences.get(user_id) or NotificationPreference()
        is_shown = kind.name not in wants.off_in_admin
        is_mail_due = kind.name not in wants.off_by_mail and mail_is_set_up()
        if is_shown or is_mail_due:
            new.append(
                Notification(
                    user_id=user_id,
                    kind=kind.name,
                    subject=subject,
                    event=event,
                    created_at=event.at,
                    is_shown=is_shown,
                    is_mail_due=is_mail_due,
                )
            )
    if event.author_kind == "person":
        # Whoever acted on it knows of it.
        user_ids.add(int(event.author_id.removeprefix("person:")))
    if user_ids:
        with transaction.atomic():
            earlier.filter(user_id__in=user_ids).delete()
            Notification.objects.bulk_create(new)
