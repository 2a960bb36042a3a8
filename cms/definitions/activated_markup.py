"""A retype can turn a harmless `<script>` in plain text into active markup, with no entry being written."""

from cms.core.actor import Actor
from cms.core.errors import ChecksFailed
from cms.definitions.planning import PlannedRevision
from cms.entries.models import DraftOrLive
from cms.entries.reading.snapshots import iter_snapshots
from cms.entries.writing.findings import Finding
from cms.entries.writing.markup_findings import markup_in, markup_in_words
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


def check_no_markup_is_activated(actor: Actor, site: SiteSchema, revised: PlannedRevision) -> None:
    """For an agent's revision, once it is known that every stored value fits it."""
    old, new = revised.old, revised.new
    retyped = {each.field_id for each in revised.breaking if each.kind == "retype"}
    fields = [
        each for each in new.fields if each.id in retyped and any(f.kind.is_formatted for f in each.walk())
    ]
    if old is None or not fields:
        return
    for snapshot in (each for view in DraftOrLive.values for each in iter_snapshots(actor, site, old, view)):
        for field in (each for each in fields if each.id in snapshot.data):
            was, value = old.by_id[field.id], snapshot.data[field.id]
            converted = new.upgrade(snapshot.stored, snapshot.revision).get(field.id)
            if markup := markup_in(site, field, converted) - markup_in(site, was, value):
                message = f"As its new kind, {quoted(field.name)} would hold active markup: {markup_in_words(markup)}."
                raise ChecksFailed(
                    f"{message} Fix the entry {quoted(snapshot.id)} first, or propose this revision yourself.",
                    findings=[Finding("active_markup", message, snapshot.id, field.name).document()],
                )
