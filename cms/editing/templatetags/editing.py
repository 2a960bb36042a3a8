from collections.abc import Mapping
from typing import Any

from django import template

from cms.editing.entry_cards import EntryCard, with_card_titles

register = template.Library()


@register.filter
def at(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key)


@register.filter
def titled(message: str, cards: Mapping[str, EntryCard]) -> str:
    return with_card_titles(message, cards)
