"""Where a text's links lead once it is rendered, however they were spelled. Reviewers and checks see the same."""

import re

from cms.schema.markup.html_parser import LenientHTMLParser, attributes_of_each

_BARE = re.compile(r"""(?:\b(?:https?|ftp):[/\\]+|(?<![\w/.@-])www\.)[^\s<>"'`]+""", re.IGNORECASE)
_AFTER_BARE = ".,;:!?*_~)]}。，"
_ADDRESSES = {"href", "src", "action", "formaction", "poster", "data", "cite", "background", "xlink:href"}
_IN_STYLE = re.compile(r"""url\(\s*["']?([^"'()]*)""", re.IGNORECASE)


def links_in_html(markup: str) -> list[str]:
    return _Links().read(markup).targets()


def links_in_plain_text(text: str) -> list[str]:
    reader = _Links()
    reader.handle_data(text)
    return reader.targets()


def anchor_addresses(markup: str) -> list[str]:
    """Only what a reader can click."""
    if "href" not in markup.lower():
        return []
    return [each["href"] for each in attributes_of_each("a", markup) if each.get("href")]


class _Links(LenientHTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def targets(self) -> list[str]:
        """Embedded assets and links to entries stay within the site, and are known by their ids."""
        return [each for each in dict.fromkeys(self.found) if not each.startswith(("asset:", "entry:"))]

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
