"""The where-used index: a `Link` row for each entry that a field refers to, cites or embeds."""

from collections.abc import Iterator, Sequence

from cms.core.sql import delete_rows, insert_rows
from cms.entries.derived.base import DerivedTable, EntryData, Row, changed_fields
from cms.entries.links import find_links
from cms.entries.models import Link
from cms.schema.site_schema import SiteSchema


class WhereUsedIndex(DerivedTable):
    name = "where-used index"
    model = Link
    columns = ("entry_id", "content_type_id", "view", "field", "target_id", "target_field")

    def update(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        stale: list[Row] = []
        for entry in entries:
            for views, before, after in entry.changed_views():
                if before is not None:
                    fields = changed_fields(entry.content_type, before, after)
                    linking = {use.field for use in find_links(fields, before)}
                    stale += [(entry.id, view, field_id) for view in views for field_id in linking]
        delete_rows(Link, ("entry_id", "view", "field"), stale)
        insert_rows(Link, self.columns, self.rows(site, entries))

    def rows(self, site: SiteSchema, entries: Sequence[EntryData]) -> Iterator[Row]:
        for entry in entries:
            for views, before, after in entry.changed_views():
                if after is not None:
                    fields = changed_fields(entry.content_type, before, after)
                    for link in {use[:3] for use in find_links(fields, after)}:
                        for view in views:
                            yield entry.id, entry.content_type.id, view, *link
