"""The pictures that a formatted text shows."""

import re
from collections.abc import Callable

from cms.schema.markup.html_parser import LenientHTMLParser
from cms.schema.markup.sanitizing import AssetUrl

_MAY_HOLD_ONE = re.compile(r"<img|!\[", re.IGNORECASE)


def pictures_without_alt(text: str, to_html: Callable[[str, AssetUrl], str]) -> list[str]:
    """Their addresses. An empty `alt` counts, since that is how Markdown and most editors write a missing one."""
    if not _MAY_HOLD_ONE.search(text):
        return []
    reader = _PicturesWithoutAlt()
    reader.feed(to_html(text, "asset:{}".format))
    reader.close()
    return reader.found


class _PicturesWithoutAlt(LenientHTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if tag == "img" and not (attributes.get("alt") or "").strip():
            self.found.append(attributes.get("src") or "")
