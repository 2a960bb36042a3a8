"""Writing the records of one import, a batch at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap

from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem
from cms.core.ids import ID_PATTERN, is_id
from cms.core.strict_json import same_json
from cms.entries.actions import write_entries
from cms.entries.reading.chunks import chunks_by_size, stored_sizes
from cms.entries.reading.serializing import serialize_entry
from cms.entries.reading.snapshots import Snapshot, load_versions
from cms.entries.writes import Unpublish, Write, WriteTarget
from cms.entries.writing.locks import lock_entries
from cms.entries.writing.markup_findings import markup_notes
from cms.schema.asset_type import names_a_file
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema
from cms.transfer.loading.addresses import record_old_addresses
from cms.transfer.loading.damaged_cells import check_cells, check_new_cells
from cms.transfer.loading.live_statuses import settle_statuses
from cms.transfer.loading.local_edits import paths_edited_last
from cms.transfer.loading.matching import (
    RecordMatch,
    match_records,
    readable_targets,
    save_import_state,
    target_by_value,
    targets_from_earlier_imports,
    with_entries,
)
from cms.transfer.loading.merge_definitions import fields_by_file_name, locale_aliases, remembered_names
from cms.transfer.loading.planning import RecordPlan, RecordPlanner
from cms.transfer.loading.previous_import import Values, by_name, by_path, digests
from cms.transfer.loading.record_store import Group, LoadedEntry, RecordStore
from cms.transfer.loading.record_values import cells_by_field_id, resolve_references, values_by_field_id
from cms.transfer.loading.report import Progress, Report
from cms.transfer.loading.spreadsheet_edits import edits_in
from cms.transfer.loading.vanished_rows import VanishedRows
from cms.transfer.reading.scratch_store import ScratchStore
from cms.transfer.reading.source import (
    EDITED,
    HIDDEN_ROW,
    Address,
    Cell,
    Exported,
    Reading,
    Record,
    Ref,
    Source,
    Spliced,
)
from cms.wording import quoted

_SAMPLES = 3


@dataclass
class _Item:
    match: RecordMatch
    refs: list[Ref]
    values: Values
    # Whether this import puts the record's values live, and whether the entry is live when it is over.
    goes_live: bool = False
    is_live: bool = False


class RecordLoader:
    def __init__(
        self,
        actor: Actor,
        site: SiteSchema,
        source: Source,
        reading: Reading,
        record_store: RecordStore,
        report: Report,
    ) -> None:
        self.actor, self.site, self.record_store, self.report = actor, site, record_store, report
        self.options, self.notes = source.options, source.notes
        self.planner = RecordPlanner(reading.whole, source.path.name[:200])
        if undefined := record_store.types.keys() - site.types.keys():
            raise Invalid.at(
                "", f"The importer gave records of {quoted(min(undefined))}, but no definition of it."
            )
        self.aliases = locale_aliases(site, reading.locales)
        names = remembered_names(site)
        self.fields = {
            name: fields_by_file_name(site.types[name], names.get(site.types[name].id, {}))
            for name in record_store.types
        }
        self.keys = {
            name: (about.key_field, self.fields[name][about.key_field])
            for name, about in report.types.items()
            if not about.new and about.key_field and about.key_field in self.fields.get(name, {})
        }
        self.live_statuses = settle_statuses(actor, site, record_store.unreadable_statuses, self.options)
        self.withdrawn: list[tuple[Write, RecordMatch]] = []
        self.new_keys = ScratchStore()
        self.vanished = VanishedRows(actor, site, source, record_store, self.new_keys)

    def run(self, progress: Progress) -> None:
        with self.new_keys:
            self._load_all(progress)
            self.vanished.check()

    def _load_all(self, progress: Progress) -> None:
        done = 0
        for batch in self.record_store.batches():
            for portion in self._matched(batch):
                self._load(portion)
                progress(
                    "trying" if self.report.dry_run else "writing",
                    done := done + len(portion),
                    self.record_store.count,
                )
        # Last, when nothing that the file keeps live points at them any more.
        if self.withdrawn:
            self._write(self.withdrawn)

    def _matched(self, batch: list[Group]) -> Iterator[list[tuple[RecordMatch, list[Ref]]]]:
        """Matches records to entries, and yields them in portions, since a short record may match a large entry."""
        records = [record for group in batch for record, _ in group]
        matches = match_records(self.site, self.record_store, records, self.keys)
        sizes, in_turn = stored_sizes([each.entry for each in matches if is_id(each.entry)]), iter(matches)
        groups = [[(next(in_turn), refs) for _, refs in group] for group in batch]
        for portion in chunks_by_size(
            (group, sum(sizes.get(each.entry, 0) for each, _ in group)) for group in groups
        ):
            yield [pair for group in portion for pair in group]

    def _load(self, portion: list[tuple[RecordMatch, list[Ref]]]) -> None:
        # Before they are read, or an edit made meanwhile would not be seen, and so not kept.
        lock_entries(self.site, [each.entry for each, _ in portion if is_id(each.entry)])
        items = []
        for match, (_, refs) in zip(
            with_entries(self.actor, self.site, [each for each, _ in portion]), portion, strict=True
        ):
            record = match.record
            # Until an asset has its file, a text is better off with the address that it had.
            refs = [ref for ref in refs if not (_is_file_address(ref) and self.record_store.is_fileless(ref))]
            if match.snapshot and match.snapshot.deleted:
                self.report.of(record.type).skipped += 1
                self.notes.add(
                    "deleted", "An entry that was deleted here was not brought back.", record.where
                )
            else:
                values = values_by_field_id(
                    record, self.fields[record.type], self.site.default_locale, self.aliases, self.notes
                )
                items.append(self._decided(_Item(match, refs, values)))
        targets = self._targets(items)
        exported = [item.match.record.exported for item in items if item.match.snapshot]
        shown = load_versions(
            self.actor, self.site, [(each.entry, each.version) for each in exported if each]
        )
        edited = paths_edited_last(
            self.site,
            [
                each.id
                for item in items
                if item.match.memory and (each := item.match.snapshot) and each.version > 1
            ],
        )
        plans = [(item.match, self._plan(item, targets, shown, edited)) for item in items]
        self._write([(write, match) for match, plan in plans for write in plan.writes], plans)
        save_import_state(self.site, [(match, plan.memory) for match, plan in plans if plan.memory])
        record_old_addresses(self.actor, self.site, [match for match, _ in plans], self.notes)
        self.vanished.tracked.update(match.record.type for match, plan in plans if plan.memory)

    def _decided(self, item: _Item) -> _Item:
        record, snapshot, memory = item.match.record, item.match.snapshot, item.match.memory
        item.is_live = bool(snapshot and snapshot.live_version)
        if not self.options.publish or (record.exported and snapshot and not item.match.by_key):
            return item
        if record.held:
            self.notes.add("held", f"Not published, since the source says: {record.held}.", record.where)
            item.is_live = item.is_live and (
                record.held in (EDITED, HIDDEN_ROW) or not (memory and memory.shown)
            )
        elif (status := record.unreadable_status) and (record.type, status) not in self.live_statuses:
            message = f"Not published, since --live-status has not named the status {quoted(status)}."
            self.notes.add("held", message, record.where)
        elif not item.is_live and record.type == ASSET_TYPE and not names_a_file(record.data.get):
            self.notes.add("held", "Not published, since the asset has no file.", record.where)
        elif snapshot is None or item.is_live or (memory and memory.waiting):
            item.goes_live = item.is_live = True
        else:
            message = "An entry that was unpublished here, or never came from a file, was left as a draft."
            self.notes.add("left_as_draft", message, record.where)
        return item

    def _targets(self, items: list[_Item]) -> dict[Ref, LoadedEntry]:
        """Where each reference leads. An entry that requires one which is not live cannot go live either."""
        refs = {ref for item in items for ref in item.refs}
        while True:
            self.record_store.place(
                (item.match.record, LoadedEntry(item.match.entry, item.is_live)) for item in items
            )
            targets = {ref: placed for ref in refs if (placed := self.record_store.placed(ref))}
            targets |= targets_from_earlier_imports(self.site, refs - targets.keys())
            for leader in {item.match.record.follows for item in items} - targets.keys():
                if leader and (found := target_by_value(self.fields[leader.types[0]], leader)):
                    targets[leader] = found
            targets = readable_targets(self.actor, self.site, targets)
            stuck = [item for item in items if item.goes_live and self._lacks_a_live_target(item, targets)]
            if not stuck:
                return targets
            for item in stuck:
                item.goes_live, item.is_live = (
                    False,
                    bool(item.match.snapshot and item.match.snapshot.live_version),
                )
                message = "Not published, since a required reference leads to nothing that is live."
                self.notes.add("held", message, item.match.record.where)

    def _lacks_a_live_target(self, item: _Item, targets: dict[Ref, LoadedEntry]) -> bool:
        if all(ref in targets and targets[ref].live for ref in item.refs):
            return False
        if (leader := item.match.record.follows) and not (leader in targets and targets[leader].live):
            return True
        by_id, live = self.site.types[item.match.record.type].by_id, _live_values(item, targets)
        emptied = (path for path, value in item.values.items() if value is not None and live[path] is None)
        return any(by_id[path.partition(" ")[0]].required for path in emptied)

    def _plan(
        self,
        item: _Item,
        targets: dict[Ref, LoadedEntry],
        shown: dict[tuple[str, int], Snapshot],
        edited: dict[str, set[str]],
    ) -> RecordPlan:
        match, record = item.match, item.match.record
        content_type, draft, live = self.site.types[record.type], item.values, item.values
        if item.refs or any(isinstance(value, Spliced) for value in draft.values()):
            draft = live = resolve_references(
                item.values, lambda ref: targets[ref].entry if ref in targets else None
            )
        for ref in item.refs:
            if ref not in targets:
                self.notes.add(
                    "missing_reference", "A reference to what is not in the file was left out.", record.where
                )
            elif item.goes_live and not _may_be_in_live(ref, targets):
                live = _live_values(item, targets)
                self.notes.add(
                    "draft_reference", "A reference to a draft is in the draft only.", record.where
                )
        if record.held_locales:
            held = tuple(f" {self.aliases.get(each, each)}" for each in record.held_locales)
            live = {path: None if path.endswith(held) else value for path, value in live.items()}
        if match.snapshot is None:
            check_new_cells(record, starmap(Cell, record.cells.values()))
            self.vanished.see_new(record, self.keys.get(record.type))
            return self.planner.create(match, content_type, draft, live if item.goes_live else None)
        if record.exported and not match.by_key:
            return self._plan_edits(item, match.snapshot, record.exported, draft, shown)
        if match.memory and content_type.reshapes:
            match.memory = match.memory.in_shape_of(content_type, self.site.default_locale)
        revise = partial(self.planner.revise, match, content_type, draft, live if item.goes_live else None)
        plan = revise()
        if (plan.changed or plan.to_live or record.exported) and (record.cells or edited.get(match.entry)):
            current = self._presented(match.snapshot)
            if kept := self._kept(match, plan, current, edited.get(match.entry, set())):
                plan = revise(kept)
            check_cells(record, self._cells(record), plan.changed, current)
        if plan.memory and match.snapshot.live_version and not item.is_live:
            self.withdrawn.append((Unpublish(match.entry), match))
            self.notes.add(
                "unpublished", "An entry that the source no longer shows was unpublished.", record.where
            )
            plan.memory = replace(plan.memory, waiting=match.snapshot.live_version, shown=False)
        return plan

    def _plan_edits(
        self,
        item: _Item,
        snapshot: Snapshot,
        exported: Exported,
        values: Values,
        shown: dict[tuple[str, int], Snapshot],
    ) -> RecordPlan:
        """For a row of Remit's own export: what differs from the version that it was made from."""
        match, record = item.match, item.match.record
        if (base := shown.get((match.entry, exported.version))) is None:
            raise Invalid.at(record.where, f"The entry has no version {exported.version}.")
        edits = edits_in(record, values, self._cells(record), self._presented(base), self.notes)
        if not edits:
            return RecordPlan([], None)
        # An edit that is in already, as when the file is imported twice, is no conflict.
        current = self._presented(snapshot)
        done = {
            path: value
            for path, value in edits.items()
            if self.options.overwrite or same_json(value, current.get(path))
        }
        rest = {path: value for path, value in edits.items() if path not in done}
        target: WriteTarget = "both" if self.options.publish and item.is_live else "draft"
        writes: list[Write] = [
            self.planner.update(match, snapshot.content_type, part, target, version)
            for part, version in ((rest, base.version), (done, None))
            if part
        ]
        return RecordPlan(writes, None, edits)

    def _presented(self, snapshot: Snapshot) -> Values:
        return by_path(snapshot.content_type, serialize_entry(self.actor, self.site, snapshot)["data"])

    def _cells(self, record: Record) -> dict[str, Cell]:
        return cells_by_field_id(record, self.fields[record.type], self.site.default_locale)

    def _kept(self, match: RecordMatch, plan: RecordPlan, current: Values, edited: set[str]) -> list[str]:
        """The paths that the file has changed, and that someone has edited here since the last import."""
        if not (match.memory and plan.memory):
            return []
        now, by_id = digests(current), self.site.types[match.record.type].by_id
        replaced = plan.changed.keys() | (
            plan.to_live if match.snapshot and match.snapshot.live_version else ()
        )
        paths = [
            path
            for path in sorted(edited & replaced)
            if now.get(path) not in (match.memory.draft.get(path), plan.memory.draft.get(path))
        ]
        for path in paths:
            field_id, _, locale = path.partition(" ")
            if field_id not in by_id:
                continue
            place = f"{match.record.where}, field {quoted(by_id[field_id].name + (locale and f'.{locale}'))}"
            if self.options.overwrite:
                message = "A field had changed both here and in the file. The file's value is in; history has the other."
                self.notes.add("overwritten", message, place)
            else:
                message = (
                    "A field had changed both here and in the file, and was kept. --overwrite replaces it."
                )
                self.notes.add("kept_edit", message, place)
        return [] if self.options.overwrite else paths

    def _write(
        self,
        writes: Sequence[tuple[Write, RecordMatch]],
        plans: Sequence[tuple[RecordMatch, RecordPlan]] = (),
    ) -> None:
        try:
            results = write_entries(
                self.actor,
                self.site,
                [write for write, _ in writes],
                label=lambda index: writes[index][1].record.where,
                override=self.options.override,
            )
        except Problem as problem:
            _replace_ids_with_file_positions(problem, [match for _, match in writes])
            raise
        for written, (_, match) in zip(results, writes, strict=True):
            for message in markup_notes(self.site, self.site.types[match.record.type], written.values):
                self.notes.add("active_markup", message, match.record.where)
        last = {written.entry: written for written in results}
        for match, plan in plans:
            about, before, after = self.report.of(match.record.type), match.snapshot, last.get(match.entry)
            moved = bool(before and after and after.version != before.version)
            action = "created" if before is None else "updated" if moved else "unchanged"
            setattr(about, action, getattr(about, action) + 1)
            about.published += bool(
                after and after.live_version not in (None, before and before.live_version)
            )
            if action != "unchanged" and len(about.samples) < _SAMPLES:
                data = by_name(self.site.types[about.name], plan.changed.items())
                about.samples.append({"where": match.record.where, "action": action, "data": data})


def _live_values(item: _Item, targets: dict[Ref, LoadedEntry]) -> Values:
    return resolve_references(
        item.values, lambda ref: targets[ref].entry if _may_be_in_live(ref, targets) else None
    )


def _may_be_in_live(ref: Ref, targets: dict[Ref, LoadedEntry]) -> bool:
    """A link in text may lead to a draft, since delivery then gives only its words."""
    return ref in targets and (targets[ref].live or (isinstance(ref, Address) and not ref.is_asset))


def _is_file_address(ref: Ref) -> bool:
    return isinstance(ref, Address) and ref.is_asset


def _replace_ids_with_file_positions(problem: Problem, matches: list[RecordMatch]) -> None:
    # Ids that a failed import made up would mean nothing to its reader.
    places = {match.entry: match.record.where for match in matches if match.snapshot is None}
    detail = re.sub(
        rf"(?:entry )?`({ID_PATTERN})`", lambda found: places.get(found[1], found[0]), problem.detail
    )
    problem.detail = re.sub(r"\.data\.([\w.-]+): ", r", field `\1`: ", detail).replace(
        "`override`", "--override"
    )
    problem.args = (problem.detail,)
