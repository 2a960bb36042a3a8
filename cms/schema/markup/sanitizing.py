"""Cleaning HTML of all that could run or mislead, for delivery and the admin's previews."""

from collections.abc import Callable

import nh3

from cms.schema.facts import EMBED

# From an asset's id to its address, if the reader may have it.
AssetUrl = Callable[[str], str | None]

_ATTRIBUTES = {tag: set(names) for tag, names in nh3.ALLOWED_ATTRIBUTES.items()}
_ATTRIBUTES["*"] = {"title", "lang", "dir"}
_ATTRIBUTES["code"] = {"class"}
_SCHEMES = {"http", "https", "mailto", "tel", "asset"}


def sanitize_html(markup: str, asset_url: AssetUrl | None = None) -> str:
    """A link to `asset:<id>` gets `asset_url(id)`, or else loses its address."""

    def keep(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "class":
            # The language of a code block, and nothing that could borrow the page's own styles.
            return value if value.startswith("language-") and len(value.split()) == 1 else None
        if attribute in ("href", "src") and value.lower().startswith("asset:"):
            embed = EMBED.fullmatch(value)
            return asset_url(embed[1]) if embed and asset_url else None
        return value

    return nh3.clean(markup, attributes=_ATTRIBUTES, attribute_filter=keep, url_schemes=_SCHEMES)
