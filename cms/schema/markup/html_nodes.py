"""HTML as the formatted editor's nodes. Each keeps its tags as they were written, with every attribute."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from cms.schema.markup.blocks import html_blocks
from cms.schema.markup.editor_nodes import (
    TEMPLATE_TAG,
    EditorBlock,
    Marks,
    Node,
    OnlySource,
    chip,
    editor_blocks,
    node,
    source_node,
    text_nodes,
)
from cms.schema.markup.html_parser import LenientHTMLParser
from cms.schema.markup.tags import BLOCK_TAGS, VOID_TAGS

_DEEPEST = 30
_WIDEST_SPAN = 100
_SPACE = " \t\n\f"
_COMMENT = "!"
_MARKS = {"strong": "bold", "b": "bold", "em": "italic", "i": "italic", "code": "code", "a": "link"}
_MARKS |= dict.fromkeys(("s", "del", "strike"), "strike")
_OTHER_MARKS = {
    *("abbr", "acronym", "bdi", "big", "cite", "dfn", "font", "ins", "kbd", "mark", "q", "samp", "small"),
    *("span", "sub", "sup", "time", "tt", "u", "var"),
}
_WRAPPERS = {
    *("address", "article", "aside", "center", "dd", "div", "dl", "dt", "figcaption", "figure", "footer"),
    *("header", "main", "section"),
}
_CONTAINERS = {"blockquote": "blockquote", "li": "listItem", "td": "tableCell", "th": "tableHeader"}
_OWN_BLOCKS = BLOCK_TAGS | _WRAPPERS | {"iframe", "script", "style", "video", "audio", "object"}
_IN_TEXT = re.compile(rf"({TEMPLATE_TAG})|(&#?\w+;?|[ \t\n\f]{{2,}}|[\t\n\f<>&\xa0])")
_SHORTCODE = re.compile(r"\[[a-z][\w-]*+(?:\s[^\[\]]*+)?\](?:.*\[/[\w-]++\])?", re.DOTALL)


def html_editor_blocks(text: str) -> list[EditorBlock]:
    def read(block: str) -> list[Node]:
        trimmed = block.strip(_SPACE)
        return [] if _SHORTCODE.fullmatch(trimmed) else _blocks(_TreeBuilder().read(trimmed).tree())[0]

    return editor_blocks(html_blocks(text), read)


@dataclass
class _Element:
    tag: str
    opening: str
    attributes: dict[str, str | None] = field(default_factory=dict)
    children: "list[_Element | str]" = field(default_factory=list)
    closing: str = ""

    def __str__(self) -> str:
        return self.opening + "".join(map(str, self.children)) + self.closing

    def spelling(self, **more: Any) -> dict[str, Any]:
        return {"opening": self.opening, "closing": self.closing} | more

    def number(self, name: str, most: int) -> int:
        value = self.attributes.get(name) or ""
        return min(int(value), most) if re.fullmatch(r"[1-9][0-9]{0,8}", value) else 1


_Children = Sequence[_Element | str]


class _TreeBuilder(LenientHTMLParser):
    """Takes only markup whose tags all pair up. Text stays as it was written, entities included."""

    def __init__(self) -> None:
        super().__init__(convert_charrefs=False)
        self._taken = 0
        self._open = [_Element("", "")]

    def tree(self) -> _Children:
        if len(self._open) > 1:
            raise OnlySource
        self._take_text(len(self.markup))
        return self._open[0].children

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add(tag, self._take(self.get_starttag_text() or ">"), attrs)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = self._add(tag, self._take(self.get_starttag_text() or ">"), attrs)
        if tag not in VOID_TAGS:
            self._open.append(element)
        if len(self._open) > _DEEPEST:
            raise OnlySource

    def handle_endtag(self, tag: str) -> None:
        if self._open[-1].tag != tag:
            raise OnlySource
        closing = self._take(">")
        self._open.pop().closing = closing

    def handle_comment(self, data: str) -> None:
        self._add(_COMMENT, self._take(f"{data}-->"), [])

    def _add(self, tag: str, opening: str, attrs: list[tuple[str, str | None]]) -> _Element:
        self._open[-1].children.append(element := _Element(tag, opening, dict(reversed(attrs))))
        return element

    def _take(self, ending: str) -> str:
        """The markup from the parser's position to the end of `ending`."""
        start = self.position()
        if start < self._taken or (found := self.markup.find(ending, start)) < 0:
            raise OnlySource
        self._take_text(start)
        self._taken = found + len(ending)
        return self.markup[start : self._taken]

    def _take_text(self, end: int) -> None:
        if text := self.markup[self._taken : end]:
            self._open[-1].children.append(text)


def _is_block(child: _Element | str) -> bool:
    return isinstance(child, _Element) and child.tag in _OWN_BLOCKS


def _is_unseen(child: _Element | str) -> bool:
    return not child.strip(_SPACE) if isinstance(child, str) else child.tag == _COMMENT


def _blocks(children: _Children) -> tuple[list[Node], str]:
    """Also the white space and comments that follow the last."""
    nodes, before = [], ""
    for is_block, group in groupby(children, _is_block):
        run = list(group)
        if is_block:
            for element in run:
                assert isinstance(element, _Element)
                nodes.append(_block(element, before))
                before = ""
        elif all(map(_is_unseen, run)):
            before = "".join(map(str, run))
        else:
            nodes.append(_line("paragraph", _Element("", "", children=run), ""))
    return nodes, before


def _block(element: _Element, before: str) -> Node:
    try:
        return _shown_block(element, before)
    except OnlySource:
        return source_node(str(element)) | {"attrs": {"spelling": {"before": before}}}


def _shown_block(element: _Element, before: str) -> Node:
    match element.tag:
        case "p":
            return _line("paragraph", element, before)
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            return _line("heading", element, before, level=int(element.tag[1]))
        case "hr":
            return node("horizontalRule", spelling=element.spelling(before=before))
        case "pre":
            return _code(element, before)
        case "ul" | "ol":
            items, spelling = _parts(element, before, "li")
            content = [_container(*each) for each in items]
            if element.tag == "ul":
                return node("bulletList", content, spelling=spelling)
            return node("orderedList", content, start=element.number("start", 10**9), spelling=spelling)
        case "table":
            return _table(element, before)
        case tag if tag in _WRAPPERS or tag == "blockquote":
            return _container(element, before)
    raise OnlySource


def _line(name: str, element: _Element, before: str, **attributes: Any) -> Node:
    """White space at its ends is no part of what the editor shows."""
    children, opening, closing = list(element.children), element.opening, element.closing
    if children and isinstance(first := children[0], str):
        children[0] = rest = first.lstrip(_SPACE)
        opening += first.removesuffix(rest)
    if children and isinstance(last := children[-1], str):
        children[-1] = rest = last.rstrip(_SPACE)
        closing = last.removeprefix(rest) + closing
    spelling = {"before": before, "opening": opening, "closing": closing}
    return node(name, list(_inline(children, [])), spelling=spelling, **attributes)


def _container(element: _Element, before: str) -> Node:
    content, after = _blocks(element.children)
    spelling = element.spelling(before=before, closing=after + element.closing)
    spans = ("colspan", "rowspan") if element.tag in ("td", "th") else ()
    return node(
        _CONTAINERS.get(element.tag, "wrapper"),
        content or [_line("paragraph", _Element("", ""), "")],
        (),
        spelling=spelling,
        **{name: element.number(name, _WIDEST_SPAN) for name in spans},
    )


def _parts(element: _Element, before: str, *tags: str) -> tuple[list[tuple[_Element, str]], dict[str, Any]]:
    """The children of an element that may hold only those, each with what stands before it."""
    parts, between = [], ""
    for child in element.children:
        if _is_unseen(child):
            between += str(child)
        elif isinstance(child, _Element) and child.tag in tags:
            parts.append((child, between))
            between = ""
        else:
            raise OnlySource
    if not parts:
        raise OnlySource
    return parts, element.spelling(before=before, closing=between + element.closing)


def _table(element: _Element, before: str) -> Node:
    parts, spelling = _parts(element, before, "thead", "tbody", "tfoot", "tr")
    rows = []
    for part, ahead in parts:
        is_row = part.tag == "tr"
        own, section = ([(part, ahead)], {}) if is_row else _parts(part, ahead, "tr")
        for row in own:
            cells, row_spelling = _parts(*row, "td", "th")
            content = [_container(*each) for each in cells]
            rows.append(node("tableRow", content, spelling=row_spelling | {"section": section}))
    return node("table", rows, spelling=spelling)


def _code(element: _Element, before: str) -> Node:
    spelling, children = element.spelling(before=before), element.children
    if len(children) == 1 and isinstance(code := children[0], _Element) and code.tag == "code":
        spelling |= {"opening": element.opening + code.opening, "closing": code.closing + element.closing}
        children = code.children
    if not all(isinstance(each, str) for each in children):
        raise OnlySource
    return node("codeBlock", text_nodes(html.unescape("".join(map(str, children)))), spelling=spelling)


def _inline(children: _Children, marks: Marks) -> Iterator[Node]:
    for index, child in enumerate(children):
        if isinstance(child, str):
            yield from _text(child, marks)
        elif child.tag == "br":
            yield node("hardBreak", (), marks, spelling=child.spelling())
        elif child.tag == "img":
            given = {name: child.attributes.get(name) or "" for name in ("src", "alt")}
            yield node("picture", (), marks, **given, spelling=child.spelling(**given))
        elif child.children and (child.tag in _MARKS or child.tag in _OTHER_MARKS):
            yield from _inline(child.children, [*marks, _mark(child, marks, index)])
        elif child.tag in BLOCK_TAGS:
            raise OnlySource
        else:
            yield chip(str(child), marks)


def _mark(element: _Element, outer: Marks, index: int) -> Node:
    # The place keeps it within the marks around it, and the index apart from a neighbour that is spelled alike.
    spelling = element.spelling(place=len(outer), index=index)
    name, href = _MARKS.get(element.tag), element.attributes.get("href")
    if name is None or any(each["type"] == name for each in outer) or (name == "link" and href is None):
        return node("tag", tag=element.tag, spelling=spelling)
    if name == "link":
        return node(name, href=href, spelling=spelling | {"href": href})
    return node(name, spelling=spelling)


def _text(source: str, marks: Marks) -> Iterator[Node]:
    taken = 0
    for found in _IN_TEXT.finditer(source):
        yield from text_nodes(source[taken : found.start()], marks)
        if found[1]:
            yield chip(found[1], marks)
        else:
            yield from text_nodes(html.unescape(found[2].strip(_SPACE)) or " ", marks, found[2])
        taken = found.end()
    yield from text_nodes(source[taken:], marks)
