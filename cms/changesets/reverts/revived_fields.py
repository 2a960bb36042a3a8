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
from cms.schema.field import Field
from cms.schema.values import items_of, nested_fields


class ValueSource(NamedTuple):
    """The last version in a view that had the field."""

    view: str
    field: str
    version: int


class RevivedFields:
    def __init__(self, revisions: Sequence[PlannedRevision]) -> None:
        # By type and field: the revision that last removed it.
        self._removed_in: dict[int, dict[str, int]] = defaultdict(dict)
        # The ids of those that come back inside a group or blocks, which then stands for them above.
        self._inner: dict[str, set[str]] = defaultdict(set)
        for planned in revisions:
            for reshape in planned.old.reshapes if planned.old else ():
                for field in reshape.dropped & planned.new.by_id.keys():
                    if planned.old and field not in planned.old.by_id:
                        self._removed_in[planned.new.id][field] = reshape.revision
                for field, (was, became) in reshape.changed.items():
                    now, then = planned.old and planned.old.by_id.get(field), planned.new.by_id.get(field)
                    if now and then and (back := (_ids(was) - _ids(became)) & (_ids(then) - _ids(now))):
                        self._inner[field] |= back
                        self._removed_in[planned.new.id].setdefault(field, reshape.revision)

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
                if path.field != field:
                    continue
                read, now = history.reader(path), history.value(current, path)
                if field in self._inner:
                    holder = history.entry.content_type.by_id[field]
                    filled = _refilled(
                        holder, read(now), read(history.value(version, path)), self._inner[field]
                    )
                    if filled != read(now):
                        found[view][path] = filled
                elif not now.fingerprint:
                    found[view][path] = read(history.value(version, path))
        return found


def _ids(field: Field) -> set[str]:
    return {each.id for each in field.walk()}


def _refilled(field: Field, part: Any, source: Any, revived: set[str]) -> Any:
    """A group or blocks as they are now, with what the revived fields inside them held in `source`."""
    if part is None or not field.is_nested:
        return part
    items, before = items_of(field, part), items_of(field, source)
    stripped = [_without(item, revived) for item in before]
    # An item is known again by its other values. Those that were edited pair up in order, if none came or went.
    pairs: dict[int, int] = {}
    for place, item in enumerate(items):
        if item in stripped:
            pairs[place] = stripped.index(item)
            stripped[pairs[place]] = None
    if len(items) == len(before):
        edited = [place for place in range(len(items)) if place not in pairs]
        pairs |= dict(zip(edited, (at for at, item in enumerate(stripped) if item is not None), strict=True))
    filled = [
        _refilled_item(field, item, before[pairs[place]], revived) if place in pairs else item
        for place, item in enumerate(items)
    ]
    return filled if field.many else filled[0]


def _refilled_item(field: Field, item: Any, source: Any, revived: set[str]) -> Any:
    if field.blocks and item["type"] != source["type"]:
        return item
    (fields, data), (_, held) = nested_fields(field, item), nested_fields(field, source)
    filled = {key: value for key, value in held.items() if key in revived} | {
        inner.id: _refilled(inner, data[inner.id], held.get(inner.id), revived)
        for inner in fields.present_in(data)
    }
    return item | {"data": filled} if field.blocks else filled


def _without(value: Any, ids: set[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(each, ids) for key, each in value.items() if key not in ids}
    return [_without(each, ids) for each in value] if isinstance(value, list) else value
