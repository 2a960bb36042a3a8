"""How text cites a fact, embeds an asset or links to an entry. Stored text names a fact's field by id."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from cms.core.ids import ID_PATTERN

FACT_OPENING = "{{fact:"
FACT = re.compile(r"\{\{fact:([^{}\s.]{1,80})\.([^{}\s]{1,80})\}\}")
EMBED = re.compile(rf"\basset:({ID_PATTERN})")
ENTRY_LINK = re.compile(rf"\bentry:({ID_PATTERN})")
# Stands where a cited field would. No field has such a name or id.
LINKED = "{link}"


class Mention(NamedTuple):
    """An entry that a text names."""

    entry: str
    # The cited field, "" for an embedded asset, or `LINKED` for a link.
    field: str


def mentions_in(text: str) -> list[Mention]:
    mentions = [Mention(*found) for found in FACT.findall(text)] if FACT_OPENING in text else []
    if "asset:" in text:
        mentions += [Mention(found, "") for found in EMBED.findall(text)]
    if "entry:" in text:
        mentions += [Mention(found, LINKED) for found in ENTRY_LINK.findall(text)]
    return mentions


def without_mentions(text: str) -> str:
    """A fact's value is left out: it belongs to an entry with readers of its own."""
    if FACT_OPENING in text:
        text = FACT.sub("…", text)
    if "entry:" in text:
        text = ENTRY_LINK.sub("", text)
    return EMBED.sub("", text) if "asset:" in text else text


def fact_token(entry_id: str, field: str) -> str:
    return f"{FACT_OPENING}{entry_id}.{field}}}}}"


def name_facts(text: str, field_names: Mapping[str, str]) -> str:
    if FACT_OPENING not in text:
        return text
    return FACT.sub(lambda found: fact_token(found[1], field_names.get(found[2], found[2])), text)
