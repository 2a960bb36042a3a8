"""The Markdown parsers. They are loaded on first use, since many processes never need one."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


@cache
def block_parser() -> "MarkdownIt":
    """Reads no inline markup, and gives a link's definition a token of its own."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"inline_definitions": True}).enable("table").disable("inline")


@cache
def every_link_parser(*, tables: bool = False) -> "MarkdownIt":
    """Refuses no address, since a front end's renderer may link what `parser` would leave as text."""
    from markdown_it import MarkdownIt

    class EveryLink(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return True

    return EveryLink("commonmark").enable(["table"] if tables else [])
