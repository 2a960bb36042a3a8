"""Keeping passages current, in the write's transaction and in a fixed number of statements."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cms.core.sql import execute_many, fetch_all, insert_rows, on_postgresql
from cms.entries.models import DRAFT, LIVE, Entry
from cms.entries.reading.portions import in_portions
from cms.entries.writing.state import EntryState, load_states
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.search.models import BOTH, Passage
from cms.search.words import is_searched, text_of, words_in

# A `tsvector` holds at most 1 MB. Rows overlap by more words than a query has.
_WORDS_A_ROW, _OVERLAP = 5000, 200
Row = tuple[str, str, str, str]


def index_states(site: SiteSchema, states: Sequence[EntryState]) -> None:
    searched = {
        content_type: [field for field in content_type.fields if is_searched(field)]
        for content_type in {state.content_type for state in states}
    }
    stale: list[tuple[str, str]] = []
    added = []
    for state in states:
        (was_draft, draft), (was_live, live) = state.before_and_after(DRAFT), state.before_and_after(LIVE)
        fields = searched[state.content_type]
        if was_draft or was_live:
            fields = [
                field for field in fields if _held(field, was_draft, was_live) != _held(field, draft, live)
            ]
            stale += [
                (state.id, each.id) for each in fields if _held(each, was_draft, was_live) != (None, None)
            ]
        added.append((state.id, fields, draft, live))
    execute_many("DELETE FROM search_passage WHERE entry_id = %s AND field = %s", stale)
    _add(row for each in added for row in passage_rows(*each))


def index_fields_again(site: SiteSchema, content_type: Definition, field_ids: list[str]) -> None:
    entries = Entry.objects.filter(content_type_id=content_type.id)
    Passage.objects.filter(entry_id__in=entries.values("id"), field__in=field_ids).delete()
    fields = [each for each in content_type.fields if each.id in field_ids and is_searched(each)]
    for ids in in_portions(entries) if fields else ():
        _add(
            row
            for state in load_states(site, ids, (), lock=False)[0].values()
            for row in passage_rows(
                state.id, fields, state.before_and_after(DRAFT)[1], state.before_and_after(LIVE)[1]
            )
        )


def passage_rows(
    entry_id: str, fields: Iterable[Field], draft: Data | None, live: Data | None
) -> Iterator[Row]:
    """What the index holds for these fields of an entry. None stands for deleted, or not live."""
    for field in fields:
        in_draft, in_live = _held(field, draft, live)
        for view, value in (
            ((BOTH, in_draft),) if in_draft == in_live else ((DRAFT, in_draft), (LIVE, in_live))
        ):
            if value is not None:
                words = words_in(text_of(field, value))
                for at in range(0, len(words), _WORDS_A_ROW):
                    yield entry_id, view, field.id, " ".join(words[at : at + _WORDS_A_ROW + _OVERLAP])


def _held(field: Field, draft: Data | None, live: Data | None) -> tuple[Any, Any]:
    return draft.get(field.id) if draft else None, live.get(field.id) if live else None


def _add(rows: Iterable[Row]) -> None:
    columns = ("entry_id", "view", "field", "words")
    if on_postgresql() or not (rows := list(rows)):
        insert_rows(Passage, columns, rows)
        return
    # One statement for all: from a trigger, FTS5 would write a segment for each row.
    newest = fetch_all("SELECT coalesce(max(id), 0) FROM search_passage")[0]
    insert_rows(Passage, columns, rows)
    execute_many(
        "INSERT INTO search_words (rowid, words) SELECT id, words FROM search_passage WHERE id > %s", [newest]
    )
