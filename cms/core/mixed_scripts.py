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
# Each Latin letter is followed by one that passes for it.
_CYRILLIC_TWINS = (
    "A\u0410B\u0412E\u0415K\u041aM\u041cH\u041dO\u041eP\u0420C\u0421T\u0422Y\u0423X\u0425I\u0406J\u0408"
    "S\u0405a\u0430e\u0435o\u043ep\u0440c\u0441y\u0443x\u0445i\u0456j\u0458s\u0455h\u04bbd\u0501q\u051b"
    "w\u051dl\u04cf"
)
_GREEK_TWINS = (
    "A\u0391B\u0392E\u0395Z\u0396H\u0397I\u0399K\u039aM\u039cN\u039dO\u039fP\u03a1T\u03a4Y\u03a5X\u03a7"
    "a\u03b1i\u03b9k\u03bav\u03bdo\u03bfp\u03c1u\u03c5c\u03f2j\u03f3"
)
_OTHER_TWINS = (
    "o\u0585u\u057dn\u0578h\u0570g\u0581q\u0566A\u13aaB\u13f4C\u13dfD\u13a0E\u13acG\u13c0H\u13bbJ\u13ab"
    "K\u13e6L\u13deM\u13b7P\u13e2S\u13daT\u13a2V\u13d9W\u13b3Z\u13c3A\ua4eeB\ua4d0C\ua4daD\ua4d3E\ua4f0"
    "F\ua4ddG\ua4d6H\ua4e7I\ua4f2J\ua4d9K\ua4d7L\ua4e1M\ua4dfN\ua4e0O\ua4f3P\ua4d1R\ua4e3S\ua4e2T\ua4d4"
    "U\ua4f4V\ua4e6W\ua4eaX\ua4ebY\ua4ecZ\ua4dc"
)
_TWINS = _CYRILLIC_TWINS + _GREEK_TWINS + _OTHER_TWINS
_TO_LATIN = str.maketrans(_TWINS[1::2], _TWINS[::2])
_FROM_LATIN = [str.maketrans(each[::2], each[1::2]) for each in (_CYRILLIC_TWINS, _GREEK_TWINS)]


def unmasked_readings(text: str) -> list[str]:
    """The text, and what a reader would take it for. Honest Russian or Greek is not read as Latin."""
    if text.isascii() or not _LATIN.search(text):
        return [text]

    def read(table: dict[int, int]) -> str:
        return _WORD.sub(lambda word: word[0].translate(table) if _is_mixed(word[0]) else word[0], text)

    if (as_latin := text.translate(_TO_LATIN)) == text:
        return [text]
    latin = as_latin if _rarer_script(text) is _FOREIGN else read(_TO_LATIN)
    return list(dict.fromkeys([text, latin, *map(read, _FROM_LATIN)]))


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
