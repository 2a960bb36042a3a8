"""The form in which the filter index holds text, so that both databases sort it by letter with no collation."""

import base64
import hashlib
import unicodedata
from typing import Any

from cms.schema.field import Field

INDEXED_CHARACTERS = 200
# It sorts before every character of folded text.
MARK = "\x01"
KEY_CHARACTERS = INDEXED_CHARACTERS + 12
# Letters that Unicode does not take apart.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("øłđðħıŧŋς", "olddhitnσ", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = _fold_character(chr(code))
        if code < 0x3400:
            self[code] = folded
        return folded


def _fold_character(character: str) -> str:
    if character < " ":
        return " "
    if (lower := character.casefold()) == "й":
        return lower
    parts = unicodedata.normalize("NFKD", lower).casefold()
    bare = "".join(each for each in parts if not "\u0300" <= each <= "\u036f").translate(_PLAIN_LETTERS)
    # Punctuation such as ¿ and “ would otherwise come after z. Not { and }, which ASCII text keeps as they are.
    is_late_sign = "~" < bare < "\u2050" and unicodedata.category(bare[0])[0] == "P"
    return "!" * is_late_sign + unicodedata.normalize("NFC", bare)


_FOLDING = _Folding()


def fold_letters(text: str) -> str:
    """Without case and accents. Each character is folded alone, so a part of a text folds to a part of its fold."""
    return text.lower() if text.isascii() and text.isprintable() else text.translate(_FOLDING)


def key_start(text: str, *, by_letter: bool) -> str:
    """If it leaves out any of the text, it has exactly `INDEXED_CHARACTERS`."""
    start = text[: 2 * INDEXED_CHARACTERS]
    folded = (fold_letters(start) if by_letter else start.replace(MARK, " "))[:INDEXED_CHARACTERS]
    return folded if start == text else folded.ljust(INDEXED_CHARACTERS)


def text_key(text: str, *, by_letter: bool) -> str:
    """Its folded start and, if that is not the text itself, a digest. So two keys are equal only if their texts are.

    These keys are stored: a change to them needs a migration.
    """
    if (start := key_start(text, by_letter=by_letter)) == text:
        return text
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return f"{start}{MARK}{base64.b64encode(digest)[:11].decode()}"


def index_key(field: Field, item: Any) -> float | str:
    """What the index holds for an item, in `number` or in `text`."""
    key = field.kind.key(item)
    return text_key(key, by_letter=field.kind.sorts_by_letter) if isinstance(key, str) else key
