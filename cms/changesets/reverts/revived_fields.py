"""When a removed field comes back, so do its values. An entry that was written in between needs them written again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db.models import Q

from cms.changesets.reverts.history import EntryHistory, PublicationStep, VersionStep
from cms.definitions.planning import PlannedRevision
from cms.entries.diff import FieldPath
from cms.entries.models import DRAFT, LIVE, Entry
from cms.entries.reading.snapshots import Snapshot


class ValueSource(NamedTuple):
    """The last version in a view that had the field."""

    view: str
    field: str
    version: int


class RevivedFields:
    def __init__(self, revisions: Sequence[PlannedRevision]) -> None:
        # By type and field: the revision that last removed it.
        self._removed_in: dict[int, dict[str, int]] = defaultdict(dict)
        for planned in revisions:
            for reshape in planned.old.reshapes if planned.old else ():
                for field in reshape.dropped & planned.new.by_id.keys():
                    if planned.old and field not in planned.old.by_id:
                        self._removed_in[planned.new.id][field] = reshape.revision

    def entry_ids(self) -> Iterator[str]:
        for type_id, fields in self._removed_in.items():
            first = min(fields.values())
            written = Q(draft__revision__gte=first) | Q(live__revision__gte=first)
            yield from Entry.objects.filter(written, content_type_id=type_id).values_list("id", flat=True)

    def sources(
        self, entry: Snapshot, steps: Sequence[VersionStep], moves: Sequence[PublicationStep]
    ) -> list[ValueSource]:
        """`steps` and `moves` are all of the entry's."""
        sources = []
        for field, removed in self._removed_in.get(entry.content_type.id, {}).items():
            drafts = [step.number for step in steps if step.revision < removed and not step.live_only]
            live = [move.after for move in moves if move.after and steps[move.after - 1].revision < removed]
            if drafts:
                # An entry that first went live without the field would have gone live with its draft's value.
                sources += [
                    ValueSource(DRAFT, field, drafts[-1]),
                    ValueSource(LIVE, field, (live or drafts)[-1]),
                ]
        return sources

    def values(
        self, history: EntryHistory, sources: Sequence[ValueSource]
    ) -> dict[str, dict[FieldPath, Any]]:
        """By view, those that its version lacks."""
        found: dict[str, dict[FieldPath, Any]] = {DRAFT: {}, LIVE: {}}
        for view, field, version in sources:
            current = history.entry.draft_version if view == DRAFT else history.last_live
            for path in history.values.fingerprints(history.entry.id, version):
                if path.field == field and not history.value(current, path).fingerprint:
                    found[view][path] = history.reader(path)(history.value(version, path))
        return found
