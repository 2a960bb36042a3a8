"""Text that is still being typed, as a visitor would get it: facts inlined, rendered and cleaned."""

from functools import partial
from typing import Any

from django.urls import reverse

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import TooLarge
from cms.editing.entry_cards import card_of
from cms.entries.models import DraftOrLive
from cms.entries.reading.inline_facts import FactResolver
from cms.entries.writing.link_validation import LinkValidator
from cms.schema.cleaning import ValueCleaner
from cms.schema.facts import FACT
from cms.schema.field import Field
from cms.schema.kinds import Kind
from cms.schema.site_schema import SiteSchema

_CITATIONS_LISTED = 8


def render_preview(actor: Actor, site: SiteSchema, text: str, kind: Kind, locale: str) -> dict[str, Any]:
    if len(text) > limits.ENTRY_BYTES:
        raise TooLarge("An entry may hold at most 2 MB.", limit=limits.ENTRY_BYTES)
    leaf, plain = (Field.load({"id": "_text", "name": "text", "kind": each}) for each in (kind.name, "text"))
    cited = {entry_id for entry_id, _ in FACT.findall(text)}
    targets = LinkValidator(actor, site)
    targets.load(cited)
    stored = ValueCleaner(site.locales, field_id=targets.field_id).item(leaf, text)
    facts = FactResolver(actor, site, (), DraftOrLive.DRAFT, also=cited)
    inline = partial(facts.inline, locale=locale, is_current=True)

    def in_words(token: str, entry_id: str, field_id: str) -> str:
        source = facts.sources.get(entry_id)
        field = source.content_type.by_id.get(field_id) if source else None
        if source is None or field is None:
            return f"{token}, which is no fact"
        value = inline(plain, token, blank=True) or "no value"
        return f"{field.label} of {card_of(actor, site, source).title} ({value})"

    def asset_url(asset_id: str) -> str:
        return reverse("admin:asset-file", args=[site.slug, asset_id])

    def entry_url(entry_id: str) -> str:
        return reverse("admin:entry", args=[site.slug, entry_id])

    linked = kind.address_entry_links(inline(leaf, stored, blank=False), entry_url)
    tokens = list(dict.fromkeys(found.group(0, 1, 2) for found in FACT.finditer(stored)))
    return {
        "html": kind.to_html(linked, asset_url),
        "cited": [in_words(*token) for token in tokens[:_CITATIONS_LISTED]],
    }
