"""Finding the references, facts and embedded assets in stored data."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cms.schema.definition import Data
from cms.schema.facts import EMBED, FACT, FACT_OPENING
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.values import leaves, parts


class Use(NamedTuple):
    field: str
    target: str
    # The cited field's id, or "" for a reference.
    target_field: str
    # The types that the target may have; none means any.
    to: tuple[str, ...] = ()


def uses_in(fields: Iterable[Field], data: Data) -> Iterator[Use]:
    for field in fields:
        if (value := data.get(field.id)) is None:
            continue
        # Most values are one plain text, and every write passes here several times.
        if field.is_plain and field.kind.is_prose:
            if FACT_OPENING in value or "asset:" in value:
                yield from _in_text(field.id, value)
        elif field.kind.is_prose or field.kind.is_link or field.is_nested:
            for _, part in parts(field, value):
                for leaf, item in leaves(field, part):
                    if leaf.kind.is_link:
                        yield Use(field.id, item, "", tuple(leaf.kind.targets(leaf.options)))
                    elif leaf.kind.is_prose:
                        yield from _in_text(field.id, item)


def _in_text(field_id: str, text: str) -> Iterator[Use]:
    if FACT_OPENING in text:
        yield from (Use(field_id, target, cited) for target, cited in FACT.findall(text))
    if "asset:" in text:
        yield from (Use(field_id, target, "", (ASSET_TYPE,)) for target in EMBED.findall(text))
