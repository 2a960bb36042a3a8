"""The one query behind a summary. It joins the index rows of each field that the summary names."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from django.db import connection, transaction

from cms.core.sql import on_postgresql
from cms.entries.models import INDEXED_CHARACTERS
from cms.entries.readable import ReadableType
from cms.entries.reading.conditions import FieldInLocale
from cms.entries.reading.query_planner import EntryQueryPlan, Sql, compose_sql, join_sql
from cms.entries.reading.readable_sql import readable_condition
from cms.entries.reading.references import view_of_target
from cms.schema.field import Field


@dataclass(frozen=True)
class SummaryField:
    slot: FieldInLocale
    # If it steps through the reference in `slot`: each type that it reaches, with the field there.
    targets: Sequence[tuple[ReadableType, FieldInLocale]] = ()

    @property
    def field(self) -> Field:
        return self.targets[0][1].field if self.targets else self.slot.field

    @property
    def many(self) -> bool:
        return self.slot.field.many or any(slot.field.many for _, slot in self.targets)


def fetch_groups(
    plan: EntryQueryPlan, fields: Sequence[SummaryField], groups: int, aggregates: Sequence[str], page: slice
) -> list[tuple[object, ...]]:
    """The first `groups` fields group. An aggregate names the field at index N as `fN.value`."""
    keys = [f"f{index}.value" for index in range(groups)]
    sources = {f"f{index}": _values(each, plan.view) for index, each in enumerate(fields)}
    first = _field_with_every_match(plan, fields) or "d"
    entries = sources.pop(first, None) or plan.matches()
    joins = [
        compose_sql(f"{_join()} ({{}}) {name} ON {name}.entry_id = {first}.entry_id", values)
        for name, values in sources.items()
    ]
    order = (
        f"GROUP BY {', '.join(keys)} ORDER BY {', '.join(f'{key} NULLS LAST' for key in keys)}"
        if keys
        else ""
    )
    query = compose_sql(
        f"""SELECT {", ".join([*keys, *aggregates])} FROM ({{}}) {first} {{}} WHERE coalesce({first}.entry_id, '') <> ''
            {order} LIMIT {page.stop - page.start} OFFSET {page.start}""",
        entries,
        join_sql("", joins) if joins else Sql(""),
    )
    # Not as a prepared statement, whose one plan would serve fields of every size.
    with transaction.atomic() if on_postgresql() else nullcontext(), connection.cursor() as cursor:
        if on_postgresql():
            # With the usual 4 MB, the joins of 100,000 entries go through files. Compiling doubles the time.
            cursor.execute("SELECT set_config('work_mem', '32MB', true), set_config('jit', 'off', true)")
        cursor.execute(*query)
        return list(cursor.fetchall())


def _field_with_every_match(plan: EntryQueryPlan, fields: Sequence[SummaryField]) -> str | None:
    """A number has one index row for each entry, even when it is empty. With no filter, that saves a join."""
    if not on_postgresql() or plan.conditions or plan.tests or plan.sets:
        return None
    for index, each in enumerate(fields):
        if each.field.kind.index == "number" and not (each.many or each.targets):
            return f"f{index}"
    return None


def _join() -> str:
    """PostgreSQL cannot run a full join as a nested loop, which takes minutes when its statistics are old."""
    return "FULL JOIN" if on_postgresql() else "LEFT JOIN"


def _values(source: SummaryField, view: str) -> Sql:
    """`entry_id` and `value`, with each of an entry's values once."""
    values = _own_values(source.slot, view)
    if source.targets:
        reached = [
            _readable_values(target, slot, view_of_target(target, view)) for target, slot in source.targets
        ]
        values = compose_sql(
            f"SELECT r.entry_id, t.value FROM ({{}}) r {_join()} ({{}}) t ON t.entry_id = r.value",
            values,
            join_sql("UNION ALL", reached),
        )
    return compose_sql("SELECT DISTINCT entry_id, value FROM ({}) items", values) if source.many else values


def _readable_values(target: ReadableType, slot: FieldInLocale, view: str) -> Sql:
    values, test = _own_values(slot, view), readable_condition([target], view, "s.entry_id")
    return compose_sql("{} AND {}", values, test) if test else values


def _own_values(slot: FieldInLocale, view: str) -> Sql:
    is_text = slot.field.kind.index == "text"
    value = "coalesce(s.long_text, s.text)" if is_text else "s.number"
    rows = 'FROM entries_value s WHERE s.field = %s AND s."view" = %s AND s.locale = %s'
    if on_postgresql():
        # Spelled so that one index answers alone. SQLite does better to look each entry up by its key.
        rows += " AND s.text IS NOT NULL" if is_text else " AND s.text IS NULL"
        if is_text and not slot.field.many:
            value = f"""CASE WHEN octet_length(s.text) < {INDEXED_CHARACTERS} THEN s.text ELSE (
                SELECT coalesce(w.long_text, w.text) FROM entries_value w WHERE w.entry_id = s.entry_id
                AND w."view" = s."view" AND w.field = s.field AND w.locale = s.locale) END"""
    return Sql(f"SELECT s.entry_id, {value} AS value {rows}", [slot.field.id, str(view), slot.locale])
