"""Translations whose original has changed since they were proposed. Once published, they count as up to date."""

from collections.abc import Iterator, Sequence

from cms.changesets.payloads import payload_values
from cms.changesets.review.diff import EntryDiff
from cms.changesets.review.notes.note import Place
from cms.core.actor import Actor
from cms.entries.diff import FieldPath, value_at
from cms.entries.reading.snapshots import load_versions_unchecked
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


def outdated_translations(
    actor: Actor, site: SiteSchema, entries: Sequence[EntryDiff]
) -> Iterator[tuple[str, Place]]:
    translations = [
        (item, base, path)
        for item in entries
        for operation in item.operations
        if (base := operation.payload.get("base")) and base < item.draft_version
        for path in payload_values(operation.payload)
        if path.locale not in ("", site.default_locale)
    ]
    if not translations:
        return
    bases = load_versions_unchecked(site, {(item.id, base) for item, base, _ in translations})
    for item, base, path in translations:
        field, original = (
            item.content_type.seen_by(actor).by_id.get(path.field),
            FieldPath(path.field, site.default_locale),
        )
        if field and field.localized and (read := bases.get((item.id, base))):
            then, now, after = (value_at(data or {}, original) for data in (read.data, *item.draft))
            if then != now == after:
                message = f"The original of {quoted(field.name)} has changed since it was translated."
                yield message, Place(item.id, field.name, path.locale)
