"""A text as the formatted editor opens it: its blocks, and what its facts, assets and links stand for."""

from dataclasses import asdict
from typing import Any

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import TooLarge
from cms.core.invisible_characters import show_hidden_characters
from cms.editing.entry_cards import card_of, cards_of
from cms.entries.models import DraftOrLive
from cms.entries.reading.inline_facts import FactResolver
from cms.schema.facts import EMBED, ENTRY_LINK, FACT, fact_token
from cms.schema.field import Field
from cms.schema.kinds import Kind
from cms.schema.site_schema import SiteSchema


def open_text(actor: Actor, site: SiteSchema, text: str, kind: Kind, locale: str) -> dict[str, Any]:
    """What the actor may not read is left out of `cards` and `facts`, like what does not exist."""
    if len(text) > limits.ENTRY_BYTES:
        raise TooLarge("An entry may hold at most 2 MB.", limit=limits.ENTRY_BYTES)
    named = {*EMBED.findall(text), *ENTRY_LINK.findall(text)}
    cards = cards_of(actor, site, named)
    return {
        "blocks": kind.editor_blocks(text),
        "cards": {key: asdict(card) for key, card in cards.items()},
        "facts": _facts_in(actor, site, text, locale),
    }


def _facts_in(actor: Actor, site: SiteSchema, text: str, locale: str) -> dict[str, dict[str, str]]:
    if not (cited := set(FACT.findall(text))):
        return {}
    entry_ids = {entry_id for entry_id, _ in cited}
    resolver = FactResolver(actor, site, (), DraftOrLive.DRAFT, also=entry_ids)
    plain = Field.load({"id": "_text", "name": "text", "kind": "text"})
    facts = {}
    for entry_id, name in cited:
        source = resolver.sources.get(entry_id)
        if source is None or source.content_type not in resolver.readable:
            continue
        if (field := source.content_type.seen_by(actor).by_name.get(name)) and field.is_fact:
            value = resolver.inline(
                plain, fact_token(entry_id, field.id), locale, is_current=True, blank=True
            )
            facts[fact_token(entry_id, name)] = {
                "value": show_hidden_characters(value),
                "about": f"{field.label} of {card_of(actor, site, source).title}",
            }
    return facts
