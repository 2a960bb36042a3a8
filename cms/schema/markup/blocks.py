"""Splitting a text into its top-level blocks. Joined again, they are the text, byte for byte."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from cms.schema.markup.html_parser import LenientHTMLParser
from cms.schema.markup.markdown import block_parser

_LINE_END = re.compile(r"\r\n|\r|\n")
_BLANK_LINES = re.compile(r"\n(?:[ \t\r]*+\n)++")
BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "center", "details", "div", "dl", "fieldset", "figure"),
    *("footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "main", "menu", "nav", "ol", "p"),
    *("pre", "section", "table", "ul"),
}
VOID_TAGS = {
    "area",
    "base",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "source",
    "track",
    "wbr",
}


def plain_blocks(text: str) -> list[str]:
    """Paragraphs, which blank lines part."""
    return _split(text, (found.end() for found in _BLANK_LINES.finditer(text)))


def markdown_blocks(text: str) -> list[str]:
    lines = [0, *(found.end() for found in _LINE_END.finditer(text))]
    tokens = block_parser().parse(text)
    return _split(text, (lines[token.map[0]] for token in tokens if token.level == 0 and token.map))


def html_blocks(text: str) -> list[str]:
    """Block elements and comments. Text outside them is parted at blank lines, as WordPress writes paragraphs."""
    finder = _BlockStarts(text)
    finder.feed(text)
    finder.close()
    return _split(text, finder.starts)


def _split(text: str, starts: Iterable[int]) -> list[str]:
    """White space stays with the block before it, or at the start with the first."""
    first, end = len(text) - len(text.lstrip()), len(text.rstrip())
    cuts = [0, *sorted({start for start in starts if first < start < end}), len(text)]
    return [text[start:stop] for start, stop in pairwise(cuts)] if text else []


class _BlockStarts(LenientHTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__(convert_charrefs=False)
        self.starts: list[int] = []
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._open: list[str] = []
        self._open_counts: Counter[str] = Counter()
        # Whether more text or inline markup would go on with the block before it.
        self._in_paragraph = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in BLOCK_TAGS:
            # As in a browser, a block ends a `p` that was left open.
            self.handle_endtag("p")
        self._reach(inline=tag not in BLOCK_TAGS)
        if tag not in VOID_TAGS:
            self._open.append(tag)
            self._open_counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        while self._open_counts[tag]:
            self._open_counts[closed := self._open.pop()] -= 1
            if closed == tag:
                break

    def handle_comment(self, data: str) -> None:
        self._reach(inline=self._in_paragraph)

    def handle_entityref(self, name: str) -> None:
        self._reach(inline=True)

    def handle_charref(self, name: str) -> None:
        self._reach(inline=True)

    def handle_data(self, data: str) -> None:
        if self._open:
            return
        for start, stop in pairwise([0, *(found.end() for found in _BLANK_LINES.finditer(data)), len(data)]):
            if start:
                self._in_paragraph = False
            if words := data[start:stop].lstrip():
                self._reach(inline=True, ahead=stop - len(words))

    def _reach(self, *, inline: bool, ahead: int = 0) -> None:
        """Notes that something begins at the parser's position, or `ahead` of it."""
        if self._open:
            return
        if not (inline and self._in_paragraph):
            line, column = self.getpos()
            self.starts.append(self._line_starts[line - 1] + column + ahead)
        self._in_paragraph = inline
