"""Vectors as derived data. A job makes them, so a write does nothing here."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from cms.core.batches import batched
from cms.entries.derived.base import DerivedData, EntryData
from cms.entries.models import DRAFT, LIVE, Entry
from cms.schema.facts import without_mentions
from cms.schema.site_schema import SiteSchema
from cms.schema.values import parts_by_locale
from cms.search.fields import passage_fields
from cms.search.models import BOTH, FieldWords, PassageVector
from cms.search.splitting import split_passages, title_passage


class PassageKey(NamedTuple):
    entry_id: str
    field: str
    locale: str
    text_hash: str


def texts_to_embed(
    site: SiteSchema, entry: EntryData, views: Collection[str]
) -> dict[PassageKey, tuple[str, str]]:
    """Each passage's view and text. Facts are left out, since each reader gets their own."""
    found: dict[PassageKey, tuple[str, str]] = {}
    # In a rebuild, the entry's own type may lack its title.
    title = site.types_by_id[entry.content_type.id].title_field
    title_id = title and title.id
    for view, data in ((DRAFT, entry.draft), (LIVE, entry.live)):
        for field in passage_fields(entry.content_type) if data and view in views else ():
            for locale, part in parts_by_locale(field, (data or {}).get(field.id)):
                for passage in (
                    [title_passage(field, part)] if field.id == title_id else split_passages(field, part)
                ):
                    key = PassageKey(entry.id, field.id, locale, passage.text_hash)
                    if text := without_mentions("\n".join(passage)).strip():
                        found[key] = (view if found.get(key, (view,))[0] == view else BOTH), text
    return found


class VectorIndex(DerivedData):
    name = "index of vectors"
    model = PassageVector

    def update(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        """The search index's new rows tell the job what to look at."""

    def clear(self, entries: QuerySet[Entry], field_ids: Collection[str] | None = None) -> None:
        """Nothing, so that no unchanged passage is embedded again."""

    def rebuild(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        stored = PassageVector.objects.filter(entry_id__in_list=[entry.id for entry in entries])
        if not (rows := list(stored.values_list("id", "entry_id", "field", "text_hash"))):
            return
        fields = {(entry.id, field.id) for entry in entries for field in entry.content_type.fields}
        kept = {
            (key.entry_id, key.field, key.text_hash)
            for entry in entries
            for key in texts_to_embed(site, entry, (DRAFT, LIVE))
        }
        stale = [row[0] for row in rows if row[1:3] in fields and row[1:] not in kept]
        for some in batched(stale, 10_000):
            PassageVector.objects.filter(id__in=some).delete()

    def verify(self, site: SiteSchema, entries: Sequence[EntryData]) -> set[str]:
        """Vectors lag behind writes by design, and one that matches no passage is never used."""
        return set()


def vectors_without_text() -> QuerySet[PassageVector]:
    """Of deleted entries and emptied fields, which leave the job no row to see."""
    same = {name: OuterRef(name) for name in ("entry_id", "field")}
    return PassageVector.objects.filter(~Exists(FieldWords.objects.filter(**same)))
