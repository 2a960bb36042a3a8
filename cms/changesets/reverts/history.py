"""One entry's past as stacks of changes: one for each value, in the draft and in live."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any, NamedTuple

from cms.changesets.reverts.stack import StackedChange
from cms.changesets.reverts.strikes import EXISTENCE
from cms.changesets.reverts.version_values import StoredValue, VersionValues
from cms.entries.diff import FieldPath, cached_field_path
from cms.entries.models import DRAFT, LIVE
from cms.entries.reading.snapshots import Snapshot

PRESENT, ABSENT = StoredValue(b"present"), StoredValue()


class VersionStep(NamedTuple):
    number: int
    parent: int | None
    operation: str
    live_only: bool
    changed: Sequence[FieldPath]
    revision: int
    change_set: str | None
    # A revert or an undo wrote it, so it is no change of anybody's.
    takes_back: bool


class PublicationStep(NamedTuple):
    id: str
    # Among the entry's publications.
    place: int
    before: int | None
    after: int | None
    # `before`, or for an entry that comes back up, the version with which it went down.
    previous: int | None
    # The newest version when it was made.
    newest: int
    change_set: str | None
    takes_back: bool


class SetStep(NamedTuple):
    """An update in a published set."""

    change_set: str
    views: Sequence[str]
    fingerprints: Mapping[FieldPath, bytes]
    # How many versions and publications the entry had once the set was published.
    newest: int
    publications: int
    # For a rule's update: the version that it read, and by each value that a formula wrote, the one it started from.
    base: int | None
    sources: Mapping[FieldPath, FieldPath]


class Past(NamedTuple):
    """Oldest first."""

    steps: Sequence[VersionStep]
    moves: Sequence[PublicationStep]
    # Each with the version that was then the draft, and the one that was live.
    sets: Sequence[tuple[SetStep, int, int | None]]


class EntryHistory:
    """`past` starts with the first change that anything strikes."""

    def __init__(
        self,
        entry: Snapshot,
        past: Past,
        values: VersionValues,
        last_live: int | None,
    ) -> None:
        self.entry, self.steps, self.moves, self.values = entry, past.steps, past.moves, values
        # The live version, or else the one that was live last.
        self.last_live = last_live
        self.stacks: dict[str, dict[FieldPath, list[StackedChange]]] = {
            DRAFT: defaultdict(list),
            LIVE: defaultdict(list),
        }
        # By version and path: the version that wrote the value there.
        self._writers: dict[int | None, dict[FieldPath, int | None]] = defaultdict(dict)
        self._changes: dict[tuple[int, FieldPath], StackedChange] = {}
        # The view, the path and the set of each change.
        self._made: set[tuple[str, FieldPath, str | None]] = set()
        self._stack_versions()
        self._stack_publications()
        self._stack_repeated_values(past)
        self._formula_steps = [step for step, *_ in past.sets if step.sources]

    def value(self, number: int | None, path: FieldPath) -> StoredValue:
        return StoredValue(self.values.fingerprints(self.entry.id, number).get(path, b""), number)

    def reader(self, path: FieldPath) -> Callable[[StoredValue], Any]:
        return lambda value: self.values.read(self.entry.id, path, value)

    @property
    def has_formulas(self) -> bool:
        return bool(self._formula_steps)

    def formula_sources(self, version: int | None, path: FieldPath) -> Iterator[tuple[int, FieldPath]]:
        """The changes that a formula worked this one out from, also by way of other formulas. Newest first."""
        sets = {step.number: step.change_set for step in self.steps}
        while version:
            own = (each for each in self._formula_steps if each.change_set == sets.get(version))
            if (step := next((each for each in own if path in each.sources), None)) is None:
                return
            path = step.sources[path]
            if (writer := self._writers[step.base].get(path)) is None or writer >= version:
                return
            version = writer
            yield version, path

    def _stack_versions(self) -> None:
        by_value: dict[tuple[FieldPath, bytes], int | None] = {}
        draft = None
        for step in self.steps:
            writers = self._writers[step.number] = dict(self._writers[step.parent])
            if not step.live_only:
                draft = step.number
            if step.operation == "publish":
                self._credit_draft(step, draft, by_value)
                continue
            if step.operation in ("create", "delete", "restore") and not step.takes_back:
                sides = (PRESENT, ABSENT) if step.operation == "delete" else (ABSENT, PRESENT)
                self.stacks[DRAFT][EXISTENCE].append(StackedChange(*sides, step.number))
            # An entry's first values go only with the entry.
            changed = self.entry.content_type.upgrade_paths(step.changed, step.revision)
            for path in starmap(cached_field_path, changed if step.parent else ()):
                if not self._is_current(path):
                    continue
                before, after = self.value(step.parent, path), self.value(step.number, path)
                by_value.setdefault((path, before.fingerprint), writers.get(path))
                if step.takes_back:
                    # The value that it brings back is still the work of whoever wrote it.
                    writers[path] = by_value.get((path, after.fingerprint), writers.get(path))
                    continue
                writers[path] = by_value[path, after.fingerprint] = step.number
                change = self._changes[step.number, path] = StackedChange(before, after, step.number)
                if not step.live_only:
                    self.stacks[DRAFT][path].append(change)
                    self._made.add((DRAFT, path, step.change_set))

    def _credit_draft(
        self, step: VersionStep, draft: int | None, by_value: Mapping[tuple[FieldPath, bytes], int | None]
    ) -> None:
        """Publishing some locales copies their values, which stay the work of whoever wrote them."""
        changed = self.entry.content_type.upgrade_paths(step.changed, step.revision)
        for path in starmap(cached_field_path, changed):
            fingerprint = self.value(step.number, path).fingerprint
            self._writers[step.number][path] = (
                self._writers[draft].get(path)
                if draft and self.value(draft, path).fingerprint == fingerprint
                else by_value.get((path, fingerprint))
            )

    def _stack_publications(self) -> None:
        turns, turn = self.stacks[DRAFT][EXISTENCE][::-1], None
        for move in self.moves:
            while turns and (turns[-1].version or 0) <= move.newest:
                turn = turns.pop()
            if move.takes_back:
                continue
            if not (move.before and move.after):
                before, after = (ABSENT, PRESENT) if move.after else (PRESENT, ABSENT)
                # A person who publishes someone's create, delete or restore does not make it theirs.
                version = turn.version if turn and turn.after == after else None
                self.stacks[LIVE][EXISTENCE].append(
                    StackedChange(before, after, version, move.id, move.place)
                )
            if move.after:
                self._stack_values(move)

    def _stack_values(self, move: PublicationStep) -> None:
        old, new = (self.values.fingerprints(self.entry.id, each) for each in (move.previous, move.after))
        for path in sorted(old | new):
            if old.get(path) != new.get(path):
                carried = tuple(self._carried(move, path))
                if not (carried or path in new) and self._spans_removal(move, path):
                    continue
                self._made.add((LIVE, path, move.change_set))
                self.stacks[LIVE][path].append(
                    StackedChange(
                        self.value(move.previous, path),
                        self.value(move.after, path),
                        carried[0].version if carried else None,
                        # Putting an entry up is a change of its existence, and not of its values.
                        move.id if move.before else None,
                        move.place,
                        carried,
                    )
                )

    def _spans_removal(self, move: PublicationStep, path: FieldPath) -> bool:
        """A value that left live because its field was removed was cleared by nobody."""
        before, after = (self.values.revisions[self.entry.id, each] for each in (move.previous, move.after))
        reshapes = self.entry.content_type.reshapes
        return any(before < each.revision <= after and path.field in each.dropped for each in reshapes)

    def _stack_repeated_values(self, past: Past) -> None:
        for step, draft, live in past.sets:
            for view in step.views:
                number = draft if view == DRAFT else live
                for path, fingerprint in step.fingerprints.items() if number else ():
                    value = self.value(number, path)
                    is_repeat = (
                        value.fingerprint == fingerprint and (view, path, step.change_set) not in self._made
                    )
                    if is_repeat and self._is_current(path):
                        changes = self.stacks[view][path]
                        when = step.newest if view == DRAFT else step.publications - 1
                        repeat = StackedChange(value, value, None, step.change_set, repeats_after=when)
                        insort(changes, repeat, key=lambda each: each.order)

    def _is_current(self, path: FieldPath) -> bool:
        """Whether today's definition still has it."""
        field = self.entry.content_type.by_id.get(path.field)
        return field is not None and field.localized == bool(path.locale)

    def _carried(self, move: PublicationStep, path: FieldPath) -> Iterator[StackedChange]:
        """The versions' changes that a publication put live, newest first."""
        writer, known = self._writers[move.after].get(path), self._writers[move.previous].get(path) or 0
        # Publishing an older version again carries only the change that wrote its value.
        known = min(known, writer - 1) if writer and writer != known else known
        while writer and writer > known:
            yield (change := self._changes[writer, path])
            writer = self._writers[change.before.version].get(path)
