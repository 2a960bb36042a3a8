"""What a person does with their own notifications."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from cms.core.actor import Person
from cms.notifications.bundles import Bundle, bundle_notifications
from cms.notifications.models import Notification, NotificationPreference

_SHOWN = 100


def shown_notifications(person: Person) -> QuerySet[Notification]:
    return Notification.objects.filter(user_id=person.user_id, is_shown=True)


def read_notifications(person: Person) -> list[Bundle]:
    """The unread come first, and count as read from now on."""
    own = shown_notifications(person)
    newest = own.select_related("event__site").order_by(F("read_at").desc(nulls_first=True), "-created_at")
    rows = list(newest[:_SHOWN])
    if unread := [each.id for each in rows if each.read_at is None]:
        own.filter(id__in=unread).update(read_at=timezone.now())
    return bundle_notifications(person, rows)


def get_preference(person: Person) -> NotificationPreference:
    found = NotificationPreference.objects.filter(user_id=person.user_id).first()
    return found or NotificationPreference(user_id=person.user_id)


@transaction.atomic
def switch_notifications(person: Person, in_admin: Mapping[str, bool], by_mail: Mapping[str, bool]) -> None:
    """Each says, by kind, whether it is now on. A kind that is left out stays as it is."""
    preference, _ = NotificationPreference.objects.select_for_update().get_or_create(user_id=person.user_id)
    preference.off_in_admin = _switched(preference.off_in_admin, in_admin)
    preference.off_by_mail = _switched(preference.off_by_mail, by_mail)
    preference.save(update_fields=["off_in_admin", "off_by_mail"])
    own = Notification.objects.filter(user_id=person.user_id)
    own.filter(kind__in=preference.off_in_admin).update(is_shown=False)
    own.filter(kind__in=preference.off_by_mail).update(is_mail_due=False)


def _switched(off: list[str], switches: Mapping[str, bool]) -> list[str]:
    return sorted(kind for kind in {*off, *switches} if not switches.get(kind))
