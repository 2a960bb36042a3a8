"""The parts in which two states of an entry differ, as the actor may see them."""

from dataclasses import dataclass
from typing import Any

from cms.core.actor import Actor
from cms.entries.diff import FieldPath, changed_paths, value_at
from cms.entries.reading.serializing import serialize_data
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema


@dataclass(frozen=True)
class ChangedPart:
    """One field in one locale, which is "" if it is not localized. The values are as presented."""

    field: Field
    locale: str
    before: Any
    after: Any

    @property
    def path(self) -> FieldPath:
        return FieldPath(self.field.id, self.locale)


def changed_parts(
    actor: Actor, site: SiteSchema, content_type: Definition, before: Data | None, after: Data | None
) -> list[ChangedPart]:
    """From stored data, which is None where the entry is not there."""
    seen, stored = content_type.seen_by(actor), (before or {}, after or {})
    paths = changed_paths(seen, *stored)
    changed = {path.field for path in paths}
    old, new = (
        serialize_data(actor, site, content_type, {key: data[key] for key in changed & data.keys()})
        for data in stored
    )
    parts = []
    for field_id, locale in paths:
        field = seen.by_id[field_id]
        shown = FieldPath(field.name, locale)
        parts.append(ChangedPart(field, locale, value_at(old, shown), value_at(new, shown)))
    return parts
