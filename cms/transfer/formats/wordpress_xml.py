"""The children of a WordPress export's channel, one at a time."""

import io
import re
from collections.abc import Iterator
from html import escape
from typing import Any, NamedTuple
from xml.parsers import expat

from cms.core import limits
from cms.core.errors import Invalid
from cms.schema.markup.tags import VOID_TAGS
from cms.transfer.reading.encoding import detect_encoding, read_start
from cms.transfer.reading.source import Source

# WordPress writes these when a post holds them, though XML forbids it.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARED = re.compile(
    r"<\?xml[^>]*encoding=[\"'](iso-8859-(?!12)(?:1[0-6]|[1-9])|windows-125[0-8])\b", re.IGNORECASE
)
_PREFIXES = (
    ("/excerpt/", "excerpt"),
    ("wordpress.org/export/", "wp"),
    ("/content/", "content"),
    ("/dc/", "dc"),
)
# WordPress wraps these in CDATA. Other programs may leave the HTML in them as elements.
_HOLDING_HTML = {
    "content:encoded",
    "excerpt:encoded",
    "description",
    "title",
    "wp:comment_content",
    "wp:meta_value",
}
_HOLDING_HTML |= {"wp:category_description", "wp:tag_description", "wp:term_description"}


# An `XmlElement`'s members. Plain tuples are much quicker to make and to pickle.
_Members = tuple[str, int, dict[str, str], list[str], dict[str, list[Any]]]


class XmlElement(NamedTuple):
    name: str
    line: int
    attributes: dict[str, str]
    pieces: list[str]
    # By name.
    children: dict[str, list[_Members]]

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def all(self, name: str) -> list["XmlElement"]:
        return list(map(XmlElement._make, self.children.get(name, ())))

    def raw(self, name: str) -> str:
        return "".join(found[0][3]) if (found := self.children.get(name)) else ""

    def get(self, name: str) -> str:
        return "".join(found[0][3]).strip() if (found := self.children.get(name)) else ""


class _Builder:
    def __init__(self) -> None:
        self.done: list[XmlElement] = []
        self._open: list[_Members] = []
        self._prefixes: dict[str, str] = {}
        self._depth_in_html = 0
        # Without namespace handling, since exports use prefixes that they never declare.
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._entity

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._open and self._open[-1][0] in _HOLDING_HTML:
            self._depth_in_html += 1
            self._text(
                "".join([f"<{tag}", *(f' {name}="{escape(text)}"' for name, text in attributes.items()), ">"])
            )
            return
        for name, address in attributes.items():
            if name.startswith("xmlns:"):
                self._prefixes[name[6:]] = next(
                    (usual for sign, usual in _PREFIXES if sign in address), name[6:]
                )
        prefix, colon, local = tag.rpartition(":")
        if len(self._open) > limits.NESTING:
            raise Invalid.at(
                f"line {self.parser.CurrentLineNumber}", f"It is nested over {limits.NESTING} deep."
            )
        name = self._prefixes.get(prefix, prefix) + colon + local
        self._open.append((name, self.parser.CurrentLineNumber, attributes, [], {}))

    def _text(self, text: str) -> None:
        if len(self._open) > 2:
            self._open[-1][3].append(text)

    def _end(self, tag: str) -> None:
        if self._depth_in_html:
            self._depth_in_html -= 1
            self._text("" if tag in VOID_TAGS else f"</{tag}>")
            return
        element = self._open.pop()
        if len(self._open) == 2:
            self.done.append(XmlElement(*element))
        elif len(self._open) > 2:
            self._open[-1][4].setdefault(element[0], []).append(element)

    def _entity(self, *_: object) -> None:
        message = "It has an XML entity of its own, which Remit never expands and WordPress never writes."
        raise Invalid.at(f"line {self.parser.CurrentLineNumber}", message)


def channel_elements(source: Source) -> Iterator[XmlElement]:
    declared = _DECLARED.match(read_start(source.path))
    encoding = detect_encoding(source, declared=declared[1] if declared else None)
    builder, blank_lines = _Builder(), None
    try:
        with source.path.open(encoding=encoding) as file:
            while chunk := file.read(io.DEFAULT_BUFFER_SIZE * 8):
                if blank_lines is None:
                    # Plugins often print a blank line before the declaration.
                    blank_lines = chunk[: len(chunk) - len(chunk.lstrip())].count("\n")
                    chunk = chunk.lstrip().replace("?>", "?>" + "\n" * blank_lines, 1)
                chunk, dropped = _CONTROLS.subn("", chunk)
                if dropped:
                    source.notes.add(
                        "control_character",
                        "Control characters that XML forbids were dropped.",
                        count=dropped,
                    )
                builder.parser.Parse(chunk, False)
                yield from builder.done
                builder.done.clear()
        builder.parser.Parse("", True)
        yield from builder.done
    except expat.ExpatError as error:
        cause = f"The XML is not well formed: {expat.ErrorString(error.code)}."
        raise Invalid.at(f"line {error.lineno}, column {error.offset + 1}", cause) from None
