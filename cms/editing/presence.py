"""Who has an entry's form open. An open form says so every 20 seconds."""

from datetime import timedelta

from django.utils import timezone

from cms.core.actor import Operation, Person
from cms.editing.models import Presence
from cms.entries.reading.snapshots import Snapshot

# A browser wakes a tab in the background only once a minute.
PRESENCE_LASTS = timedelta(seconds=90)


def mark_present(person: Person, entry: Snapshot) -> list[str]:
    """Returns the names of the others who are."""
    person.check_write(entry.content_type, Operation.UPDATE)
    now = timezone.now()
    Presence.objects.bulk_create(
        [Presence(entry_id=entry.id, user_id=person.user_id, seen_at=now)],
        update_conflicts=True,
        unique_fields=["entry", "user"],
        update_fields=["seen_at"],
    )
    present = Presence.objects.filter(entry_id=entry.id, seen_at__gt=now - PRESENCE_LASTS)
    return sorted(present.exclude(user_id=person.user_id).values_list("user__username", flat=True))


def mark_absent(person: Person, entry: Snapshot) -> None:
    Presence.objects.filter(entry_id=entry.id, user_id=person.user_id).delete()
