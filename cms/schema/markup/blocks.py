"""Splitting a text into its top-level blocks. Joined again, they are the text, byte for byte."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from cms.schema.markup.html_parser import LenientHTMLParser
from cms.schema.markup.markdown import block_parser
from cms.schema.markup.tags import BLOCK_TAGS, VOID_TAGS

_LINE_END = re.compile(r"\r\n|\r|\n")
_BLANK_LINES = re.compile(r"\n(?:[ \t\r]*+\n)++")


def plain_blocks(text: str) -> list[str]:
    """Paragraphs, which blank lines part."""
    return _split(text, (found.end() for found in _BLANK_LINES.finditer(text)))


def markdown_blocks(text: str) -> list[str]:
    lines = [0, *(found.end() for found in _LINE_END.finditer(text))]
    tokens = block_parser().parse(text)
    return _split(text, (lines[token.map[0]] for token in tokens if token.level == 0 and token.map))


def html_blocks(text: str) -> list[str]:
    """Block elements and comments. Text outside them is parted at blank lines, as WordPress writes paragraphs."""
    return _split(text, _BlockStarts().read(text).starts)


def _split(text: str, starts: Iterable[int]) -> list[str]:
    """White space stays with the block before it, or at the start with the first."""
    first, end = len(text) - len(text.lstrip()), len(text.rstrip())
    cuts = [0, *sorted({start for start in starts if first < start < end}), len(text)]
    return [text[start:stop] for start, stop in pairwise(cuts)] if text else []


class _BlockStarts(LenientHTMLParser):
    def __init__(self) -> None:
        super().__init__(convert_charrefs=False)
        self.starts: list[int] = []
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
            self.starts.append(self.position() + ahead)
        self._in_paragraph = inline
