"""Two people's edits to one text, put together where they do not touch."""

from collections.abc import Iterator

from cms.admin.word_differences import compared_words

# Where it starts and ends in the base, and what takes that place.
Edit = tuple[int, int, str]


def joined(base: str, mine: str, theirs: str) -> str | None:
    """None if both changed the same words, or words that follow each other directly."""
    pieces, done = [], -1
    for start, end, text in sorted({*_edits(base, mine), *_edits(base, theirs)}):
        if start <= done:
            return None
        pieces += [base[max(done, 0) : start], text]
        done = end
    return "".join(pieces) + base[max(done, 0) :]


def _edits(base: str, edited: str) -> Iterator[Edit]:
    start, at, text = None, 0, ""
    for old, new in compared_words(base, edited):
        if old != new:
            start, text = at if start is None else start, text + new
        elif old and start is not None:
            yield start, at, text
            start, text = None, ""
        at += len(old)
    if start is not None:
        yield start, at, text
