"""Where a text's links lead once it is rendered, however they were spelled. Reviewers and checks see the same."""

import re
from functools import cache
from html.parser import HTMLParser
from typing import Any

_BARE = re.compile(r"""(?:\b(?:https?|ftp):[/\\]+|(?<![\w/.@-])www\.)[^\s<>"'`]+""", re.IGNORECASE)
_AFTER_BARE = ".,;:!?*_~)]}。，"
_ADDRESSES = {"href", "src", "action", "formaction", "poster", "data", "cite", "background", "xlink:href"}
_IN_STYLE = re.compile(r"""url\(\s*["']?([^"'()]*)""", re.IGNORECASE)


def link_targets(kind: str, text: str) -> list[str]:
    """`kind` is the name of the field's kind. An embedded asset is no link."""
    reader = _Links()
    if kind == "url":
        reader.found.append(text)
    elif kind in ("markdown", "html"):
        reader.feed(_markdown().render(text) if kind == "markdown" else text)
        reader.close()
    else:
        reader.handle_data(text)
    return [each for each in dict.fromkeys(reader.found) if not each.startswith("asset:")]


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in _ADDRESSES:
                self.found.append(value)
            elif value and name == "srcset":
                self.found += value.split(",")
            elif value and not name.startswith("xmlns"):
                self.handle_data(value)

    def handle_data(self, data: str) -> None:
        for bare in _BARE.findall(data):
            address = bare.rstrip(_AFTER_BARE)
            self.found.append(f"http://{address}" if address[:4].lower() == "www." else address)
        self.found += _IN_STYLE.findall(data)

    # Parsers disagree on where a comment ends, so what it holds counts too.
    def handle_comment(self, data: str) -> None:
        self.handle_data(data)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    class EveryLink(MarkdownIt):
        """A front end's renderer may link what this one would leave as text."""

        def validateLink(self, url: str) -> bool:
            return True

    return EveryLink("commonmark")
