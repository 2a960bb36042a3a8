"""Words that mix Latin letters with look-alikes from another script, such as a Cyrillic o in a host's name."""

import re
from collections.abc import Callable

_LATIN = re.compile("[A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u024f\u1e00-\u1eff]")
# Of Greek, only the letters that pass for Latin ones: units and formulas mix in the others.
_GREEK = (
    "\u0391\u0392\u0395-\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7"
    "\u03b9\u03bd\u03bf\u03c1\u03c5\u03f2\u03f3"
)
# Then Cyrillic, Armenian, Cherokee, Lisu, and the full-width and mathematical forms of Latin.
_FOREIGN = re.compile(
    f"[{_GREEK}\u0400-\u052f\u0531-\u0587\u13a0-\u13f5\ua4d0-\ua4f7\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d7cb]"
)
# Scripts without spaces end a word.
_WORD = re.compile(r"[^\W\d_\u2e80-\u9fff]+")


def mixed_words(text: str) -> list[str]:
    if text.isascii() or not _FOREIGN.search(text):
        return []
    return [word for word in _WORD.findall(text) if _is_mixed(word)]


def odd_letters(word: str) -> list[str]:
    """The letters of a mixed word's rarer script."""
    return list(dict.fromkeys(_rarer_script(word).findall(word)))


def replace_look_alikes(text: str, replace: Callable[[str], str]) -> str:
    """Calls `replace` for each odd letter of each mixed word."""

    def in_word(found: re.Match[str]) -> str:
        word = found[0]
        return _rarer_script(word).sub(lambda letter: replace(letter[0]), word) if _is_mixed(word) else word

    return _WORD.sub(in_word, text) if not text.isascii() and _FOREIGN.search(text) else text


def _is_mixed(word: str) -> bool:
    return bool(_LATIN.search(word) and _FOREIGN.search(word))


def _rarer_script(word: str) -> re.Pattern[str]:
    return min(_FOREIGN, _LATIN, key=lambda script: len(script.findall(word)))
