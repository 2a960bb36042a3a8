"""The search index: a `Passage` row with the words of each field that holds any."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import QuerySet

from cms.core.sql import delete_rows, execute_many, fetch_all, insert_rows, on_postgresql
from cms.entries.derived.base import DerivedTable, EntryData, Row
from cms.entries.models import DRAFT, LIVE, Entry
from cms.schema.definition import Data
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.search.models import BOTH, Passage
from cms.search.words import is_searched, split_words, text_of

# A `tsvector` holds at most 1 MB. Rows overlap by more words than a query has.
_WORDS_A_ROW, _OVERLAP = 5000, 200


class SearchIndex(DerivedTable):
    """PostgreSQL indexes the passages' words by itself. On SQLite, Remit fills an FTS5 table with them."""

    name = "search index"
    model = Passage
    columns = ("entry_id", "view", "field", "words")

    def update(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        stale = [
            (entry.id, field.id)
            for entry, field in _changed([each for each in entries if each.was_draft or each.was_live])
            if _values(field, entry.was_draft, entry.was_live) != (None, None)
        ]
        delete_rows(Passage, ("entry_id", "field"), stale)
        if on_postgresql():
            insert_rows(Passage, self.columns, self.rows(site, entries))
        elif rows := list(self.rows(site, entries)):
            # One statement for all: from a trigger, FTS5 would write a segment for each row.
            newest = fetch_all("SELECT coalesce(max(id), 0) FROM search_passage")
            insert_rows(Passage, self.columns, rows)
            execute_many(
                "INSERT INTO search_words (rowid, words) SELECT id, words FROM search_passage WHERE id > %s",
                newest,
            )

    def rows(self, site: SiteSchema, entries: Sequence[EntryData]) -> Iterator[Row]:
        for entry, field in _changed(entries):
            draft, live = _values(field, entry.draft, entry.live)
            for view, value in ((BOTH, draft),) if draft == live else ((DRAFT, draft), (LIVE, live)):
                if value is not None:
                    words = split_words(text_of(field, value))
                    for at in range(0, len(words), _WORDS_A_ROW):
                        yield entry.id, view, field.id, " ".join(words[at : at + _WORDS_A_ROW + _OVERLAP])

    def erase(self, entries: QuerySet[Entry], field_ids: Collection[str] | None = None) -> None:
        deleted, _ = self.stored_rows(entries, field_ids).delete()
        if deleted and field_ids is None and not on_postgresql():
            # FTS5 only marks words as deleted, and keeps them until it merges its segments.
            _fts5_command("optimize")

    def verify_storage(self) -> Iterator[str]:
        yield from super().verify_storage()
        if not on_postgresql() and not _fts5_is_intact():
            yield "The full-text index does not match the search index."

    def repair_storage(self) -> None:
        # First, since FTS5 refuses to delete a passage whose words it lacks.
        if not on_postgresql():
            _fts5_command("rebuild")
        super().repair_storage()


def _changed(entries: Sequence[EntryData]) -> Iterator[tuple[EntryData, Field]]:
    """Each searched field whose draft or live value changed."""
    searched = {
        content_type: [field for field in content_type.fields if is_searched(field)]
        for content_type in {entry.content_type for entry in entries}
    }
    for entry in entries:
        _, content_type, draft, live, was_draft, was_live = entry
        is_new = not (was_draft or was_live)
        for field in searched[content_type]:
            if is_new or _values(field, was_draft, was_live) != _values(field, draft, live):
                yield entry, field


def _values(field: Field, draft: Data | None, live: Data | None) -> tuple[Any, Any]:
    return draft.get(field.id) if draft else None, live.get(field.id) if live else None


def _fts5_command(command: str) -> None:
    execute_many("INSERT INTO search_words (search_words) VALUES (%s)", [[command]])


def _fts5_is_intact() -> bool:
    try:
        with transaction.atomic():
            # A rank of 1 has it compared with the passages too.
            execute_many(
                "INSERT INTO search_words (search_words, rank) VALUES ('integrity-check', %s)", [[1]]
            )
    except DatabaseError as error:
        if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
            raise
        return False
    return True
