"""Searching the declared tables for a text, and rewriting the rows that hold it."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, Q, QuerySet

from cms.changesets.models import ChangeOperation, ChangeSet
from cms.core.batches import batched
from cms.core.stored_text import StoredText
from cms.entries.models import Version
from cms.entries.stored_versions import as_stored, remove_unused_long_values
from cms.erasure.entry_data import EntryDataEraser
from cms.erasure.patterns import TextPattern
from cms.erasure.purging import purge
from cms.erasure.report import ErasureReport, PlaceExample

_ROWS_AT_ONCE = 200


def rows_of_site(table: StoredText, site_id: int) -> QuerySet[Any]:
    rows: QuerySet[Any] = table.model._base_manager.all()
    if table.site is None:
        return rows
    return rows.filter(Q(**{table.site: site_id}) | Q(**{f"{table.site}__isnull": True}))


@dataclass
class RowRewriter:
    pattern: TextPattern
    report: ErasureReport
    dry_run: bool
    entry_data: EntryDataEraser | None = None
    changed_entries: set[str] = field(default_factory=set)

    def rewrite(self, table: StoredText, rows: QuerySet[Any]) -> None:
        if not (table.erased_columns or table.reported):
            return
        if table.model is Version:
            rows = rows.annotate(type_id=F("entry__content_type"))
        # The keys come first, since SQLite does not keep a running read apart from its own writes.
        keys = [row.pk for row in rows.iterator(_ROWS_AT_ONCE) if self._survey(table, row)]
        for some in batched(() if self.dry_run else keys, _ROWS_AT_ONCE):
            stored = table.model._base_manager
            if table.drop:
                purge(stored.filter(pk__in=some))
                continue
            for row in rows.filter(pk__in=some):
                changes = self._changes(table, row)
                if isinstance(row, Version) and "data" in changes:
                    changes["data"] = as_stored(row.entry_id, changes["data"])
                stored.filter(pk=row.pk).update(**changes)
        if table.model is Version and not self.dry_run:
            remove_unused_long_values(self.changed_entries)

    def _survey(self, table: StoredText, row: Any) -> bool:
        changes = self._changes(table, row)
        entry_id = getattr(row, table.entry) if table.entry else None
        set_id = row.pk if isinstance(row, ChangeSet) else getattr(row, "change_set_id", None)
        if changes:
            excerpt = self.pattern.excerpt([getattr(row, name) for name in changes]) or ""
            example = PlaceExample(
                entry=entry_id, change_set=None if isinstance(row, Version) else set_id, excerpt=excerpt
            )
            self.report.add(table.noun, example=example)
            if isinstance(row, Version):
                self.changed_entries.add(row.entry_id)
        if self.entry_data and not (changes and table.drop):
            rest = [changes.get(name, getattr(row, name)) for name in (*table.reported, *table.members)]
            if excerpt_left := self.pattern.excerpt(rest):
                if name := getattr(row, "name", None) or getattr(row, "username", None):
                    excerpt_left = f"{name}: {excerpt_left}"
                self.report.add(
                    table.noun, example=PlaceExample(change_set=set_id, excerpt=excerpt_left), left=True
                )
        return bool(changes)

    def _changes(self, table: StoredText, row: Any) -> dict[str, Any]:
        changes = {}
        # An entry's words are not looked for in people's names.
        for name in table.erased_columns if self.entry_data else table.erased:
            old = new = getattr(row, name)
            if self.entry_data and isinstance(row, Version) and name == "data":
                new = self.entry_data.version_data(row, row.type_id)  # type: ignore[attr-defined]
            else:
                if self.entry_data and isinstance(row, ChangeOperation) and name == "payload":
                    new = self.entry_data.operation_payload(row)
                new = self.pattern.replace(new, members=table.members.get(name))
            if new != old:
                longest = getattr(row._meta.get_field(name), "max_length", None)
                changes[name] = new[:longest] if longest else new
        return changes
