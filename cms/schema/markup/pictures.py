"""The pictures that a formatted text shows."""

import html
import re
from collections.abc import Callable

from cms.schema.facts import EMBED
from cms.schema.markup.html_parser import attributes_of_each
from cms.schema.markup.sanitizing import AssetUrl
from cms.schema.markup.tags import ATTRIBUTE, WRITTEN_ATTRIBUTES

_MAY_HOLD_ONE = re.compile(r"<img|!\[", re.IGNORECASE)
_IMG = re.compile(rf"<img(?=\s){WRITTEN_ATTRIBUTES}>", re.IGNORECASE)
_UNDESCRIBED = re.compile(rf"(?<!\\)!\[\s*+\](?=\(\s*+<?{EMBED.pattern}|\[([^\[\]]++)\])")
_DEFINITION = re.compile(rf"^ {{0,3}}\[([^\[\]\n]++)\]:[ \t]*+<?{EMBED.pattern}", re.MULTILINE)

# From an asset's id to its alt text, if it has one that the reader may have.
AltText = Callable[[str], str | None]


def describe_html_pictures(text: str, alt_of: AltText) -> str:
    def describe(tag: re.Match[str]) -> str:
        found = {each[1].lower(): each for each in reversed(list(ATTRIBUTE.finditer(tag[0])))}
        values = {name: (each[2] or "").strip("\"'").strip() for name, each in found.items()}
        asset = EMBED.fullmatch(values.get("src", ""))
        if values.get("alt") or not asset or not (alt := alt_of(asset[1])):
            return tag[0]
        start, end = found["alt"].span() if "alt" in found else (found["src"].end(),) * 2
        return f'{tag[0][:start]} alt="{html.escape(" ".join(alt.split()))}"{tag[0][end:]}'

    return _IMG.sub(describe, text)


def describe_markdown_pictures(text: str, alt_of: AltText, escape: Callable[[str], str]) -> str:
    defined = {label.casefold(): asset for label, asset in _DEFINITION.findall(text)}

    def describe(picture: re.Match[str]) -> str:
        asset = picture[1] or defined.get(picture[2].casefold())
        return f"![{escape(alt)}]" if asset and (alt := alt_of(asset)) else picture[0]

    return describe_html_pictures(_UNDESCRIBED.sub(describe, text), alt_of)


def pictures_without_alt(text: str, to_html: Callable[[str, AssetUrl], str]) -> list[str]:
    """Their addresses. An empty `alt` counts, since that is how Markdown and most editors write a missing one."""
    if not _MAY_HOLD_ONE.search(text):
        return []
    pictures = attributes_of_each("img", to_html(text, "asset:{}".format))
    return [each.get("src", "") for each in pictures if not each.get("alt", "").strip()]
