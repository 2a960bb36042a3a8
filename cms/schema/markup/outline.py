"""A text's headings and paragraphs. Every question reads dozens of texts, so this is quick rather than exact."""

import re
from collections.abc import Iterator

from cms.schema.markup.tags import BLOCK_TAGS

# Whether it is a heading, and its source.
Outline = Iterator[tuple[bool, str]]
_UNSHOWN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*+>|\Z)", re.I | re.S)
_HTML_BREAK = re.compile(
    rf"<(/?)({'|'.join(sorted(BLOCK_TAGS | {'li', 'tr'}))})\b[^<>]*+>|\n[ \t\r]*+\n", re.I
)
_BETWEEN_CELLS = re.compile(r"</t[dh]>\s*+(?=<t[dh]\b)", re.I)
_TABLE_RULE = re.compile(r"(?=.*\|)[ \t|:-]{3,}+$")
_FENCE = re.compile(r" {0,3}(```|~~~)")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]")
_UNDERLINE = re.compile(r" {0,3}(=++|-++)\s*+$")


def html_outline(text: str) -> Outline:
    text, start, in_heading = _BETWEEN_CELLS.sub(" | ", _UNSHOWN.sub("", text)), 0, False
    for found in _HTML_BREAK.finditer(text):
        yield in_heading, text[start : found.start()]
        start = found.end()
        if found[2]:
            in_heading = not found[1] and found[2][-1].isdigit()
    yield in_heading, text[start:]


def markdown_outline(text: str) -> Outline:
    lines: list[str] = []
    fence = None
    for line in text.splitlines():
        if (found := _FENCE.match(line)) and fence in (None, found[1]) and found[1] not in line.lstrip(" `~"):
            fence = None if fence else found[1]
            lines.append(line)
        elif fence or (line.strip() and not _HEADING.match(line) and not _UNDERLINE.match(line)):
            lines.append(line)
        elif len(lines) == 1 and _UNDERLINE.match(line):
            yield True, lines.pop()
        else:
            yield from _paragraph(lines)
            lines = []
            if _HEADING.match(line):
                yield True, line
    yield from _paragraph(lines)


def _paragraph(lines: list[str]) -> Outline:
    """Each row of a table stands alone, so that it keeps its line."""
    if len(lines) > 1 and _TABLE_RULE.match(lines[1]) and not _FENCE.match(lines[0]):
        return ((False, line) for line in lines)
    text = "\n".join(lines)
    return html_outline(text) if text.startswith("<") else iter([(False, text)])
