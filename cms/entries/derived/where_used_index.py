"""The where-used index: a `Link` row for each entry that a field refers to, cites or embeds."""

from collections.abc import Iterator, Sequence

from cms.core.db.sql import delete_rows, insert_rows
from cms.entries.derived.base import DerivedTable, EntryData, Row
from cms.entries.links import find_links
from cms.entries.models import DRAFT, LIVE, Link
from cms.entries.view_field import BOTH
from cms.schema.definition import Data
from cms.schema.site_schema import SiteSchema


class WhereUsedIndex(DerivedTable):
    name = "where-used index"
    model = Link
    columns = ("entry_id", "content_type_id", "view", "field", "target_id", "target_field")

    def update(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        stale = {
            (entry.id, field_id)
            for entry in entries
            for field_id, *_ in _links(entry, entry.was_draft, entry.was_live)
        }
        delete_rows(Link, ("entry_id", "field"), sorted(stale))
        insert_rows(Link, self.columns, self.rows(site, entries))

    def rows(self, site: SiteSchema, entries: Sequence[EntryData]) -> Iterator[Row]:
        for entry in entries:
            for link, view in _links(entry, entry.draft, entry.live).items():
                yield entry.id, entry.content_type.id, view, *link


def _links(entry: EntryData, draft: Data | None, live: Data | None) -> dict[Row, str]:
    """Those in the fields that changed, each with its view."""
    if draft is None and live is None:
        return {}
    fields, links = entry.fields_changed(), dict[Row, str]()
    for view, data in [(BOTH, draft)] if draft is live else [(DRAFT, draft), (LIVE, live)]:
        for link in {use[:3] for use in find_links(fields, data)} if data else ():
            links[link] = BOTH if link in links else view
    return links
