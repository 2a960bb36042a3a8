"""The stack rule: a value is that of the newest change that is not struck out.

A text is the exception. There, each change that stands is made again on the text without those that are struck out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from cms.changesets.reverts.strikes import StruckChanges
from cms.changesets.reverts.text_merge import merge_texts
from cms.changesets.reverts.version_values import StoredValue


class StackedChange(NamedTuple):
    before: StoredValue
    after: StoredValue
    # The version that wrote the value.
    version: int | None
    # The rest is for live: the publication's id and index, and the versions' changes that it put live, newest first.
    publication: str | None = None
    place: int = -1
    carried: Sequence["StackedChange"] = ()
    # For a set that wrote the value that was there: the version or the publication's index that came just before.
    # Its `publication` is then the set's id.
    repeats_after: int | None = None

    @property
    def order(self) -> int:
        if self.repeats_after is not None:
            return self.repeats_after
        return self.place if self.place >= 0 else self.version or 0

    def is_struck(self, struck: StruckChanges) -> bool:
        return self.publication in struck.publications or struck.covers(self.version, self.place)

    def struck_parts(self, struck: StruckChanges) -> list[bool]:
        return [self.is_struck(struck), *(struck.covers(each.version, self.place) for each in self.carried)]


@dataclass
class Stack:
    """The changes of one value, oldest first. `read_text` is given for a text."""

    changes: Sequence[StackedChange]
    read_text: Callable[[StoredValue], Any] | None = None
    # Set by `value`: the index of the newest change that stands whole, though what it replaced is struck out.
    overriding: int = -1

    def differing(self, one: StruckChanges, other: StruckChanges) -> list[int]:
        """The indexes of the changes that are struck out differently by the two."""
        compared = StackedChange.struck_parts if self.read_text else StackedChange.is_struck
        return [i for i, each in enumerate(self.changes) if compared(each, one) != compared(each, other)]

    def value(self, struck: StruckChanges) -> StoredValue:
        value, self.overriding = self.changes[0].before, -1
        for index, change in enumerate(self.changes):
            if (after := self._what_stands(index, struck)) is None:
                continue
            is_whole = change.repeats_after is not None and value.fingerprint != after.fingerprint
            merged = None if is_whole else self._merge(change.before, value, after)
            if merged is None:
                self.overriding = index
            value = merged or after
        return value

    def _what_stands(self, index: int, struck: StruckChanges) -> StoredValue | None:
        """What the change leaves, without the struck changes that it put live. None if nothing is left of it."""
        change = self.changes[index]
        if change.publication in struck.publications:
            return None
        after, is_struck = change.after, change.is_struck(struck)
        # When an entry first goes up there is no older live value, so it gets the one that the draft had.
        is_first = bool(change.carried) and change.before.version is None
        if self.read_text:
            for each in change.carried:
                if struck.covers(each.version, change.place):
                    if (without := self._merge(each.after, each.before, after)) is None:
                        self.overriding = index
                    after = without or after
            if is_struck and not is_first:
                # Someone's earlier change to the draft went live with it, unless it was overwritten first.
                is_mixed = after.fingerprint not in (change.before.fingerprint, change.after.fingerprint)
                return after if is_mixed and self._merge(after, change.before, change.after) else None
            return after
        if is_struck and is_first:
            return [*takewhile(lambda each: struck.covers(each.version, change.place), change.carried)][
                -1
            ].before
        return None if is_struck else after

    def _merge(self, base: StoredValue, one: StoredValue, other: StoredValue) -> StoredValue | None:
        if base.fingerprint == one.fingerprint:
            return other
        if not self.read_text:
            return None
        if base.fingerprint == other.fingerprint:
            return one
        merged = merge_texts(*(self.read_text(each) or "" for each in (base, one, other)))
        # A text that someone cleared is no edit of some of its sentences.
        return None if merged is None or not other.fingerprint else StoredValue.of_text(merged)
