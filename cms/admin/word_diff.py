"""A word-by-word diff of two texts as HTML, with invisible characters made visible."""

import unicodedata

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from cms.core.invisible_characters import SHOWN_IN_REVIEW, code_point
from cms.core.mixed_scripts import replace_look_alikes
from cms.schema.word_alignment import diff_words

_CONTEXT = 160


def revealed(text: object) -> SafeString:
    html = replace_look_alikes(escape(text), lambda letter: letter + hidden_character_html(letter))
    return mark_safe(SHOWN_IN_REVIEW.sub(lambda found: hidden_character_html(found[0]), html))


def hidden_character_html(character: str) -> str:
    name = unicodedata.name(character, "unnamed character").capitalize()
    return f'<span class="unseen" title="{name}">{code_point(character)}</span>'


def word_diff_html(before: str, after: str) -> SafeString:
    return mark_safe(
        "".join(
            _unchanged(old) if old == new else _marked("del", old) + _marked("ins", new)
            for old, new in diff_words(before, after)
        )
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
