"""Bounding the data that writes repeat without sending it: defaults, and an entry copied for each new version."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import orjson

from cms.core import limits
from cms.core.errors import TooLarge
from cms.entries.writing.size_limits import check_entry_size
from cms.schema.definition import Data, Definition

# Reverting one entry can take this many operations, so they are not counted.
_FREE_WRITES_OF_AN_ENTRY = 6


class RepeatedDataLimit:
    """The total is `limited` only for a change set, which is simulated again each time that it is read."""

    def __init__(self, *, limited: bool) -> None:
        self.limited = limited
        self.used = 0
        self.writes: Counter[str] = Counter()

    def count_write(self, entry_id: str, seen: Definition, data: Data) -> None:
        """Hidden fields are left out, since a refusal would reveal their size."""
        self.writes[entry_id] += 1
        if self.limited and self.writes[entry_id] > _FREE_WRITES_OF_AN_ENTRY:
            self._use({key: value for key, value in data.items() if key in seen.by_id})

    def count_replacements(self, size: int) -> None:
        """What an edit adds past its first occurrence, for each copy of the text that it is made on."""
        self.used += size
        if self._is_spent:
            raise TooLarge(
                "By replacing every occurrence, this change set repeats over 64 MB of text. Split it.",
                limit=limits.REPEATED_BYTES,
            )

    def for_defaults(self) -> Callable[[Any], None]:
        """To be called with each default before it is filled into one new entry."""
        filled = 0

        def count(default: Any) -> None:
            nonlocal filled
            filled += self._use(default)
            check_entry_size(filled)

        return count

    def _use(self, value: Any) -> int:
        size = 0 if self._is_spent else len(orjson.dumps(value))
        self.used += size
        if self._is_spent:
            raise TooLarge(
                "Through defaults, or many operations on one entry, this change set repeats over 64 MB of data. "
                "Merge the operations on each entry, or split the set.",
                limit=limits.REPEATED_BYTES,
            )
        return size

    @property
    def _is_spent(self) -> bool:
        return self.limited and self.used > limits.REPEATED_BYTES
