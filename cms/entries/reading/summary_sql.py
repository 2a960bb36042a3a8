"""The one query behind a summary. It joins the index rows of each field that the summary names."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from django.db import connection, transaction

from cms.core.db.sql import on_postgresql
from cms.entries.readable import ReadableType
from cms.entries.reading.conditions import FieldInLocale
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.readable_sql import readable_condition
from cms.entries.reading.references import view_of_target
from cms.entries.reading.value_sql import Sql, compose_sql, in_slot, join_sql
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
    columns = [f"{each} AS c{index}" for index, each in enumerate([*keys, *aggregates])]
    grouped = compose_sql(
        f"""SELECT {", ".join(columns)} FROM ({{}}) {first} {{}} WHERE coalesce({first}.entry_id, '') <> ''
            {order} LIMIT {page.stop - page.start} OFFSET {page.start}""",
        entries,
        join_sql("", joins) if joins else Sql(""),
    )
    shown = [_as_written(each, plan.view, f"g.c{index}") for index, each in enumerate(fields[:groups])]
    shown += [Sql(f"g.c{index}") for index in range(groups, len(columns))]
    again = ", ".join(f"g.c{index} NULLS LAST" for index in range(groups))
    query = compose_sql(
        f"SELECT {{}} FROM ({{}}) g {again and f'ORDER BY {again}'}", join_sql(",", shown), grouped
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
    """A text's `value` is its key."""
    is_text = slot.field.kind.index == "text"
    # Spelled so that one index answers alone. SQLite does better to look each entry up by its key.
    part = f" AND s.text IS {'NOT ' * is_text}NULL" if on_postgresql() else ""
    return compose_sql(
        f"SELECT s.entry_id, s.{slot.field.kind.index} AS value FROM entries_value s WHERE {{}}{part}",
        in_slot(slot, view, "s"),
    )


def _as_written(source: SummaryField, view: str, key: str) -> Sql:
    """A group's value. Every row with its key has the same text, so any one tells it."""
    if source.field.kind.index != "text":
        return Sql(key)
    slots = [(slot, view_of_target(target, view)) for target, slot in source.targets] or [(source.slot, view)]
    texts = [
        compose_sql(
            f"(SELECT w.long_text FROM entries_value w WHERE {{}} AND w.text = {key} LIMIT 1)",
            in_slot(slot, seen_in, "w"),
        )
        for slot, seen_in in slots
    ]
    return compose_sql(f"coalesce({{}}, {key})", join_sql(",", texts))
