"""A text as the formatted editor gets it: blocks, each with its source and a tree of nodes.

The nodes are ProseMirror's JSON. No markup is among them, but for `spelling`, which says how the source wrote a
node. The editor never shows that, and the kind's script writes it back.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypedDict

Node = dict[str, Any]
Marks = Sequence[Node]

# Hugo's and Liquid's tags, and Remit's facts.
TEMPLATE_TAG = r"\{\{[^{}]{1,2000}+\}\}|\{%(?:[^%{]|%(?!\})|\{(?!%)){1,2000}+%\}"


class EditorBlock(TypedDict):
    source: str
    node: Node


class OnlySource(Exception):
    """The editor could not show this without losing a part of it."""


def editor_blocks(blocks: Iterable[str], read: Callable[[str], Sequence[Node]]) -> list[EditorBlock]:
    def node_of(block: str) -> Node:
        try:
            nodes = read(block)
        except OnlySource:
            nodes = []
        return nodes[0] if len(nodes) == 1 else source_node(block.strip(" \t\n"))

    return [{"source": block, "node": node_of(block)} for block in blocks]


def node(name: str, content: Sequence[Node] = (), marks: Marks = (), **attributes: Any) -> Node:
    """A node or a mark."""
    parts = {"attrs": attributes, "content": list(content), "marks": list(marks)}
    return {"type": name} | {key: part for key, part in parts.items() if part}


def text_nodes(text: str, marks: Marks = (), spelled: str | None = None) -> list[Node]:
    """`spelled` is how the source wrote this one character, such as `&amp;`."""
    if spelled is not None:
        marks = [*marks, node("spelled", text=text, source=spelled)]
    return [node("text", marks=marks) | {"text": text}] if text else []


def source_node(source: str) -> Node:
    return node("source", text_nodes(source))


def chip(source: str, marks: Marks) -> Node:
    """Source within a line that is kept whole: a fact, a shortcode, a comment or a tag."""
    return node("chip", marks=marks, source=source)
