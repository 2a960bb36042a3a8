"""Which of an entry's changes are struck out, and recording that when a revert or an undo is published."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from math import inf

from cms.changesets.models import ChangeSet, ChangeSetStatus, Strike
from cms.entries.diff import FieldPath
from cms.entries.models import DRAFT, LIVE

# Whether the entry is in a view is one more value with a stack of its own.
EXISTENCE = FieldPath("")
EVERY_FIELD = FieldPath("*")
_VIEWS = {"draft": [DRAFT], "live": [LIVE], "both": [DRAFT, LIVE]}


@dataclass
class StruckChanges:
    """What is struck out of one value's stack."""

    # Each with the number of the entry's publications that the strike knew of.
    versions: dict[int, int] = field(default_factory=dict)
    publications: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, strikes: Sequence[Strike], view: str, path: FieldPath) -> "StruckChanges":
        """`strikes` are oldest first. One that a later one has struck out counts for nothing."""
        struck, lifted = cls(), set()
        sparing = [[view, *path], *([[view, *EVERY_FIELD]] if path != EXISTENCE else [])]
        for strike in reversed(strikes):
            if strike.change_set_id in lifted or any(each in strike.spared for each in sparing):
                continue
            lifted.update(strike.reversals)
            struck.publications.update(strike.publications)
            for number in strike.versions:
                struck.versions[number] = max(strike.publication_count, struck.versions.get(number, 0))
        return struck

    def covers(self, version: int | None, publication: int) -> bool:
        """Whether the version is struck out of live, where the entry's publication of that index put it."""
        return version is not None and publication < self.versions.get(version, -inf)


def recorded_strikes(entry_ids: Collection[str]) -> dict[str, list[Strike]]:
    """By entry, oldest first."""
    found = defaultdict(list)
    published = Strike.objects.filter(entry_id__in=entry_ids, change_set__status=ChangeSetStatus.PUBLISHED)
    for strike in published.order_by("change_set__published_at", "id"):
        found[strike.entry_id].append(strike)
    return found


def whole_views(views: Iterable[str]) -> list[list[str]]:
    """For a strike's `spared`."""
    return [[view, *path] for view in views for path in (EXISTENCE, EVERY_FIELD)]


def operation_views(op: str, target: str | None) -> list[str]:
    return [LIVE] if op in ("publish", "unpublish") else _VIEWS[target or "both"]


def dropped_views(change_set: ChangeSet) -> dict[Strike, set[str]]:
    """The strikes that have lost an operation, each with the views that the operation would have changed."""
    left = {
        (entry, op, view)
        for entry, op, payload in change_set.operations.values_list("entry_id", "op", "payload").iterator()
        if entry
        for view in operation_views(op, payload.get("target"))
    }
    return {
        strike: views
        for strike in change_set.strikes.iterator()
        if (views := {view for op, view in strike.operations if (strike.entry_id, op, view) not in left})
    }


def spare_dropped_rows(change_set: ChangeSet) -> None:
    """What a reviewer dropped was not taken back, so it still stands."""
    dropped = dropped_views(change_set)
    for strike, views in dropped.items():
        strike.spared += whole_views(sorted(views))
    Strike.objects.bulk_update(dropped, ["spared"], batch_size=200)
