import html
import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from cms.checks.kinds.base import FieldCheck, OnFields, register_check
from cms.checks.subjects import FieldChange
from cms.core.unseen import SPELLING, spelled

# Letters and marks by category, which still draw nothing: fillers, the blank Braille cell, variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e0fff]"
)
_MOST_NAMED = 5


def is_invisible(character: str) -> bool:
    if character in "\t\n\r":
        return False
    return unicodedata.category(character) in ("Cf", "Cc") or _BLANK.match(character) is not None


@register_check
class InvisibleText(FieldCheck):
    name = "invisible_text"
    about = "Text may not hold hidden or direction-changing characters."

    class Settings(OnFields):
        allow: list[Annotated[str, Field(pattern=r"^U\+[0-9A-F]{4,6}$")]] = Field(
            [], max_length=500, description="Code points to let through, such as `U+00AD`, the soft hyphen."
        )

    def inspect(self, change: FieldChange) -> Iterable[str]:
        found: dict[str, str] = {}
        for kind, text in change.texts():
            shown = html.unescape(text) if kind in ("markdown", "html") else text
            for character in filter(is_invisible, dict.fromkeys(SPELLING.sub("", shown))):
                if (code := spelled(character)) not in self.settings.allow:
                    found[code] = f"{code} {unicodedata.name(character, '')}".strip()
        if names := list(found.values()):
            more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            named = ", ".join(names[:_MOST_NAMED]) + more
            yield f"{change.place} holds characters that a reader cannot see: {named}. Remove them."
