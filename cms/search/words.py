"""Text as words. Both databases index what this gives, so they find the same, and no query has syntax."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from cms.schema.field import Field
from cms.schema.values import leaves_of, parts_by_locale

_LONGEST_WORD = 40
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose particles attach.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
# The vowel signs of Indic scripts are not `\w`, but belong to their word.
_RUN = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ASCII_FOLDED = bytes(
    ord(chr(code).lower() if code < 128 and chr(code).isalnum() else " ") for code in range(256)
)
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad]")


def fold(text: str) -> str:
    """Without case, accents or compatibility forms."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


def split_words(text: str) -> list[str]:
    """Unspaced text gives each character with the next, so that any stretch of it can be found."""
    if text.isascii():
        return [word[:_LONGEST_WORD] for word in text.encode().translate(_ASCII_FOLDED).decode().split()]
    words = []
    for unspaced, word in _RUN.findall(fold(text)):
        words += [word[:_LONGEST_WORD]] if word else [unspaced[at : at + 2] for at in range(len(unspaced))]
    return words


def parse_search_terms(query: str) -> list[tuple[str, bool]]:
    """What a match must hold: adjacent words, and whether the last may be just the start of one."""
    terms = []
    for unspaced, word in _RUN.findall(fold(query)):
        pairs = " ".join(unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))
        terms.append((word[:_LONGEST_WORD], len(word) > 2) if word else (pairs, len(unspaced) == 1))
    return list(dict.fromkeys(terms))


def is_searched(field: Field) -> bool:
    return any(_holds_words(each) for each in field.walk())


def text_of(field: Field, value: Any) -> str:
    """Of a field that is searched."""
    return field.kind.plain_text(value) if field.is_plain else " ".join(texts_of(field, value))


def texts_of(field: Field, value: Any) -> Iterator[str]:
    """The plain text of each item that is searched."""
    for _, part in parts_by_locale(field, value):
        for leaf, item in leaves_of(field, part):
            if _holds_words(leaf):
                yield leaf.kind.plain_text(item)


def _holds_words(leaf: Field) -> bool:
    return leaf.kind.is_searchable and leaf.name != "sha256"
