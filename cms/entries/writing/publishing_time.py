"""Keeping `published_at` close to the moment at which an entry could first be read, for those who poll by it."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Case, F, Value, When
from django.utils import timezone

from cms.core.batches import batched
from cms.core.db.before_commit import before_commit
from cms.entries.models import Entry

# Well within the overlap that the manual asks for.
_LONGEST_LAG = timedelta(seconds=5)
_INSTANTS_AT_A_TIME = 500


def keep_publishing_time_fresh(type_ids: Collection[int], published_at: datetime) -> None:
    """A long import publishes its first entries minutes before anybody can see them."""
    if type_ids:
        before_commit(_stamp_again, (type_ids, published_at))


def _stamp_again(notes: list[tuple[Collection[int], datetime]]) -> None:
    if timezone.now() - notes[0][1] <= _LONGEST_LAG:
        return
    entries = Entry.objects.filter(content_type__in={each for type_ids, _ in notes for each in type_ids})
    for some in batched(notes, _INSTANTS_AT_A_TIME):
        now = timezone.now()
        instants = [instant for _, instant in some]
        first = Case(
            When(first_published_at=F("published_at"), then=Value(now)), default="first_published_at"
        )
        entries.filter(published_at__in=instants).update(published_at=now, first_published_at=first)
