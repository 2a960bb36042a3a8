"""Contentful's rich text as HTML, which can hold all of it: tables, underlines and embedded assets too."""

from collections.abc import Callable, Iterator
from html import escape
from typing import Any

from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.reading.source import Address, Notes, Ref, Spliced
from cms.wording import quoted

_TAGS = {
    "paragraph": "p",
    "unordered-list": "ul",
    "ordered-list": "ol",
    "list-item": "li",
    "blockquote": "blockquote",
    "table": "table",
    "table-row": "tr",
    "table-cell": "td",
    "table-header-cell": "th",
} | {f"heading-{level}": f"h{level}" for level in range(1, 7)}
_MARKS = {
    "bold": "strong",
    "italic": "em",
    "underline": "u",
    "code": "code",
    "superscript": "sup",
    "subscript": "sub",
    "strikethrough": "s",
}
_ENTRY_TAGS = {"embedded-entry-block": "div", "embedded-entry-inline": "span"}


def to_html(document: dict[str, Any], link: Callable[[Any], Ref], notes: Notes, where: str) -> Spliced:
    def render(node: dict[str, Any]) -> Iterator[str | Ref]:
        kind, data = node["nodeType"], node.get("data") or {}
        inside = (part for child in node.get("content") or [] for part in render(child))
        if kind == "text":
            yield _text(node)
        elif kind == "hr":
            yield "<hr>"
        elif kind in _TAGS:
            yield from (f"<{_TAGS[kind]}>", *inside, f"</{_TAGS[kind]}>")
        elif kind == "hyperlink":
            yield from (f'<a href="{escape(data.get("uri", ""))}">', *inside, "</a>")
        elif kind == "embedded-asset-block":
            yield from (f'<img src="{ASSET_TYPE}:', link(data["target"]), '" alt="">')
        elif kind == "asset-hyperlink":
            yield from (f'<a href="{ASSET_TYPE}:', link(data["target"]), '">', *inside, "</a>")
        elif kind == "entry-hyperlink":
            entry = link(data["target"])
            address = Address(entry.types, entry.key, "")
            yield from ('<a href="', address, '" data-entry="', entry, '">', *inside, "</a>")
        elif tag := _ENTRY_TAGS.get(kind):
            notes.add("embedded_entry", "An entry in rich text is kept as its id, in `data-entry`.", where)
            yield from (f'<{tag} data-entry="', link(data["target"]), '">', *inside, f"</{tag}>")
        else:
            if kind != "document":
                notes.add("rich_text", f"Of a {quoted(kind)} in rich text, only the text was kept.", where)
            yield from inside

    return Spliced(tuple(render(document)))


def _text(node: dict[str, Any]) -> str:
    html = escape(node.get("value", ""), quote=False).replace("\n", "<br>")
    for mark in node.get("marks") or []:
        if tag := _MARKS.get(mark["type"]):
            html = f"<{tag}>{html}</{tag}>"
    return html
