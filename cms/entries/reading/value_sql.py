"""Pieces of SQL, and the tests on a row of the filter index that lists and summaries are made of."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cms.core.db.sql import contains_in_any_case, on_postgresql, text_position
from cms.entries.reading.conditions import FieldCondition, FieldInLocale
from cms.entries.text_keys import INDEXED_CHARACTERS, MARK, fold_letters, index_key, key_start
from cms.entries.view_field import BOTH

OPERATORS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<=", "exact": "="}
# Conditions on one field in one locale, which one row must meet together.
Group = list[FieldCondition]


class Sql(NamedTuple):
    text: str
    values: Sequence[Any] = ()


def compose_sql(text: str, *parts: Sql) -> Sql:
    """Fills each `{}` with a part."""
    return Sql(
        text.format(*(part.text for part in parts)), [value for part in parts for value in part.values]
    )


def join_sql(word: str, parts: Iterable[Sql]) -> Sql:
    parts = list(parts)
    return compose_sql(f" {word} ".join(["{}"] * len(parts)) or "1 = 1", *parts)


def optimization_fence() -> str:
    """At the end of a subquery, it keeps the planner from merging that into the query around it."""
    return "OFFSET 0" if on_postgresql() else "LIMIT -1 OFFSET 0"


def in_slot(slot: FieldInLocale, view: str, row: str) -> Sql:
    """The row holds what a reader of this view gets for the field."""
    rows = _in_locales(slot, view, row)
    return compose_sql("{} AND {}", rows, is_shown(slot, view, row)) if slot.fallbacks else rows


def _in_locales(slot: FieldInLocale, view: str, row: str) -> Sql:
    return Sql(
        f"""{row}.field = %s AND {row}.locale IN ({", ".join(["%s"] * len(slot.locales))})
            AND {row}."view" IN (%s, '{BOTH}')""",
        [slot.field.id, *slot.locales, str(view)],
    )


def is_shown(slot: FieldInLocale, view: str, row: str) -> Sql:
    """`SiteSchema.locale_shown` in SQL: the row's locale is the one that the entry is shown in."""
    filled = "{0}.number IS NOT NULL"
    if slot.field.kind.index == "text":
        filled = "{0}.text IS NOT NULL" if slot.field.many else "{0}.text <> ''"
    places = Sql(" ".join(f"WHEN %s THEN {place}" for place in range(len(slot.locales))), slot.locales)
    return compose_sql(
        f"""({{}} AND {filled.format(row)} OR {row}.locale = (
            SELECT c.locale FROM entries_value c WHERE c.entry_id = {row}.entry_id AND {{}} AND c."position" = 0
            ORDER BY CASE WHEN {filled.format("c")} THEN 0 WHEN c.text = '' THEN 1 ELSE 2 END,
            CASE c.locale {{}} END
            LIMIT 1))""",
        Sql(f"{row}.locale = %s", [slot.locale]),
        _in_locales(slot, view, "c"),
        places,
    )


def has_no_value(slot: FieldInLocale, view: str, entry: str) -> Sql:
    """In any of the slot's locales."""
    return compose_sql(
        f"""(SELECT 1 FROM entries_value c WHERE c.entry_id = {entry} AND {{}}
            AND (c.number IS NULL AND c.text IS NULL) IS FALSE LIMIT 1) IS NULL""",
        _in_locales(slot, view, "c"),
    )


def entry_meets(group: Group, view: str, entry: str) -> Sql:
    """A scalar subquery, which no planner turns into a join."""
    # The rows of one value lie together in its index, so many probes there read few pages.
    by_index = [each.lookup for each in group] == ["exact"]
    tests = [in_slot(group[0].slot, view, "p"), *(_meets(each, "p", by_index=by_index) for each in group)]
    return compose_sql(
        f"(SELECT 1 FROM entries_value p WHERE p.entry_id = {entry} AND {{}} LIMIT 1) IS NOT NULL",
        join_sql("AND", tests),
    )


def by_index_alone(group: Group, view: str, row: str) -> Sql:
    """The row meets them, by the columns of an index. A whole text is fetched only where its key may match."""
    searches = [each for each in group if each.is_search]
    tests = [
        _may_contain(each, row) if each.is_search else _meets(each, row, by_index=True) for each in group
    ]
    return join_sql("AND", [*tests, entry_meets(searches, view, f"{row}.entry_id")] if searches else tests)


def _meets(condition: FieldCondition, row: str, *, by_index: bool) -> Sql:
    """With `by_index`, it is spelled so that the partial indexes apply, and otherwise so that they cannot."""
    number, text = f"{row}.number", f"{row}.text"
    if not by_index:
        # SQLite sees through `||` alone.
        number, text = f"({number} + 0)", f"coalesce({text} || '', NULL)"
    lookup, field = condition.lookup, condition.slot.field
    is_text = field.kind.index == "text"
    if lookup == "isnull":
        if condition.operand:
            return Sql(f"{text} IS NULL AND {number} IS NULL")
        return Sql(f"{text} IS NOT NULL" if is_text else f"{text} IS NULL AND {number} IS NOT NULL")
    if condition.is_search:
        return _contains(condition, row)
    if lookup == "within":
        spans = [Sql(f"{text} BETWEEN %s AND %s", each) for each in condition.operand]
        outer = min(each[0] for each in condition.operand), max(each[1] for each in condition.operand)
        return compose_sql("{} AND ({})", Sql(spans[0].text, outer), join_sql("OR", spans))
    items = condition.operand if lookup == "in" else [condition.operand]
    compared = f"IN ({', '.join(['%s'] * len(items))})" if lookup == "in" else f"{OPERATORS[lookup]} %s"
    keys = [index_key(field, each) for each in items]
    if not is_text:
        return Sql(f"{text} IS NULL AND {number} {compared}", keys)
    if lookup not in ("exact", "in") and len(whole := str(condition.compared)) >= INDEXED_CHARACTERS:
        # Long texts that start alike count as equal in a range.
        start = key_start(whole, by_letter=field.kind.sorts_by_letter)
        keys = [f"{start}{MARK}~" if lookup in ("gt", "lte") else start]
    return Sql(f"{text} {compared}", keys)


def _contains(condition: FieldCondition, row: str) -> Sql:
    whole = f"coalesce({row}.long_text, {row}.text)"
    holds, sought = f"{text_position(whole)} > 0", condition.operand
    if condition.lookup == "icontains":
        holds, sought = contains_in_any_case(whole, sought)
    return Sql(holds, [sought])


def _may_contain(condition: FieldCondition, row: str) -> Sql:
    """A test that the index answers alone, and that every match of `contains` or `icontains` passes."""
    # A longer key leaves out some of its text. PostgreSQL knows the number of bytes without counting.
    text, length = f"{row}.text", "octet_length" if on_postgresql() else "length"
    return Sql(
        f"{text} IS NOT NULL AND ({text_position(text)} > 0 OR {length}({text}) > {INDEXED_CHARACTERS})",
        [fold_letters(condition.operand)],
    )
