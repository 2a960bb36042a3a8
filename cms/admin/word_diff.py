"""A word-by-word diff of two texts as HTML, with invisible characters made visible."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from cms.core.invisible_characters import SHOWN_IN_REVIEW, code_point
from cms.schema.facts import FACT

# Scripts without spaces are compared character by character, and a fact is one word.
_TOKEN = re.compile(rf"{FACT.pattern}|[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\s+|.", re.DOTALL)
# Matching is quadratic at worst, so past this many tokens a stretch is shown as replaced whole.
_MOST_TOKENS = 3000
_CONTEXT = 160


def revealed(text: object) -> SafeString:
    return mark_safe(SHOWN_IN_REVIEW.sub(lambda found: hidden_character_html(found[0]), escape(text)))


def hidden_character_html(character: str) -> str:
    name = unicodedata.name(character, "unnamed character").capitalize()
    return f'<span class="unseen" title="{name}">{code_point(character)}</span>'


def word_diff_html(before: str, after: str) -> SafeString:
    html = []
    # Unchanged stretches that follow each other fold as one.
    for is_same, pairs in groupby(diff_words(before, after), key=lambda pair: pair[0] == pair[1]):
        if is_same:
            html.append(_unchanged("".join(old for old, _ in pairs)))
        else:
            html += [_marked("del", old) + _marked("ins", new) for old, new in pairs]
    return mark_safe("".join(html))


def diff_words(before: str, after: str) -> Iterator[tuple[str, str]]:
    """As `_diff_pairs`, by lines and then by words."""
    for gone, come in _diff_pairs(before.splitlines(keepends=True), after.splitlines(keepends=True)):
        yield from [(gone, come)] if gone == come else _diff_pairs(_words(gone), _words(come))


def _words(text: str) -> list[str]:
    return [found[0] for found in _TOKEN.finditer(text)]


def _diff_pairs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs that together make up both texts. An unchanged stretch is the same on both sides."""
    start = _common_prefix_length(old, new)
    end = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    yield head, head
    if max(len(old), len(new)) > _MOST_TOKENS:
        yield "".join(old), "".join(new)
    else:
        matcher = SequenceMatcher(str.isspace, old, new)
        yield from (("".join(old[a:b]), "".join(new[c:d])) for _, a, b, c, d in matcher.get_opcodes())
    yield tail, tail


def _common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )


def _marked(tag: str, text: str) -> str:
    shown = revealed(text).replace("\r", "␍").replace("\n", "↵\n") if text.isspace() else revealed(text)
    return f"<{tag}>{shown}</{tag}>" if text else ""


def _unchanged(text: str) -> str:
    if len(text) < 3 * _CONTEXT:
        return revealed(text)
    # Between words, where there are any.
    start = text.rfind(" ", _CONTEXT // 2, _CONTEXT) + 1 or _CONTEXT
    end = text.find(" ", -_CONTEXT, -_CONTEXT // 2) + 1 or -_CONTEXT
    head, middle, tail = text[:start], text[start:end], text[end:]
    summary = f"<summary>{len(middle):,} unchanged characters</summary>"
    return f'{revealed(head)}<details class="unchanged">{summary}{revealed(middle)}</details>{revealed(tail)}'
