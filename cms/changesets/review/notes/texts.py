"""What a change brings into texts that a reader would not notice: hidden characters, mixed scripts and link hosts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cms.changesets.review.changed_values import ChangedEntry, ChangedValue
from cms.changesets.review.notes.note import Note, Place, gather_notes, place_of
from cms.core.invisible_characters import HIDDEN, code_point
from cms.core.mixed_scripts import mixed_words, odd_letters
from cms.schema.field import Field
from cms.schema.link_hosts import linked_hosts
from cms.schema.values import parts_by_locale, texts_of
from cms.wording import quoted

# No kind of text can hold a link to another host without one of these. Rendering is slow, so others are not rendered.
_MAY_LINK = re.compile(r"[:@&\\]|/\s*/|www\.|\{\{", re.IGNORECASE)
_MOST_LETTERS = 3


def text_notes(changes: Iterable[ChangedEntry]) -> list[Note]:
    mixed: list[tuple[str, Place]] = []
    hidden: list[tuple[str, Place]] = []
    hosts: list[tuple[str, Place]] = []
    for change in changes:
        known = None
        for value in change.values:
            if value.field.kind.index == "number" or value.after is None:
                continue
            place = place_of(value)
            mixed += [(_about_word(word), place) for word in _brought_in(value, mixed_words)]
            hidden += [
                (f"Adds {_named(found)}.", place) for found, _ in _brought_in(value, _hidden_characters)
            ]
            if linked := _hosts(value.field, value.after):
                known = _hosts_before(change) if known is None else known
                hosts += [(_about_host(host), place) for host in linked if host not in known]
    return [
        *gather_notes("mixed_script", mixed),
        *gather_notes("hidden_character", hidden),
        *gather_notes("new_host", hosts),
    ]


def _brought_in(value: ChangedValue, find: Callable[[str], Iterable[Any]]) -> Iterable[Any]:
    def found_in(part: Any) -> Counter[Any]:
        return Counter(
            each for kind, text in texts_of(value.field, part) for each in find(kind.unescape(text))
        )

    after = found_in(value.after)
    return after - found_in(value.before) if after else ()


def _hidden_characters(text: str) -> Iterator[tuple[str, str]]:
    """Each with its neighbours, so that one which has moved counts as new."""
    return ((found[0], text[max(found.start() - 2, 0) : found.end() + 2]) for found in HIDDEN.finditer(text))


def _hosts(field: Field, part: Any) -> dict[str, None]:
    return dict.fromkeys(
        host
        for kind, text in texts_of(field, part)
        if _MAY_LINK.search(text)
        for host in linked_hosts(kind, text)
    )


def _hosts_before(change: ChangedEntry) -> set[str]:
    return {
        host
        for field in change.content_type.fields.present_in(change.before or {})
        for _, part in parts_by_locale(field, (change.before or {})[field.id])
        for host in _hosts(field, part)
    }


def _named(character: str) -> str:
    return f"{code_point(character)} ({unicodedata.name(character, 'a character with no name').lower()})"


def _about_word(word: str) -> str:
    return (
        f"{quoted(word)} mixes scripts: it holds {', '.join(map(_named, odd_letters(word)[:_MOST_LETTERS]))}."
    )


def _about_host(host: str) -> str:
    spelling = ", a name with letters from outside ASCII" if "xn--" in host else ""
    return f"Links to {quoted(host)}{spelling}."
