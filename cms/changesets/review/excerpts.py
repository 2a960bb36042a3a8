"""A diff for a reader that pays by the word: of a long text, only the places that change."""

from typing import Any

from cms.schema.word_alignment import diff_words

_LONG, _CONTEXT, _LONG_CHANGE = 1000, 60, 400


def with_excerpts(item: dict[str, Any]) -> dict[str, Any]:
    lists = item.keys() & {"changes", "draft_changes"}
    return item | {key: [_excerpted(change) for change in item[key]] for key in lists}


def _excerpted(change: dict[str, Any]) -> dict[str, Any]:
    sides = {side: change[side] for side in ("before", "after") if change[side] is not None}
    if not all(isinstance(each, str) for each in sides.values()):
        return change
    if max(map(len, sides.values()), default=0) <= _LONG:
        return change
    pairs = list(diff_words(sides.get("before", ""), sides.get("after", "")))
    short = {
        side: "".join(_ends(pair[at], _CONTEXT if pair[0] == pair[1] else _LONG_CHANGE) for pair in pairs)
        for at, side in enumerate(("before", "after"))
        if side in sides
    }
    return change if short == sides else change | short | {"excerpt": True}


def _ends(text: str, keep: int) -> str:
    return text if len(text) <= 3 * keep else f"{text[:keep]}[…]{text[-keep:]}"
