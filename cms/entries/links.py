"""Finding the references, facts, embedded assets and links to entries in stored data."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cms.schema.definition import Data
from cms.schema.facts import LINKED, Mention
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.values import leaves_of, parts_by_locale


class FoundLink(NamedTuple):
    field: str
    target: str
    # The cited field's id, "" for a reference, or `LINKED` for a link in text.
    target_field: str
    # The types that the target may have; none means any.
    to: tuple[str, ...] = ()

    @property
    def cites_a_fact(self) -> bool:
        return self.target_field not in ("", LINKED)


def find_links(fields: Iterable[Field], data: Data) -> Iterator[FoundLink]:
    for field in fields:
        if (value := data.get(field.id)) is None:
            continue
        # Most values are one plain text, and every write passes here several times.
        if field.is_plain and field.kind.is_prose:
            for mention in field.kind.mentions(value):
                yield _use(field, mention)
        elif field.kind.is_prose or field.kind.is_link or field.is_nested:
            for _, part in parts_by_locale(field, value):
                for leaf, item in leaves_of(field, part):
                    if leaf.kind.is_link:
                        yield FoundLink(field.id, item, "", tuple(leaf.kind.targets(leaf.options)))
                    elif leaf.kind.is_prose:
                        yield from (_use(field, mention) for mention in leaf.kind.mentions(item))


def _use(field: Field, mention: Mention) -> FoundLink:
    return FoundLink(field.id, mention.entry, mention.field, () if mention.field else (ASSET_TYPE,))
