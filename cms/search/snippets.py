"""A line of plain text around a match."""

from bisect import bisect_left
from itertools import accumulate

from cms.schema.definition import Data, Definition
from cms.search.words import fold, parse_search_terms, texts_of

_BEFORE, _LENGTH = 50, 180


def best_snippet(seen: Definition, data: Data, query: str) -> tuple[str | None, str]:
    """From the field that holds the most terms. Of equals, not the title, which a result shows anyway."""
    starts = [term.split(" ")[0] for term, _ in parse_search_terms(query)]
    best: tuple[tuple[int, bool], str | None, str, int] = ((0, True), None, "", 0)
    for field in seen.fields:
        for raw in texts_of(field, data.get(field.id)):
            text = " ".join(raw.split())
            folded = fold(text)
            places = [at for start in starts if (at := folded.find(start)) >= 0]
            if (merit := (len(places), field is not seen.title_field)) > best[0]:
                best = merit, field.name, text, min(places)
    _, name, text, at = best
    if not text.isascii():
        # Folding can change a text's length.
        at = bisect_left(list(accumulate(len(fold(each)) for each in text[: at * 2])), at)
    start = max(0, at - _BEFORE)
    if start and (space := text.find(" ", start, at)) >= 0:
        start = space + 1
    return name, ("…" if start else "") + text[start : start + _LENGTH] + (
        "…" if len(text) > start + _LENGTH else ""
    )
