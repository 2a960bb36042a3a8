"""What a browser sent for a form whose inputs are not known in advance."""

import re

from django.http import QueryDict

from cms.core.errors import Invalid

_LINE_END = re.compile(r"\r\n?")
_KEY = re.compile(r"\w{1,64}", re.ASCII)
_NUMBER = re.compile(r"[1-9][0-9]{0,8}")
# Stands for a row's name in the blank rows that the browser copies.
BLANK = "__row__"


def normalize_newlines(text: str) -> str:
    """Browsers rewrite every line ending, so text is compared in this form."""
    return _LINE_END.sub("\n", text)


class PostedData:
    """Remembers which inputs were read, so that the others can be reported and are never silently lost."""

    def __init__(self, inputs: QueryDict) -> None:
        self._inputs = inputs
        self._read: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._inputs

    def texts(self, name: str) -> list[str]:
        self._read.add(name)
        return [normalize_newlines(text) for text in self._inputs.getlist(name) if text]

    def text(self, name: str) -> str:
        return next(reversed(self.texts(name)), "")

    def rows(self, name: str) -> list[str]:
        """The keys of a list's rows, in the order in which they stand on the page."""
        return [key for key in dict.fromkeys(self.texts(name)) if _KEY.fullmatch(key)]

    def unread(self, prefix: str) -> dict[str, str]:
        names = [name for name in self._inputs if name.startswith(prefix) and name not in self._read]
        return {name.removeprefix(prefix): text for name in names if (text := "\n".join(self.texts(name)))}


def get_version_number(inputs: QueryDict, name: str) -> int:
    """A version's or a revision's number."""
    if not _NUMBER.fullmatch(text := str(inputs.get(name, ""))):
        raise Invalid.at(name, "Expected a version number. Open the page again.")
    return int(text)
