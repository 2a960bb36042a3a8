"""Scopes for common jobs, worked out from a site's own types."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cms.permissions.scope import EVERY
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema

Grants = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Preset:
    label: str
    icon: str
    about: str
    grants: Callable[[Sequence[SiteSchema]], Grants]
    # What the preset needs. It is shown when the preset finds nothing to grant.
    needs: str = ""


def _reader(sites: Sequence[SiteSchema]) -> Grants:
    return {EVERY: {"operations": ["read"], "read_view": "live"}}


def _price_updater(sites: Sequence[SiteSchema]) -> Grants:
    grants: Grants = {}
    for name, content_type in sites[0].types.items() if len(sites) == 1 else ():
        numbers = [field.name for field in content_type.fields if field.kind.name in ("decimal", "integer")]
        if prices := [each for each in numbers if "price" in each and "cost" not in each]:
            grants[name] = {"operations": ["read", "update"], "fields": prices}
    return grants


def _translator(sites: Sequence[SiteSchema]) -> Grants:
    locales = list(dict.fromkeys(locale for site in sites for locale in site.locales[1:]))
    return {
        name: {"operations": ["read", "update"], "locales": locales}
        for site in sites
        for name, content_type in site.types.items()
        if locales and any(field.localized for field in content_type.fields)
    }


def _drafter(sites: Sequence[SiteSchema]) -> Grants:
    types = [content_type for site in sites for content_type in site.types.values()]
    # Entities hold the facts that a text cites, so a writer only reads them, if there is anything else.
    content = [each for each in types if each.name != ASSET_TYPE]
    written = [each for each in content if not each.entity] or content
    return {each.name: {"operations": ["read"]} for each in types} | {
        each.name: {"operations": ["read", "create", "update"]} for each in written
    }


PRESETS = {
    "reader": Preset("Reader", "visibility", "Reads what is live, changes nothing.", _reader),
    "price_updater": Preset(
        "Price updater",
        "sell",
        "Changes prices and nothing else.",
        _price_updater,
        "one site, with a number field that has `price` in its name",
    ),
    "translator": Preset(
        "Translator",
        "translate",
        "Writes every locale but the default.",
        _translator,
        "a site with a second locale and a localized field",
    ),
    "drafter": Preset(
        "Drafter", "edit_note", "Writes and edits, never deletes.", _drafter, "a site with a type"
    ),
}
