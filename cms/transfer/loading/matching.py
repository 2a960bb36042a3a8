"""Finding the entry that a record stands for."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from cms.core.actor import Actor
from cms.core.db.sql import dump_json, insert_rows
from cms.core.errors import Invalid
from cms.core.ids import is_id, new_id
from cms.entries.models import DraftOrLive, Entry, Value
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.entries.text_keys import text_key
from cms.permissions.resources import Action
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.transfer.loading.previous_import import ImportState
from cms.transfer.loading.record_store import LoadedEntry, RecordStore
from cms.transfer.models import ImportedEntry
from cms.transfer.reading.source import Record, Ref, key_digest
from cms.wording import quoted


@dataclass
class RecordMatch:
    record: Record
    entry: str
    # The entry's draft, unless it is new.
    snapshot: Snapshot | None = None
    # None if no import has met the entry.
    memory: ImportState | None = None
    # Whether the entry is remembered under this very key.
    by_key: bool = False


def find_imported_entries(
    site: SiteSchema, keys: Collection[tuple[str, str]]
) -> Iterator[tuple[tuple[str, str], ImportedEntry]]:
    """By type name and key."""
    by_type: dict[str, dict[str, str]] = defaultdict(dict)
    for type_name, key in keys:
        if type_name in site.types:
            by_type[type_name][key_digest(key)] = key
    for type_name, by_digest in by_type.items():
        for row in ImportedEntry.objects.filter(
            content_type=site.types[type_name].id, key__in_list=by_digest
        ):
            yield (type_name, by_digest[row.key]), row


def match_records(
    site: SiteSchema,
    record_store: RecordStore,
    records: Sequence[Record],
    keys: Mapping[str, tuple[str, Field]],
) -> list[RecordMatch]:
    """By the id in an export, by the previous import, or else by value. `keys` has each type's key field."""
    known = dict(find_imported_entries(site, [(record.type, record.key) for record in records]))
    matches = []
    for record in records:
        if row := known.get((record.type, record.key)):
            matches.append(
                RecordMatch(record, row.entry_id, memory=ImportState.load(row.memory), by_key=True)
            )
        else:
            matches.append(RecordMatch(record, record.exported.entry if record.exported else ""))
    for type_name, (name, field) in keys.items():
        _match_by_value(
            record_store, [m for m in matches if m.record.type == type_name and not m.entry], name, field
        )
    return matches


def with_entries(actor: Actor, site: SiteSchema, matches: Sequence[RecordMatch]) -> Iterator[RecordMatch]:
    """Each with its entry's draft, or else the id of a new entry."""
    snapshots = load_snapshots(actor, site, [match.entry for match in matches if is_id(match.entry)])
    for match in matches:
        snapshot = snapshots.get(match.entry)
        if snapshot and (actual := snapshot.content_type.name) != match.record.type:
            message = f"This is an entry of {quoted(actual)}, not of {quoted(match.record.type)}."
            raise Invalid.at(match.record.where, f"{message} Pass --type {actual}.")
        yield RecordMatch(
            match.record, match.entry if snapshot else new_id(), snapshot, match.memory, match.by_key
        )


def _match_by_value(record_store: RecordStore, matches: list[RecordMatch], name: str, field: Field) -> None:
    """Entries that were made by hand, or imported under another key."""
    by_value: dict[object, RecordMatch] = {
        field.kind.key(value): match
        for match in matches
        if isinstance(value := match.record.data.get(name), str | int)
    }
    rows = Value.objects.filter(view=DraftOrLive.DRAFT, field=field.id, locale="")
    if field.kind.index == "number":
        rows = rows.filter(number__in=by_value, text__isnull=True)
    else:
        rows = rows.filter(
            text__in=[text_key(str(value), by_letter=field.kind.sorts_by_letter) for value in by_value],
            text__isnull=False,
        )
    found: dict[str, RecordMatch] = {}
    for entry, number, text, long_text in rows.values_list("entry", "number", "text", "long_text"):
        if match := by_value.get(long_text or (number if text is None else text)):
            if match.entry:
                message = f"Two entries have this {quoted(name)}. Name another column with --key."
                raise Invalid.at(match.record.where, message)
            match.entry, found[entry] = entry, match
    for row in ImportedEntry.objects.filter(entry__in=found):
        match = found[row.entry_id]
        if record_store.has(match.record.type, row.key):
            match.entry = ""
        else:
            match.memory = ImportState.load(row.memory)


def targets_from_earlier_imports(site: SiteSchema, refs: Collection[Ref]) -> dict[Ref, LoadedEntry]:
    """What an earlier import made, such as the first part of an export that comes in several."""
    known = dict(
        find_imported_entries(site, [(type_name, ref.key) for ref in refs for type_name in ref.types])
    )
    if not known:
        return {}
    entries = Entry.objects.filter(id__in_list=[row.entry_id for row in known.values()], deleted=False)
    live = dict(entries.values_list("id", "live_id"))
    return {
        ref: LoadedEntry(row.entry_id, live[row.entry_id] is not None)
        for ref in refs
        for type_name in ref.types
        if (row := known.get((type_name, ref.key))) and row.entry_id in live
    }


def readable_targets(
    actor: Actor, site: SiteSchema, targets: dict[Ref, LoadedEntry]
) -> dict[Ref, LoadedEntry]:
    """To a narrow role, the key of a hidden entry is a key that names nothing."""
    if not targets or actor.can(Action.REVIEW, site.resource):
        return targets
    found = Entry.objects.filter(id__in_list=[each.entry for each in targets.values()])
    hidden = set(found.exclude(id__in=found.readable_by(actor, site)).values_list("id", flat=True))
    return {ref: each for ref, each in targets.items() if each.entry not in hidden}


def target_by_value(fields: Mapping[str, Field], ref: Ref) -> LoadedEntry | None:
    """The one entry that a key such as `sku=MUG` describes, where entries are remembered by another field."""
    name, _, text = ref.key.partition("=")
    if (field := fields.get(name)) is None:
        return None
    rows = Value.objects.filter(view=DraftOrLive.DRAFT, field=field.id, locale="")
    if field.kind.index == "number" and text.isdecimal():
        rows = rows.filter(number=float(text), text__isnull=True)
    else:
        rows = rows.filter(text=text_key(text, by_letter=field.kind.sorts_by_letter))
    found = list(Entry.objects.filter(id__in=rows.values("entry")).values_list("id", "live_id")[:2])
    return LoadedEntry(found[0][0], found[0][1] is not None) if len(found) == 1 else None


def save_import_state(site: SiteSchema, memories: Sequence[tuple[RecordMatch, ImportState]]) -> None:
    changed = [(match, memory) for match, memory in memories if not match.by_key or memory != match.memory]
    if stale := [match.entry for match, _ in changed if match.memory]:
        ImportedEntry.objects.filter(entry__id__in_list=stale).delete()
    rows = (
        (
            match.entry,
            site.types[match.record.type].id,
            key_digest(match.record.key),
            dump_json(memory.stored()),
        )
        for match, memory in changed
    )
    insert_rows(ImportedEntry, ("entry_id", "content_type_id", "key", "memory"), rows)
