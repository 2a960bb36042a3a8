"""What an old version holds that today's definition has no place for."""

from collections.abc import Collection
from typing import Any, NamedTuple

from cms.core.actor import Actor
from cms.entries.reading.snapshots import Snapshot
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.models import Revision
from cms.schema.site_schema import SiteSchema
from cms.schema.values import parts_by_locale, show_part


class UnfitPart(NamedTuple):
    # As it was defined when the value was written.
    field: Field
    locale: str
    value: Any
    is_removed: bool


def unfit_parts(actor: Actor, site: SiteSchema, versions: Collection[Snapshot]) -> dict[int, list[UnfitPart]]:
    """By version number, for versions of one entry. A removed field is for those who may read every field."""
    wanted = {}
    for each in versions:
        current, stored = each.content_type, each.stored
        seen = current.seen_by(actor)
        unfit = current.try_upgrade(stored, each.revision)[1].keys() & seen.by_id.keys()
        removed = set() if seen.has_hidden_fields else stored.keys() - current.by_id.keys()
        if unfit or removed:
            wanted[each.version] = each, unfit, removed
    if not wanted:
        return {}
    revisions = Revision.objects.filter(
        content_type_id=current.id, number__in={each.revision for each, *_ in wanted.values()}
    )
    then = {
        each.number: Definition(current.id, site.slug, each.number, each.definition) for each in revisions
    }
    return {
        number: [
            UnfitPart(field, locale, show_part(field, part, site.field_names), field.id in removed)
            for field in then[each.revision].fields
            if field.id in unfit | removed
            for locale, part in parts_by_locale(field, each.stored[field.id])
        ]
        for number, (each, unfit, removed) in wanted.items()
    }
