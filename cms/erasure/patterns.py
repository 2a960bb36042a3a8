"""Finding and replacing a text in the spellings in which it gets stored."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from html.entities import codepoint2name
from typing import Any
from urllib.parse import quote

from cms.core.ids import ID_PATTERN
from cms.schema.facts import FACT
from cms.schema.field import FIELD_ID_PATTERN

MARK = "[erased]"
# Ids, facts, digests and earlier marks are not text, though a text may occur in them by chance.
_NOT_TEXT = rf"{ID_PATTERN}|{FACT.pattern}|^{FIELD_ID_PATTERN}$|^[0-9a-f]{{32,}}$|\[erased\]"
_SPACE = r"(?:\s|&nbsp;|%20|\\n|\+)+"
_WORD_START, _WORD_END = r"(?:(?<![^\W_])|(?<=%[0-9a-f]{2})|(?<=\\[nt]))", r"(?![^\W_])"
_AROUND = 30


class TextPattern:
    def __init__(self, pattern: str) -> None:
        self._anywhere = re.compile(pattern, re.IGNORECASE)
        self._not_text = re.compile(_NOT_TEXT)

    @classmethod
    def of_text(cls, text: str) -> "TextPattern":
        forms = dict.fromkeys(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
        spelled = "|".join(
            _SPACE.join("".join(map(_spellings, word)) for word in form.split()) for form in forms
        )
        # “Ann” is not in “planning”. A script without capitals may have no spaces between its words either.
        is_name = all(each.isalpha() and each.lower() != each.upper() for each in "".join(text.split()))
        return cls(f"{_WORD_START}(?:{spelled}){_WORD_END}" if is_name else spelled)

    @classmethod
    def of_lines(cls, lines: Iterable[str]) -> "TextPattern":
        """Any of these, as they are or as JSON spells them."""
        forms = {
            form
            for line in lines
            for form in (line, json.dumps(line)[1:-1], json.dumps(line, ensure_ascii=False)[1:-1])
        }
        spelled = "|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)"
        return cls(f"{_WORD_START}(?:{spelled}){_WORD_END}")

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        if not self._anywhere.search(text):
            return
        ids = [found.span() for found in self._not_text.finditer(text)]
        for found in self._anywhere.finditer(text):
            if not any(
                start < found.end() and found.start() < end and (found.start() > start or found.end() < end)
                for start, end in ids
            ):
                yield found

    def excerpt(self, value: Any) -> str | None:
        """The first match in any string of a JSON value, with what surrounds it."""
        for text in strings_in(value):
            for found in self.matches(text):
                start, end = max(0, found.start() - _AROUND), min(found.end(), found.start() + 200) + _AROUND
                return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
        return None

    def replace(
        self, value: Any, mark: str = MARK, *, members: Collection[str] | None = None, keys: bool = False
    ) -> Any:
        """A copy of a JSON value. With `members`, only what stands under those keys is rewritten."""
        if isinstance(value, list):
            return [self.replace(item, mark, members=members, keys=keys) for item in value]
        if isinstance(value, dict):
            return {
                self.replace(key, mark) if keys else key: self.replace(
                    item, mark, members=None if key in (members or ()) else members, keys=keys
                )
                for key, item in value.items()
            }
        if isinstance(value, str) and members is None:
            for found in reversed(list(self.matches(value))):
                value = value[: found.start()] + mark + value[found.end() :]
        return value


def strings_in(value: Any, *, keys: bool = True) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [*(value if keys else ()), *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(item, keys=keys)


def _spellings(character: str) -> str:
    """As it is, or escaped for Markdown, HTML, a URL or JSON."""
    if character.isascii() and character.isalnum():
        return character
    forms = [rf"\\?{re.escape(character)}"]
    for each in {character, *(case for case in (character.lower(), character.upper()) if len(case) == 1)}:
        code = ord(each)
        forms += [
            f"&#0*{code};",
            f"&#x0*{code:x};",
            *map(re.escape, (quote(each, safe=""), json.dumps(each)[1:-1])),
        ]
        forms += [f"&{codepoint2name[code]};"] if code in codepoint2name else []
    # The longest first, so that `&amp;` goes whole. Each once, so that a failed match has one way back.
    unique = {form.lower(): form for form in forms if form.lower() != re.escape(character).lower()}
    return f"(?:{'|'.join(sorted(unique.values(), key=len, reverse=True))})"
