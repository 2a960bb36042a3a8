"""Three-way merging of text, sentence by sentence."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel

# What parts one sentence from the next. These are pieces too, so that the pieces joined are the text.
_BREAK = re.compile(
    r"((?:(?<=[.!?…])|(?<=[.!?…][\"'”’»)*_]))\s+|[\r\n]+|(?<=[。！？])"
    r"|</?(?:p|div|h[1-6]|ul|ol|li|blockquote|tr|td|th|br)\b[^<>]{0,200}>)"
)


class _Edit(NamedTuple):
    """The base's pieces from `start` up to `end` are replaced."""

    start: int
    end: int
    text: str


def merge_texts(base: str, one: str, other: str) -> str | None:
    """`base` with what each of the two changed in it. None if they changed the same sentence."""
    pieces = _pieces(base)
    merged, last = [], _Edit(-1, 0, "")
    for edit in sorted({*_edits(pieces, _pieces(one)), *_edits(pieces, _pieces(other))}):
        if edit.start < last.end or edit[:2] == last[:2]:
            return None
        merged += [*pieces[last.end : edit.start], edit.text]
        last = edit
    text = "".join([*merged, *pieces[last.end :]])
    # Taking out a first or last sentence must not leave the space that parted it from its neighbour.
    return text.strip() if (one, other) == (one.strip(), other.strip()) else text


def _pieces(text: str) -> list[str]:
    return [piece for piece in _BREAK.split(text) if piece]


def _edits(base: list[str], changed: list[str]) -> list[_Edit]:
    # As numbers, since the library would compare the pieces by their hashes alone.
    numbers: dict[str, int] = {}
    old, new = ([numbers.setdefault(each, len(numbers)) for each in side] for side in (base, changed))
    edits, start, new_start = [], 0, 0
    for same in Indel.opcodes(old, new).as_matching_blocks():
        if (same.a, same.b) != (start, new_start):
            edits.append(_Edit(start, same.a, "".join(changed[new_start : same.b])))
        start, new_start = same.a + same.size, same.b + same.size
    return edits
