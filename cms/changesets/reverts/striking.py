"""What becomes of one entry when a new strike is added to those that it has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from cms.changesets.models import Strike
from cms.changesets.reverts.history import PRESENT, EntryHistory
from cms.changesets.reverts.stack import Stack
from cms.changesets.reverts.strikes import EXISTENCE, StruckChanges
from cms.entries.diff import FieldPath
from cms.entries.models import DRAFT, LIVE


@dataclass
class EarlierState:
    """What one view goes back to. `exists` is None where that does not change."""

    exists: bool | None = None
    values: dict[FieldPath, Any] = field(default_factory=dict)
    # The values whose stacks the strike changes, whether or not they move.
    struck: set[FieldPath] = field(default_factory=set)
    # Of those, the ones where someone's later change stands.
    kept: list[FieldPath] = field(default_factory=list)
    # The values that stand, though a formula worked them out from what is now struck out.
    calculated: list[FieldPath] = field(default_factory=list)
    # What others changed after it was put in this view, which is why it is not taken out again.
    edited_by_others: list[FieldPath] = field(default_factory=list)
    # For live: the version to start from.
    version: int | None = None


class Striking:
    def __init__(self, history: EntryHistory, recorded: Sequence[Strike], new: Strike) -> None:
        self.history, self.new = history, new
        self._before = cache(lambda view, path: StruckChanges.of(recorded, view, path))
        self._after = cache(lambda view, path: StruckChanges.of([*recorded, new], view, path))

    @property
    def strikes_creation(self) -> bool:
        return 1 in self.new.versions

    def spare_what_others_built_on(self) -> list[FieldPath]:
        """A created entry that others have edited stays, with all that came before their first edit.

        Returns what they changed.
        """
        edits = self._standing(DRAFT, 0) if self.strikes_creation else []
        turns = [
            each for each in self.history.stacks[DRAFT][EXISTENCE] if each.version not in self.new.versions
        ]
        if not edits or (self.history.entry.deleted and turns and not self._exists(DRAFT)):
            return []
        first = min(number for number, _ in edits)
        early = {move.id for move in self.history.moves if move.newest < first}
        self.new.versions = [number for number in self.new.versions if number > first]
        self.new.publications = [each for each in self.new.publications if each not in early]
        self._after.cache_clear()
        return sorted({path for _, path in edits})

    def earlier_draft(self) -> EarlierState:
        entry, earlier = self.history.entry, EarlierState()
        self._move_existence(earlier, DRAFT, exists_now=not entry.deleted)
        if earlier.exists is False:
            restored = self.history.stacks[DRAFT][EXISTENCE][-1].version or 0
            self._stay_for(earlier, self._standing(DRAFT, restored))
        self._move_values(earlier, DRAFT, entry.draft_version)
        return earlier

    def earlier_live(self, *, stays: bool) -> EarlierState:
        """With `stays`, an entry that is live is not taken down."""
        history, earlier = self.history, EarlierState()
        self._move_existence(earlier, LIVE, exists_now=history.entry.live_version is not None)
        if earlier.exists is False:
            self._stay_for(earlier, self._standing(LIVE, history.stacks[LIVE][EXISTENCE][-1].place))
            if stays:
                earlier.exists, earlier.struck = None, set()
        if earlier.exists or (earlier.exists is None and history.entry.live_version):
            earlier.version = history.last_live
            self._move_values(earlier, LIVE, history.last_live)
        return earlier

    def _exists(self, view: str) -> bool:
        return Stack(self.history.stacks[view][EXISTENCE]).value(self._after(view, EXISTENCE)) == PRESENT

    def _move_existence(self, earlier: EarlierState, view: str, *, exists_now: bool) -> None:
        stack = Stack(self.history.stacks[view][EXISTENCE])
        if stack.differing(self._before(view, EXISTENCE), self._after(view, EXISTENCE)):
            earlier.struck.add(EXISTENCE)
            if self._exists(view) != exists_now:
                earlier.exists = not exists_now

    def _stay_for(self, earlier: EarlierState, edits: list[tuple[int, FieldPath]]) -> None:
        if edits:
            earlier.exists, earlier.struck = None, set()
            earlier.edited_by_others = sorted({path for _, path in edits})

    def _standing(self, view: str, since: int) -> list[tuple[int, FieldPath]]:
        """The changes that still stand after a version of the draft, or after a publication's index."""
        return [
            (when, path)
            for path, changes in self.history.stacks[view].items()
            if path != EXISTENCE
            for change in changes
            if (when := change.place if view == LIVE else change.version or 0) > since
            and not change.is_struck(self._after(view, path))
        ]

    def _is_newly_unfounded(self, view: str, path: FieldPath) -> bool:
        """Whether the change that is left on top came from a struck value, and was not known to before."""

        def unfounded(struck: Callable[[str, FieldPath], StruckChanges]) -> int | None:
            changes = self.history.stacks[view][path]
            standing = [each for each in changes if not each.is_struck(struck(view, path))]
            version = standing[-1].version if standing else None
            sources = self.history.formula_sources(version, path)
            return version if any(number in struck(DRAFT, at).versions for number, at in sources) else None

        return unfounded(self._after) not in (None, unfounded(self._before))

    def _move_values(self, earlier: EarlierState, view: str, current: int | None) -> None:
        history = self.history
        for path, changes in sorted(history.stacks[view].items()):
            if path == EXISTENCE:
                continue
            stored, read = history.entry.content_type.by_id[path.field], history.reader(path)
            stack = Stack(changes, read if stored.kind.is_prose and not stored.many else None)
            after = self._after(view, path)
            if history.has_formulas and self._is_newly_unfounded(view, path):
                earlier.calculated.append(path)
            if differing := stack.differing(self._before(view, path), after):
                earlier.struck.add(path)
            # What was struck out of live while the entry was down must not come back up with it.
            elif not (view == LIVE and earlier.exists and stack.differing(StruckChanges(), after)):
                continue
            value = stack.value(after)
            if value.fingerprint != history.value(current, path).fingerprint:
                earlier.values[path] = read(value)
            if differing and stack.overriding >= differing[0 if stack.read_text else -1]:
                earlier.kept.append(path)
