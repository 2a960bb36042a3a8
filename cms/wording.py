"""The words that messages share, and how they quote names."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

_LONGEST_NAME = 80
_MOST_NAMES = 60
SUGGESTIONS_PER_REQUEST = 50
# How a filter's or a grant's comparison reads, between the field and the value.
LOOKUP_WORDS = {
    "exact": "is",
    "in": "is one of",
    "gt": "is over",
    "gte": "is at least",
    "lt": "is under",
    "lte": "is at most",
    "contains": "contains",
}
_searches: ContextVar[Iterator[int] | None] = ContextVar("searches", default=None)


def quoted(name: object) -> str:
    text = str(name)
    return f"`{text[:_LONGEST_NAME]}…`" if len(text) > _LONGEST_NAME else f"`{text}`"


def listed(names: Iterable[object], *, empty: str = "none") -> str:
    names = list(names)
    shown = ", ".join(quoted(name) for name in names[:_MOST_NAMES]) or empty
    return f"{shown} and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else shown


@contextmanager
def limit_suggestions() -> Iterator[None]:
    """Finding the closest name is slow, so among thousands of mistakes only the first few get that."""
    token = _searches.set(_searches.get() or iter(range(1, SUGGESTIONS_PER_REQUEST + 1)))
    try:
        yield
    finally:
        _searches.reset(token)


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the closest real name, or else all of them."""
    known = list(known)
    may_search = (left := _searches.get()) is None or next(left, None)
    if may_search and (close := get_close_matches(str(name)[:_LONGEST_NAME], known, n=1)):
        return f"Did you mean {quoted(close[0])}?"
    return f"Known: {listed(known)}."


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
