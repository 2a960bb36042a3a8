"""Reading parts of a JSON file without holding the whole of it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NoReturn, TextIO

from cms.core import limits
from cms.core.errors import Invalid
from cms.wording import quoted

_CHUNK = 1 << 16
_SPACE = re.compile(r"[ \t\r\n]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(document := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"The key {quoted(next(key for key in keys if keys.count(key) > 1))} comes twice")
    return document


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{quoted(name)} is not a number that JSON has")


_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=_no_constant, object_pairs_hook=_object)


class JsonStream:
    """Walks the outer list or object itself, so that it can say on which line each item starts."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._at, self.line = file, "", 0, 1

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self._move(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if _SURROGATE.search(self._text, self._at, end):
                    json.dumps(value, ensure_ascii=False, default=str).encode()
            except json.JSONDecodeError as error:
                cut_short = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if cut_short and self._fill():
                    continue
                self._move(error.pos)
                self.fail(error.msg.removesuffix(" at").removesuffix(" starting"))
            except UnicodeEncodeError:
                self.fail("A text holds half of a surrogate pair")
            except RecursionError:
                self.fail(f"It is nested more than {limits.NESTING} deep")
            except ValueError as error:
                self.fail(str(error))
            # A number at the buffer's end may go on in the next chunk.
            if end < len(self._text) - 2 or not self._fill():
                self._move(end)
                return value

    def items(self) -> Iterator[tuple[int, Any]]:
        for _ in self._between("[", "]"):
            yield self.line, self.value()

    def members(self) -> Iterator[str]:
        """After each key, the caller takes its value with `value`, `items` or `skip`."""
        for _ in self._between("{", "}"):
            if self.peek() != '"':
                self.fail("Expecting a key in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def skip(self) -> int:
        """Passes over one value, and says how many items it had."""
        return sum(1 for _ in self.items()) if self.peek() == "[" else int(self.value() is not None)

    def fail(self, cause: str) -> NoReturn:
        raise Invalid.at(f"line {self.line}", f"This is not valid JSON. {cause}.") from None

    def _between(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        first = True
        while self.peek() != closing:
            if not first:
                self._take(",")
                self.peek()
            first = False
            yield
        self._take(closing)

    def _take(self, expected: str) -> None:
        if (found := self.peek()) != expected:
            self.fail(f"Expecting {quoted(expected)}" if found else "The file ends too early")
        self._move(self._at + 1)

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        if (held := len(self._text) - self._at) > limits.REQUEST_BYTES:
            raise Invalid.at(
                f"line {self.line}", f"One item is longer than {limits.REQUEST_BYTES:,} characters."
            )
        if more := self._file.read(max(_CHUNK, held)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
