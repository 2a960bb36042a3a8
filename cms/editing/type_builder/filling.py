"""Filling the default of a field that becomes required into the entries that have no value for it."""

from typing import Any

from cms.core.actor import Actor
from cms.definitions.planning import PlannedRevision
from cms.entries.models import DraftOrLive
from cms.entries.reading.snapshots import iter_snapshots
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.schema.values import missing_required


def fields_to_fill(revised: PlannedRevision) -> list[Field]:
    were_required = {field.id for field in revised.old.fields if field.required} if revised.old else set()
    return [
        each for each in revised.new.fields.with_defaults if each.required and each.id not in were_required
    ]


def filling_operations(actor: Actor, site: SiteSchema, revised: PlannedRevision) -> list[dict[str, Any]]:
    """Draft and live are each filled only where they are empty, so that nobody's value is replaced or published."""
    fields, gaps = fields_to_fill(revised), dict[str, dict[str, tuple[str, ...]]]()
    if revised.old is None or not fields:
        return []
    for view in DraftOrLive:
        for entry in iter_snapshots(actor, site, revised.old, view):
            data = revised.new.upgrade(entry.stored, entry.revision)
            missing = set(missing_required(fields, data, *site.fallback_chain))
            if names := tuple(field.name for field in fields if field.name in missing):
                gaps.setdefault(entry.id, {})[view.value] = names
    defaults = {field.name: field.default_in(site.default_locale) for field in fields}
    return [
        {
            "op": "update",
            "entry": entry_id,
            "base_version": "latest",
            "data": {name: defaults[name] for name in names},
            "target": target,
        }
        for entry_id, views in gaps.items()
        for target, names in (
            {"both": views["draft"]} if views.get("draft") == views.get("live") else views
        ).items()
    ]
