"""The querysets' predicate for what is readable, for the list planner and search, which write their own SQL."""

from django.core.exceptions import EmptyResultSet
from django.db.models.expressions import RawSQL

from cms.core.sized_cache import SizedCache
from cms.entries.models import LIVE, Entry
from cms.entries.querysets import entry_filter
from cms.entries.readable import ReadableType
from cms.entries.reading.conditions import FieldCondition, FieldInLocale
from cms.entries.reading.query_planner import EntryQueryPlan, entries_with_ids
from cms.entries.reading.value_sql import Sql

# Django takes longer to build such a test than the database takes to answer a page.
_compiled: SizedCache[Sql] = SizedCache(2 * 1024 * 1024)


def readable_condition(types: list[ReadableType], view: str, column: str) -> Sql | None:
    """Whether the entry in `column` may be read. It must be of these types and in the view. None if all may be."""
    if not any(each.hides_entries for each in types):
        return None
    # Under a condition on drafts, the test for the live view lists deleted entries, so it holds only for now.
    if any(each.limit and each.limit.draft_where and (each.live_only or view == LIVE) for each in types):
        return _compile(types, view, column)
    key = (view, column, *map(_what_decides, types))
    if (test := _compiled.get(key)) is None:
        test = _compile(types, view, column)
        _compiled.put(key, test, len(repr((key, test))))
    return test


def _what_decides(readable: ReadableType) -> tuple[int, str]:
    fields = map(readable.field_of, readable.limit.where if readable.limit else ())
    return readable.id, repr((readable.limit, [field and field.kind.index for field in fields]))


def _compile(types: list[ReadableType], view: str, column: str) -> Sql:
    entry = Entry.objects.filter(entry_filter(types, view, listed=True), id=RawSQL(column, ()))
    try:
        text, values = entry.values("id").query.sql_with_params()
    except EmptyResultSet:
        return Sql("1 = 0")
    return Sql(f"({text}) IS NOT NULL", values)


def restrict_query_plan(selection: EntryQueryPlan, readable: ReadableType) -> None:
    limit, test = readable.limit, readable_condition([readable], selection.view, "e.id")
    if limit is None or test is None:
        return
    selection.tests.append(test)
    # The test decides. What follows only lets the planner start from an index.
    if limit.entries:
        selection.sets.append(entries_with_ids(limit.entries))
    for clause in limit.where:
        field = readable.field_of(clause)
        # The planner compares a range of texts by their starts alone.
        if field and (clause.lookup in ("exact", "in", "isnull") or field.kind.index == "number"):
            selection.conditions.append(
                FieldCondition(FieldInLocale(field, clause.locale), clause.lookup, clause.operand)
            )
