"""A JSON file's items, read one at a time by ijson."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import InvalidOperation
from pathlib import Path
from typing import Any, TextIO

import ijson

from cms.core import limits
from cms.core.errors import Invalid
from cms.wording import quoted

_CHUNK = 1 << 13
# ijson's C parser crashes the process on an integer that Python refuses, and reads half a surrogate pair as `?`.
_MOST_DIGITS = 4000
_TOO_LONG = re.compile(rf"[\s:,\[-]\d{{{_MOST_DIGITS}}}|^\d{{{_MOST_DIGITS}}}")
_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)")


@dataclass
class Member:
    """A member of the file's outer object."""

    is_list: bool = False
    # How many items it has. Any other value but null counts as one.
    count: int = 0
    only_objects: bool = True


class _Lines:
    """Hands ijson a line at a time, as UTF-8, so that a message can name the line."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._last, self.line, self.item_size = file, "\n", 0, 0

    def read(self, size: int) -> bytes:
        if not size or not (text := self._file.readline(_CHUNK)):
            return b""
        # An escape is judged whole, so a piece of a long line does not end in one.
        while (
            "\\" in text[-6:]
            and text[-1] != "\n"
            and len(text) < limits.REQUEST_BYTES
            and (more := self._file.readline(_CHUNK))
        ):
            text += more
        goes_on = self._last[-1] != "\n"
        self.line += not goes_on
        self.item_size += len(text)
        if self.item_size > limits.REQUEST_BYTES:
            raise Invalid.at(
                f"line {self.line}", f"One item is longer than {limits.REQUEST_BYTES:,} characters."
            )
        if (goes_on or len(text) >= _MOST_DIGITS) and _TOO_LONG.search(
            self._last[-_MOST_DIGITS - 1 :] * goes_on + text
        ):
            raise ijson.JSONError(f"A number has over {_MOST_DIGITS:,} digits")
        if "\\u" in text and any(_ESCAPE.findall(text)):
            raise ijson.JSONError("A text holds half of a surrogate pair")
        self._last = text
        return text.encode()


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[_Lines]:
    with path.open(encoding=encoding) as file:
        lines = _Lines(file)
        try:
            yield lines
        except (ijson.JSONError, InvalidOperation) as error:
            said = error.args[0] if isinstance(error, ijson.JSONError) else "A number is too large"
            cause = (said.decode(errors="replace") if isinstance(said, bytes) else said).split("\n")[0]
            cause = (
                cause.split("error: ", 1)[-1].rstrip(".").replace("premature EOF", "the file ends too early")
            )
            raise Invalid.at(
                f"line {lines.line}", f"This is not valid JSON. {cause[:1].upper()}{cause[1:]}."
            ) from None


def _events(lines: _Lines, *, multiple_values: bool) -> Iterator[tuple[str, Any]]:
    """ijson keeps the last of two equal keys, and its memory grows with the square of the nesting."""
    keys: list[set[str]] = []
    for event in ijson.basic_parse(lines, multiple_values=multiple_values):
        name, value = event
        if name == "map_key":
            if value in keys[-1]:
                raise ijson.JSONError(f"The key {quoted(value)} comes twice")
            keys[-1].add(value)
        elif name in ("start_map", "start_array"):
            keys.append(set())
            # Each format has its own wrapping around an entry, whose exact limit is checked later.
            if len(keys) > limits.NESTING * 8:
                raise Invalid.at(f"line {lines.line}", f"It is nested more than {limits.NESTING} deep.")
        elif name in ("end_map", "end_array"):
            keys.pop()
        yield event


def _items(lines: _Lines, prefix: str) -> Iterator[Any]:
    yield from ijson.items(ijson.parse(_events(lines, multiple_values=not prefix)), prefix)


def json_items(path: Path, encoding: str, prefix: str) -> Iterator[tuple[int, Any]]:
    """The values at an ijson prefix, each with the line on which it ends. At the top there may be many."""
    with _opened(path, encoding) as lines:
        for item in _items(lines, prefix):
            lines.item_size = 0
            yield lines.line, item


def outer_members(path: Path, encoding: str) -> dict[str, Member] | None:
    """None unless the file is one object."""
    members: dict[str, Member] = {}
    member, depth = Member(), 0
    with _opened(path, encoding) as lines:
        for number, (event, value) in enumerate(_events(lines, multiple_values=True)):
            if event in ("end_map", "end_array"):
                depth -= 1
                continue
            if depth == 0 and (number or event != "start_map"):
                return None
            if depth == 1 and event == "map_key":
                member = members[value] = Member()
            elif depth == 1:
                member.is_list = event == "start_array"
                member.count = int(event not in ("start_array", "null"))
            elif depth == 2 and member.is_list:
                member.count, lines.item_size = member.count + 1, 0
                member.only_objects &= event == "start_map"
            depth += event in ("start_map", "start_array")
    return members


def member_items(path: Path, encoding: str, name: str) -> Iterator[tuple[int, Any]]:
    """The items of one list in the outer object. `outer_members` has measured them, and the members around it."""
    with _opened(path, encoding) as lines:
        lines.item_size = -path.stat().st_size
        for item in _items(lines, f"{name}.item"):
            yield lines.line, item
