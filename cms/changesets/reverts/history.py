"""Reading one entry's history, to find which effects of the versions and publications being reverted remain.

Those being reverted are called *own* here, and all others are someone else's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, NamedTuple

from cms.core.strict_json import same_json
from cms.entries.diff import FieldPath, changed_paths, value_at
from cms.schema.definition import Data, Definition


class VersionStep(NamedTuple):
    """A version. `own` is whether it is one of those being taken back."""

    number: int
    parent: int | None
    operation: str
    live_only: bool
    changed: frozenset[FieldPath]
    own: bool


class PublicationStep(NamedTuple):
    """A publication, and the draft's version number when it was made."""

    before: int | None
    after: int | None
    draft: int
    own: bool


@dataclass
class EarlierState:
    """How one view was before. `exists` is None where that has not changed, or someone else has changed it."""

    exists: bool | None = None
    values: dict[FieldPath, Any] = field(default_factory=dict)
    # Paths that someone else has changed since.
    kept: list[FieldPath] = field(default_factory=list)
    # What others changed after it was put in this view, which is why it is not taken out again.
    edited_by_others: list[FieldPath] = field(default_factory=list)
    # For live: the version to start from.
    version: int | None = None


@dataclass(frozen=True)
class EntryHistory:
    """`steps` and `moves` run, oldest first, from the first that is own. `data` is by version number."""

    content_type: Definition
    steps: Mapping[int, VersionStep]
    moves: Sequence[PublicationStep]
    data: Mapping[int, Data]
    draft: int
    live: int | None

    @property
    def created(self) -> bool:
        return 1 in self.steps and self.steps[1].own

    @property
    def changed_by_others(self) -> list[FieldPath]:
        return self._changed_by_others(after=0)

    @property
    def deleted_by_own(self) -> bool:
        deletes = [step for step in self.steps.values() if step.operation == "delete"]
        return bool(deletes) and deletes[-1].own

    def since_others_edited(self) -> "EntryHistory":
        """With only what came after someone else's first change as own. They built on the rest."""
        first = next(step.number for step in self.steps.values() if step.changed and not step.own)
        return replace(
            self,
            steps={n: step._replace(own=step.own and n > first) for n, step in self.steps.items()},
            moves=[move._replace(own=move.own and move.draft >= first) for move in self.moves],
        )

    def earlier_draft(self) -> EarlierState:
        earlier = EarlierState()
        steps = [step for step in self.steps.values() if not step.live_only]
        if run := _trailing_own_steps([step for step in steps if step.operation in ("delete", "restore")]):
            was_there, is_there = run[0].operation == "delete", run[-1].operation == "restore"
            if is_there and not was_there:
                earlier.edited_by_others = self._changed_by_others(after=run[0].number)
            earlier.exists = was_there if was_there != is_there and not earlier.edited_by_others else None
        for path in self._paths(step.changed for step in steps if step.own):
            writers = [step for step in steps if path in step.changed]
            run = _trailing_own_steps(writers)
            before = self._value((run or [step for step in writers if step.own])[0].parent, path)
            self._note(earlier, path, before, self._value(self.draft, path), stands=bool(run))
        return earlier

    def earlier_live(self, *, stays: bool = False) -> EarlierState:
        """With `stays`, an entry that is live is not taken down."""
        earlier = EarlierState(version=self.live)
        ups_and_downs = [
            move._replace(own=self._owns_existence(move))
            for move in self.moves
            if not (move.before and move.after)
        ]
        if (run := _trailing_own_steps(ups_and_downs)) and (run[0].before is None) != (self.live is None):
            earlier.edited_by_others = self._published_by_others() if self.live else []
            if self.live is None or not (stays or earlier.edited_by_others):
                earlier.exists, earlier.version = self.live is None, run[0].before
        if earlier.version is None:
            return earlier
        for path, writers in self._live_writers(earlier.version).items():
            if own := [move for move in writers if move.own]:
                run = _trailing_own_steps(writers)
                first = (run or own)[0]
                before = (
                    self._value(first.before, path) if first.before else self._before_own(first.after, path)
                )
                self._note(earlier, path, before, self._value(earlier.version, path), stands=bool(run))
        return earlier

    def _live_writers(self, until: int) -> dict[FieldPath, list[PublicationStep]]:
        """For each path, the moves that changed it, each marked by whose value it put live."""
        writers: dict[FieldPath, list[PublicationStep]] = {}
        last = max((index for index, move in enumerate(self.moves) if move.after == until), default=-1)
        previous = None
        for move in self.moves[: last + 1]:
            # An entry that comes back up is compared with how it went down.
            before = previous = move.before or previous
            if move.after:
                for path, own in self._moved(move, before):
                    writers.setdefault(path, []).append(move._replace(before=before, own=own))
        return writers

    def _moved(self, move: PublicationStep, before: int | None) -> Iterator[tuple[FieldPath, bool]]:
        """Each path that the move changed, and whether to an own value."""
        old, new = (self.data[number] if number else {} for number in (before, move.after))
        for path in changed_paths(self.content_type, old, new):
            writer = next(self._writers(move.after, path), None)
            yield path, bool(move.own and move.before) or bool(writer and writer.own)

    def _changed_by_others(self, *, after: int) -> list[FieldPath]:
        steps = (step for step in self.steps.values() if not step.own and step.number > after)
        return sorted({path for step in steps for path in step.changed})

    def _published_by_others(self) -> list[FieldPath]:
        """Since the entry last went up."""
        moves = takewhile(lambda move: move.before, reversed(self.moves))
        return sorted({path for move in moves for path, own in self._moved(move, move.before) if not own})

    def _owns_existence(self, move: PublicationStep) -> bool:
        """A person who publishes an own create, delete or restore does not make it theirs."""
        turns = [
            step for step in self.steps.values() if step.number <= move.draft and step.operation != "update"
        ]
        return move.own or bool(
            turns and turns[-1].own and (turns[-1].operation == "delete") == (move.after is None)
        )

    def _writers(self, number: int | None, path: FieldPath) -> Iterator[VersionStep]:
        """The version's ancestors that changed the path, newest first."""
        while number and number in self.steps:
            if path in (step := self.steps[number]).changed:
                yield step
            number = step.parent

    def _before_own(self, number: int | None, path: FieldPath) -> Any:
        run = _trailing_own_steps(list(self._writers(number, path))[::-1])
        return self._value(run[0].parent, path)

    def _paths(self, changes: Any) -> list[FieldPath]:
        """Those that today's definition still has."""
        fields = self.content_type.by_id
        found = {path for changed in changes for path in changed}
        return sorted(
            path
            for path in found
            if path.field in fields and fields[path.field].localized == bool(path.locale)
        )

    def _value(self, number: int | None, path: FieldPath) -> Any:
        return value_at(self.data[number], path) if number else None

    def _note(self, earlier: EarlierState, path: FieldPath, before: Any, now: Any, *, stands: bool) -> None:
        if not same_json(before, now):
            if stands:
                earlier.values[path] = before
            else:
                earlier.kept.append(path)


def _trailing_own_steps(events: Sequence[Any]) -> Sequence[Any]:
    """The own events at the end, with nobody else's after them."""
    start = len(events)
    while start and events[start - 1].own:
        start -= 1
    return events[start:]
