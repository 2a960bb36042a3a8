"""A three-way merge of two people's edits to one text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from cms.schema.word_alignment import diff_words

# Where it starts and ends in the base, and what takes that place.
Edit = tuple[int, int, str]
# In scripts without spaces, each character is one.
_WHOLE_WORD = re.compile(r"(?<=\s)\S+(?=\s)|[\u2e80-\u9fff]")


def merge_texts(base: str, mine: str, theirs: str) -> str | None:
    """Returns None if the edits overlap. They must be separated by at least one word that neither side changed."""
    my_edits, their_edits = set(_edits(base, mine)), set(_edits(base, theirs))
    for first, second in pairwise(sorted(my_edits ^ their_edits)):
        if (first in my_edits) != (second in my_edits) and not _are_apart(base, first, second):
            return None
    pieces, done = [], -1
    for start, end, text in sorted(my_edits | their_edits):
        if start <= done:
            return None
        pieces += [base[max(done, 0) : start], text]
        done = end
    return "".join(pieces) + base[max(done, 0) :]


def _are_apart(base: str, first: Edit, second: Edit) -> bool:
    # A word that an edit also holds does not count: of "the the", each side may have dropped another.
    touched = " ".join(f"{base[start:end]} {text}" for start, end, text in (first, second))
    return any(word not in touched for word in _WHOLE_WORD.findall(base, first[1], second[0]))


def _edits(base: str, edited: str) -> Iterator[Edit]:
    start, at, text = None, 0, ""
    for old, new in diff_words(base, edited):
        if old != new:
            start, text = at if start is None else start, text + new
        elif old and start is not None:
            yield start, at, text
            start, text = None, ""
        at += len(old)
    if start is not None:
        yield start, at, text
