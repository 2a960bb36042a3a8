"""Walking the index of a list's order, and testing each entry on the way. `query_planner.py` decides how far."""

from collections.abc import Sequence
from typing import NamedTuple

from cms.core.db.sql import fetch_all, on_postgresql
from cms.entries.models import LIVE
from cms.entries.reading.conditions import FieldCondition, FieldInLocale
from cms.entries.reading.entry_selection import EntrySelection, MatchedEntry, Position
from cms.entries.reading.value_sql import (
    Group,
    Sql,
    by_index_alone,
    compose_sql,
    entry_meets,
    has_no_value,
    is_shown,
    join_sql,
    optimization_fence,
)
from cms.entries.view_field import BOTH

# For a time that an entry may lack: the tests that it has one, and that it has none. Each has an index.
_PUBLISHING_TIMES = {
    "published_at": ("e.live_id IS NOT NULL", "e.live_id IS NULL"),
    # The second is spelled so that only the index of what is not live can serve it.
    "first_published_at": (
        "e.first_published_at IS NOT NULL",
        "e.live_id IS NULL AND coalesce(e.first_published_at, NULL) IS NULL",
    ),
}


class _Stretch(NamedTuple):
    """Rows of `entry_id` and `value` in the list's order, and a test on each, as `s`."""

    rows: Sql
    test: Sql


class IndexWalk:
    def __init__(self, plan: EntrySelection) -> None:
        self.plan, self.slot, groups = plan, _walked_slot(plan), plan.groups()
        # The index answers these itself.
        self.own = groups.pop(self.slot.locales + self.slot.key, []) if self.slot else []
        self.tested = list(groups.values())
        # If it is known, the first and the last id that a match may have. The index then passes over the others.
        self.ids_between: tuple[str, str] | None = None

    def take(
        self, position: Position | None, count: int, steps: int
    ) -> tuple[list[MatchedEntry], Position | None]:
        """The matches among so many entries, and the position to go on from, unless the order has ended."""
        if not (stretches := self._stretches(position)):
            return [], None
        # A query that only filters one subquery keeps its order. To say so would make SQLite sort all of it.
        template = (
            f"""SELECT s.entry_id, s.value, s.step / {steps} AS cut FROM (
                SELECT w.*, row_number() OVER () AS step FROM ({{}} LIMIT {steps}) w) s
                WHERE s.step = {steps} OR {{}} LIMIT {count}"""
            if self.tested
            else f"""SELECT s.entry_id, s.value, 0 AS cut FROM ({{}} {optimization_fence()}) s
                WHERE {{}} LIMIT {count}"""
        )
        query, *absent = (compose_sql(template, *each) for each in stretches)
        if absent:
            # The second is begun only if the first ends and leaves room.
            both = f"""WITH present AS MATERIALIZED ({{}})
                SELECT entry_id, value, cut, 0 AS absent FROM present UNION ALL
                SELECT entry_id, NULL, cut, 1 FROM (SELECT * FROM ({{}}) walk LIMIT (
                    SELECT CASE max(cut) WHEN 1 THEN 0 ELSE {count} - count(*) END FROM present)) room
                ORDER BY absent, {self.plan.by("value", "entry_id")}, cut"""
            query = compose_sql(both, query, *absent)
        rows = fetch_all(*query)
        found = [MatchedEntry(*row[:2]) for row in rows]
        if rows and rows[-1][2]:
            # The row at which it was cut is untested.
            return found[:-1], self._just_before(found[-1])
        return found, self.plan.position_of(found[-1]) if len(found) == count else None

    def _just_before(self, row: MatchedEntry) -> Position:
        """A position between this entry and the one before it."""
        start, last = row.entry[:-1], row.entry[-1]
        entry = f"{start}{last}0" if self.plan.descending else f"{start}{chr(ord(last) - 1)}~"
        return self.plan.position_of(row._replace(entry=entry))

    def _stretches(self, position: Position | None) -> list[_Stretch]:
        """Entries with a value, then those without."""
        order = self.plan.order
        if order is None:
            return [
                self._of_values(self.slot, None, position) if self.slot else self._of_entries(None, position)
            ]
        is_among_absent = bool(position and position[1] is None)
        if self.slot:
            wants_absent = {bool(each.lookup == "isnull" and each.operand) for each in self.own}
            column = f"v.{self.slot.field.kind.index}"
            present = None if True in wants_absent else self._of_values(self.slot, column, position)
            absent = (
                None if False in wants_absent else self._of_no_value(self.slot, position, is_among_absent)
            )
        elif order in _PUBLISHING_TIMES and self.plan.view != LIVE:
            has, lacks = map(Sql, _PUBLISHING_TIMES[str(order)])
            present = self._of_entries(f"e.{order}", position, has)
            absent = self._of_entries(None, position if is_among_absent else None, lacks)
        else:
            present, absent = self._of_entries(f"e.{order}", position), None
        return [each for each in (None if is_among_absent else present, absent) if each]

    def _of_entries(self, column: str | None, position: Position | None, *tests: Sql) -> _Stretch:
        rows = compose_sql(
            f"""SELECT e.id AS entry_id, {column or "NULL"} AS value FROM entries_entry e
                WHERE {{}} ORDER BY {self.plan.by(*filter(None, (column, "e.id")))}""",
            join_sql("AND", [self.plan.entry_tests(), *tests, self._ahead("e.id", position, column)]),
        )
        return _Stretch(
            rows, join_sql("AND", [entry_meets(each, self.plan.view, "s.entry_id") for each in self.tested])
        )

    def _of_values(self, slot: FieldInLocale, column: str | None, position: Position | None) -> _Stretch:
        wanted = [FieldCondition(slot, "isnull", False), *self.own] if column else self.own
        rows = self._in_order(slot, slot.locales, wanted, self._ahead("v.entry_id", position, column), column)
        shown = [is_shown(slot, self.plan.view, "s")] if slot.fallbacks else []
        return _Stretch(rows, join_sql("AND", [*shown, self.plan.passes("s.entry_id", self.tested)]))

    def _of_no_value(self, slot: FieldInLocale, position: Position | None, is_among_absent: bool) -> _Stretch:
        ahead = self._ahead("v.entry_id", position if is_among_absent else None, None)
        # The last locale, as a rule the default, lacks the fewest values.
        # Naming the column, although it is always null, lets PostgreSQL use the index's order.
        rows = self._in_order(
            slot, slot.locales[-1:], [FieldCondition(slot, "isnull", True)], ahead, "v.number"
        )
        in_none = [has_no_value(slot, self.plan.view, "s.entry_id")] if slot.fallbacks else []
        return _Stretch(rows, join_sql("AND", [*in_none, self.plan.passes("s.entry_id", self.tested)]))

    def _in_order(
        self, slot: FieldInLocale, locales: Sequence[str], wanted: Group, ahead: Sql, column: str | None
    ) -> Sql:
        """Each view and locale has its own part of the index, and the database merges them as it reads."""
        tests = join_sql("AND", [by_index_alone(wanted, self.plan.view, "v"), ahead])
        columns = f"v.entry_id AS entry_id, {column or 'NULL'} AS value"
        if slot.fallbacks:
            columns += f", v.locale AS locale, v.{slot.field.kind.index} AS {slot.field.kind.index}"
        parts = [
            compose_sql(
                f"SELECT {columns} FROM entries_value v WHERE {{}} AND {{}}",
                Sql('v.field = %s AND v."view" = %s AND v.locale = %s', [slot.field.id, view, locale]),
                tests,
            )
            for locale in locales
            for view in (str(self.plan.view), BOTH)
        ]
        order = self.plan.by("value", "entry_id") if column else self.plan.by("entry_id")
        if on_postgresql():
            # PostgreSQL merges only what is ordered already.
            parts = [compose_sql(f"({{}} ORDER BY {order})", each) for each in parts]
        return compose_sql(f"{{}} ORDER BY {order}", join_sql("UNION ALL", parts))

    def _ahead(self, entry: str, position: Position | None, column: str | None) -> Sql:
        past = self.plan.past(entry, position, column)
        if self.ids_between is None:
            return past
        # Without the sign SQLite would fetch that range of ids and sort it.
        sign = "+" if column and not on_postgresql() else ""
        between = Sql(f"{sign}{entry} BETWEEN %s AND %s", self.ids_between)
        # Of two bounds on one side, SQLite seeks to only one, which may be the looser.
        first, last = self.ids_between
        is_before = (
            position and not column and (position[0] > last if self.plan.descending else position[0] < first)
        )
        return between if is_before else join_sql("AND", [past, between])


def _walked_slot(plan: EntrySelection) -> FieldInLocale | None:
    """The index rows of one value are in order of id, so they serve the order of creation too."""
    if plan.order is not None:
        return plan.order if isinstance(plan.order, FieldInLocale) else None
    single = (each.slot for each in plan.conditions if each.lookup == "exact" and not each.slot.field.many)
    return next(single, None)
