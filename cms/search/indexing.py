"""The search index: a `FieldWords` row for each field and locale that holds any words."""

from collections.abc import Collection, Iterator, Sequence

from django.db import DatabaseError, transaction
from django.db.models import QuerySet

from cms.core.db.sql import delete_rows, execute_many, insert_rows, on_postgresql
from cms.entries.derived.base import DerivedTable, EntryData, Row
from cms.entries.derived.registry import load_entry_data
from cms.entries.models import Entry
from cms.entries.reading.chunks import in_chunks
from cms.schema.site_schema import SiteSchema
from cms.search.models import FieldWords
from cms.search.word_rows import COLUMNS, new_rows, stale_keys
from cms.search.words import language_of


class SearchIndex(DerivedTable):
    """PostgreSQL indexes the rows' words by itself. On SQLite, Remit fills an FTS5 table with them."""

    name = "search index"
    model = FieldWords
    columns = COLUMNS

    def update(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        delete_rows(FieldWords, ("entry_id", "field", "locale"), stale_keys(entries))
        if on_postgresql():
            insert_rows(FieldWords, self.columns, self.rows(site, entries))
        elif rows := list(self.rows(site, entries)):
            # One statement for all: from a trigger, FTS5 would write a segment for each row.
            insert_rows(FieldWords, self.columns, rows)
            execute_many(
                """INSERT INTO search_words (rowid, words) SELECT id, words FROM search_fieldwords
                    WHERE id > (SELECT max(id) FROM search_fieldwords) - %s""",
                [[len(rows)]],
            )

    def rows(self, site: SiteSchema, entries: Sequence[EntryData]) -> Iterator[Row]:
        return new_rows(entries, site.default_locale)

    def follow_locale_chains(self, before: SiteSchema, site: SiteSchema) -> None:
        """Fields that are not localized are stemmed in the default's language."""
        if language_of(before.default_locale) != language_of(site.default_locale):
            for entry_ids in in_chunks(Entry.objects.filter(site=site.id)):
                FieldWords.objects.filter(entry_id__in=entry_ids).delete()
                self.update(site, load_entry_data(site, entry_ids))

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
        # First, since FTS5 refuses to delete a row whose words it lacks.
        if not on_postgresql():
            _fts5_command("rebuild")
        super().repair_storage()


def _fts5_command(command: str) -> None:
    execute_many("INSERT INTO search_words (search_words) VALUES (%s)", [[command]])


def _fts5_is_intact() -> bool:
    try:
        with transaction.atomic():
            # A rank of 1 has it compared with the rows too.
            execute_many(
                "INSERT INTO search_words (search_words, rank) VALUES ('integrity-check', %s)", [[1]]
            )
    except DatabaseError as error:
        if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
            raise
        return False
    return True
