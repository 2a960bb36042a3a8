"""How text cites a fact or embeds an asset. Stored text names the field by id; shown text, by name."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from cms.core.ids import ID_PATTERN

FACT_OPENING = "{{fact:"
FACT = re.compile(r"\{\{fact:([^{}\s.]{1,80})\.([^{}\s]{1,80})\}\}")
EMBED = re.compile(rf"\basset:({ID_PATTERN})")


class Mention(NamedTuple):
    """An entry that a text names."""

    entry: str
    # The cited field, or "" for an embedded asset.
    field: str


def mentions_in(text: str) -> list[Mention]:
    facts = [Mention(*found) for found in FACT.findall(text)] if FACT_OPENING in text else []
    return facts + [Mention(found, "") for found in EMBED.findall(text)] if "asset:" in text else facts


def without_mentions(text: str) -> str:
    """A fact's value is left out: it belongs to an entry with readers of its own."""
    if FACT_OPENING in text:
        text = FACT.sub("…", text)
    return EMBED.sub("", text) if "asset:" in text else text


def fact_token(entry_id: str, field: str) -> str:
    return f"{FACT_OPENING}{entry_id}.{field}}}}}"


def name_facts(text: str, field_names: Mapping[str, str]) -> str:
    if FACT_OPENING not in text:
        return text
    return FACT.sub(lambda found: fact_token(found[1], field_names.get(found[2], found[2])), text)
