"""Finding a page of a type's entries by index.

The plan is chosen here, since all fields share the `Value` table and a database's statistics say little about one.
If some filter matches few entries, those are fetched and sorted. Otherwise the order's own index is walked, and
each entry is tested, until the page is full. Neither grows with the number of entries. Where the matches all lie far
along the order, the two ways take turns with growing allowances, so the work is in proportion to the cheaper.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cms.core.db.sql import fetch_all, in_clause, on_postgresql
from cms.entries.models import DraftOrLive
from cms.entries.reading.conditions import FieldCondition, FieldInLocale
from cms.entries.reading.value_sql import (
    Sql,
    compose_sql,
    condition_sql,
    has_no_value,
    in_slot,
    is_shown,
    join_sql,
    may_contain,
)
from cms.entries.view_field import BOTH

_FEW = 500
_STEPS_WORTH_WALKING = 1000
_STEPS_FOR_A_MATCH = 30
# Each turn allows this many times as much as the last.
_GROWTH = 4
# So many rows of a filter's index are read in the time that a walk takes to test one entry.
_ROWS_FOR_A_STEP = 8
Group = list[FieldCondition]


class IndexWalk(NamedTuple):
    """Rows of `entry_id` and `value` in the list's order, and a test on each, as `s`."""

    rows: Sql
    test: Sql


class MatchedEntry(NamedTuple):
    entry: str
    # What it is sorted by, if that is not its id.
    value: Any


class Candidates(NamedTuple):
    """Every entry that meets one group of conditions."""

    group: Group
    entries: Sql
    number: int
    first_id: str
    last_id: str


@dataclass
class EntryQueryPlan:
    type_id: int
    view: str
    # A field, a time column of the entry, an expression of `d.entry_id`, or None for the order of creation.
    order: FieldInLocale | str | Sql | None = None
    descending: bool = False
    conditions: list[FieldCondition] = field(default_factory=list)
    # Tests on the entry's own row, `e`.
    tests: list[Sql] = field(default_factory=list)
    # Queries for the column `entry_id`. An entry must be in each.
    sets: list[Sql] = field(default_factory=list)

    def take(self, position: Sequence[Any] | None, count: int) -> list[MatchedEntry]:
        if self.sets:
            return self._sort_matches(self.sets[0], None, position, count)
        if isinstance(self.order, Sql):
            return self._sort_matches(self.matches(), None, position, count)
        walked, by_slot = self._walked_slot(), self._groups()
        own = by_slot.pop(walked.locales + walked.key, []) if walked and not walked.field.many else []
        groups = list(by_slot.values())
        steps = max(_STEPS_WORTH_WALKING, count * _STEPS_FOR_A_MATCH)
        few, page = self._fewest(groups, _FEW), dict[str, MatchedEntry]()
        while True:
            # To sort a match costs less than to test an entry.
            if few and few.number <= max(_FEW, steps * 2):
                found, position = self._sort_matches(few.entries, few.group, position, count), None
            else:
                walks = self._walks(walked, own, groups, position, few)
                found, position = self._walk(walks, count - len(page), steps if groups else None)
            # An entry that is written meanwhile may be found twice.
            page |= {row.entry: row for row in found}
            if position is None or len(page) >= count:
                return list(page.values())[:count]
            steps *= _GROWTH
            # At the rate so far, the next turn will not fill the page.
            if not few and len(found) * _GROWTH < count - len(page):
                limit = steps * _ROWS_FOR_A_STEP
                few = self._fewest(groups, limit) or self._scan(groups, limit)

    def position_of(self, row: MatchedEntry) -> list[Any]:
        return [row.entry, str(row.value) if isinstance(self.order, str) else row.value]

    def count(self, most: int | None) -> int:
        # The order keeps a count that stops early on the type's index.
        order = "ORDER BY e.id" if most and not (self.sets or self.conditions) else ""
        limit = f"LIMIT {most}" if most else ""
        query = compose_sql(f"SELECT count(*) FROM ({{}} {order} {limit}) found", self.matches())
        return int(fetch_all(*query)[0][0])

    def matches(self) -> Sql:
        """A query for the `entry_id` of every match, in no order."""
        # One value, as a rule, has the fewest matches, and a text search costs the most.
        groups = sorted(self._groups().values(), key=lambda each: (each[0].lookup != "exact", _is_scan(each)))
        start = self.sets[0] if self.sets else self._matching(groups.pop(0)) if groups else None
        if start is None:
            return compose_sql("SELECT e.id AS entry_id FROM entries_entry e WHERE {}", self._entry_tests())
        passes = self._passes("d.entry_id", groups, unsure=bool(self.sets))
        return compose_sql("SELECT d.entry_id FROM ({}) d WHERE {}", start, passes)

    def meets(self, condition: FieldCondition) -> Sql:
        """The condition as a test on `e`, which can be negated."""
        return compose_sql("({})", self._probe("e.id", [condition]))

    def referring_to(self, reference: FieldInLocale, targets: Sequence["EntryQueryPlan"]) -> Sql:
        """A set: the entries whose reference holds a match of one of these."""
        # An array is worked out once, whatever PostgreSQL guesses of its length.
        held = "= ANY(ARRAY({}))" if on_postgresql() else "IN ({})"
        return compose_sql(
            f"SELECT DISTINCT r.entry_id FROM entries_value r WHERE {{}} AND r.text IS NOT NULL AND r.text {held}",
            self._in_slot(reference, "r"),
            join_sql("UNION ALL", [each.matches() for each in targets]),
        )

    def text_referred_to(
        self, reference: FieldInLocale, targets: Sequence[tuple["EntryQueryPlan", FieldInLocale]]
    ) -> Sql:
        """An order: a field of the entry that the reference holds, if that entry is a match of its plan."""
        texts = [
            compose_sql(
                """(SELECT t.text FROM entries_value t WHERE t.entry_id = r.text AND {} AND {})""",
                plan._in_slot(slot, "t"),
                plan._passes("t.entry_id", []),
            )
            for plan, slot in targets
        ]
        return compose_sql(
            "(SELECT coalesce({}, NULL) FROM entries_value r WHERE r.entry_id = d.entry_id AND {})",
            join_sql(",", texts or [Sql("CAST(NULL AS text)")]),
            self._in_slot(reference, "r"),
        )

    def _groups(self) -> dict[Any, Group]:
        """Conditions that one row must meet together. In a list, each may be met by another item."""
        groups: dict[Any, Group] = {}
        for index, each in enumerate(self.conditions):
            groups.setdefault(
                index if each.slot.field.many else each.slot.locales + each.slot.key, []
            ).append(each)
        return groups

    def _walked_slot(self) -> FieldInLocale | None:
        """The index rows of one value are in order of id, so they serve the order of creation too."""
        if self.order is not None:
            return self.order if isinstance(self.order, FieldInLocale) else None
        return next(
            (each.slot for each in self.conditions if each.lookup == "exact" and not each.slot.field.many),
            None,
        )

    def _fewest(self, groups: list[Group], limit: int) -> Candidates | None:
        """Of the groups that an index finds, the one with the fewest matches, if they are under the limit."""
        if not (groups := [each for each in groups if not _is_scan(each)]):
            return None
        counts = [
            compose_sql(
                f"SELECT count(*), {index}, min(entry_id), max(entry_id) FROM ({{}} LIMIT {limit}) few",
                self._matching(each),
            )
            for index, each in enumerate(groups)
        ]
        number, index, first, last = min(fetch_all(*join_sql("UNION ALL", counts)))
        best = groups[index]
        return Candidates(best, self._matching(best), number, first, last) if number < limit else None

    def _scan(self, groups: list[Group], limit: int) -> Candidates | None:
        """To count the matches of a text search is to read the whole field, so their ids are kept."""
        if not (group := next(filter(_is_scan, groups), None)):
            return None
        ids = [each for (each,) in fetch_all(*compose_sql(f"{{}} LIMIT {limit}", self._matching(group)))]
        if len(ids) == limit:
            return None
        return Candidates(group, entries_with_ids(ids), len(ids), min(ids, default=""), max(ids, default=""))

    def _matching(self, group: Group) -> Sql:
        """It reads only an index's own columns. The whole text is fetched for the rows that may contain a text."""
        slot, searches = group[0].slot, [each for each in group if "contains" in each.lookup]
        tests = [
            may_contain(each, "m") if each in searches else condition_sql(each, "m", by_index=True)
            for each in group
        ]
        if searches:
            tests.append(self._probe("m.entry_id", searches))
        return compose_sql(
            f"SELECT {'DISTINCT ' if slot.field.many else ''}m.entry_id FROM entries_value m WHERE {{}}",
            join_sql("AND", [self._in_slot(slot, "m"), *tests]),
        )

    def _sort_matches(
        self, matches: Sql, met: Group | None, position: Sequence[Any] | None, count: int
    ) -> list[MatchedEntry]:
        """`met` are the conditions that `matches` has tested already."""
        if isinstance(self.order, FieldInLocale):
            column = self.order.field.kind.index
            value = compose_sql(
                f"(SELECT s.{column} FROM entries_value s WHERE s.entry_id = d.entry_id AND {{}})",
                self._in_slot(self.order, "s"),
            )
        elif isinstance(self.order, Sql):
            value = self.order
        else:
            value = Sql(
                f"(SELECT e.{self.order} FROM entries_entry e WHERE e.id = d.entry_id)"
                if self.order
                else "NULL"
            )
        others = [group for group in self._groups().values() if group != met]
        passes = self._passes("d.entry_id", others, unsure=bool(self.sets))
        # The offset keeps the planner from working out the value again for each mention of it.
        rows = compose_sql(
            f"SELECT d.entry_id AS entry, {{}} AS value FROM ({{}}) d WHERE {{}} {_optimization_fence()}",
            value,
            matches,
            passes,
        )
        if self.order is None:
            after, order = self._past("entry", position), self._by("entry")
        else:
            after, order = (
                self._past("entry", position, "value"),
                f"value IS NULL, {self._by('value', 'entry')}",
            )
            if position:
                after = (
                    compose_sql("value IS NULL AND {}", self._past("entry", position))
                    if position[1] is None
                    else compose_sql("(value IS NULL OR {})", after)
                )
        query = f"SELECT entry, value FROM ({{}}) found WHERE {{}} ORDER BY {order} LIMIT {count}"
        return [MatchedEntry(*row) for row in fetch_all(*compose_sql(query, rows, after))]

    def _walk(
        self, walks: list[IndexWalk], count: int, steps: int | None
    ) -> tuple[list[MatchedEntry], list[Any] | None]:
        """The matches in so many rows of each, and the position to go on from, unless they have ended.

        A second walk is begun only if the first ends and leaves room.
        """
        if not walks:
            return [], None
        # A query that only filters one subquery keeps its order. To say so would make SQLite sort all of it.
        template = (
            f"""SELECT s.entry_id, s.value, s.step / {steps} AS cut FROM (
                SELECT w.*, row_number() OVER () AS step FROM ({{}} LIMIT {steps}) w) s
                WHERE s.step = {steps} OR {{}} LIMIT {count}"""
            if steps
            else f"SELECT s.entry_id, s.value, 0 AS cut FROM ({{}} {_optimization_fence()}) s WHERE {{}} LIMIT {count}"
        )
        query, *rest = (compose_sql(template, *each) for each in walks)
        if rest:
            both = f"""WITH present AS MATERIALIZED ({{}})
                SELECT entry_id, value, cut, 0 AS absent FROM present UNION ALL
                SELECT entry_id, NULL, cut, 1 FROM (SELECT * FROM ({{}}) walk LIMIT (
                    SELECT CASE max(cut) WHEN 1 THEN 0 ELSE {count} - count(*) END FROM present)) room
                ORDER BY absent, {self._by("value", "entry_id")}, cut"""
            query = compose_sql(both, query, *rest)
        rows = fetch_all(*query)
        found = [MatchedEntry(*row[:2]) for row in rows]
        if rows and rows[-1][2]:
            # The row at which it was cut is untested.
            return found[:-1], self._just_before(found[-1])
        return found, self.position_of(found[-1]) if len(found) == count else None

    def _just_before(self, row: MatchedEntry) -> list[Any]:
        """A position between this entry and the one before it."""
        entry = f"{row.entry}0" if self.descending else f"{row.entry[:-1]}{chr(ord(row.entry[-1]) - 1)}~"
        return self.position_of(row._replace(entry=entry))

    def _walks(
        self,
        walked: FieldInLocale | None,
        own: Group,
        groups: list[Group],
        position: Sequence[Any] | None,
        few: Candidates | None,
    ) -> list[IndexWalk]:
        if isinstance(self.order, FieldInLocale):
            return self._walk_values(self.order, own, groups, position, self._among(few, "v.entry_id"))
        if walked:
            return [self._walk_equals(walked, own, groups, position, self._among(few, "v.entry_id"))]
        return [self._walk_entries(groups, position, self._among(few, "e.id"))]

    def _among(self, few: Candidates | None, entry: str) -> Sql:
        """Matches that lie far along an order are often of one age. The index then passes over all others."""
        if few is None:
            return Sql("1 = 1")
        # Or SQLite would fetch that range of ids and sort it.
        return Sql(f"{'+' * bool(self.order and not on_postgresql())}{entry} BETWEEN %s AND %s", few[3:])

    def _walk_values(
        self, slot: FieldInLocale, own: Group, others: list[Group], position: Sequence[Any] | None, among: Sql
    ) -> list[IndexWalk]:
        """Entries with a value, then those without."""
        column, passes = f"v.{slot.field.kind.index}", self._passes("s.entry_id", others)
        is_among_absent = bool(position and position[1] is None)
        wants_absent = {bool(each.lookup == "isnull" and each.operand) for each in own}
        walks = []
        if True not in wants_absent and not is_among_absent:
            wanted = [FieldCondition(slot, "isnull", False), *own]
            after = join_sql("AND", [self._past("v.entry_id", position, column), among])
            rows = self._in_order(slot, slot.locales, wanted, after, column)
            walks.append(IndexWalk(rows, self._if_shown(slot, passes)))
        if False not in wants_absent:
            after = join_sql("AND", [self._past("v.entry_id", position if is_among_absent else None), among])
            # The last locale, as a rule the default, lacks the fewest values.
            # Naming the column, although it is always null, lets PostgreSQL use the index's order.
            absent = [FieldCondition(slot, "isnull", True)]
            rows = self._in_order(slot, slot.locales[-1:], absent, after, "v.number")
            tests = [has_no_value(slot, self.view, "s.entry_id")] if slot.fallbacks else []
            walks.append(IndexWalk(rows, join_sql("AND", [*tests, passes])))
        return walks

    def _walk_equals(
        self, slot: FieldInLocale, own: Group, others: list[Group], position: Sequence[Any] | None, among: Sql
    ) -> IndexWalk:
        after = join_sql("AND", [self._past("v.entry_id", position), among])
        rows = self._in_order(slot, slot.locales, own, after, None)
        return IndexWalk(rows, self._if_shown(slot, self._passes("s.entry_id", others)))

    def _in_order(
        self, slot: FieldInLocale, locales: Sequence[str], wanted: Group, after: Sql, column: str | None
    ) -> Sql:
        """Each view and locale has its own stretch of the index, and the database merges them as it reads."""
        tests = join_sql("AND", [*(condition_sql(each, "v", by_index=True) for each in wanted), after])
        columns = f"v.entry_id AS entry_id, {column or 'NULL'} AS value"
        if slot.fallbacks:
            columns += f", v.locale AS locale, v.{slot.field.kind.index} AS {slot.field.kind.index}"
        stretches = [
            compose_sql(
                f"SELECT {columns} FROM entries_value v WHERE {{}} AND {{}}",
                Sql('v.field = %s AND v."view" = %s AND v.locale = %s', [slot.field.id, view, locale]),
                tests,
            )
            for locale in locales
            for view in (str(self.view), BOTH)
        ]
        order = self._by("value", "entry_id") if column else self._by("entry_id")
        if on_postgresql():
            # PostgreSQL merges only what is ordered already.
            stretches = [compose_sql(f"({{}} ORDER BY {order})", each) for each in stretches]
        return compose_sql(f"{{}} ORDER BY {order}", join_sql("UNION ALL", stretches))

    def _if_shown(self, slot: FieldInLocale, test: Sql) -> Sql:
        return compose_sql("{} AND {}", is_shown(slot, self.view, "s"), test) if slot.fallbacks else test

    def _walk_entries(self, groups: list[Group], position: Sequence[Any] | None, among: Sql) -> IndexWalk:
        column = f"e.{self.order}" if self.order else None
        order = self._by(*filter(None, (column, "e.id")))
        rows = compose_sql(
            f"""SELECT e.id AS entry_id, {column or "NULL"} AS value FROM entries_entry e
                WHERE {{}} ORDER BY {order}""",
            join_sql("AND", [self._entry_tests(), self._past("e.id", position, column), among]),
        )
        return IndexWalk(rows, join_sql("AND", [self._probe("s.entry_id", group) for group in groups]))

    def _passes(self, entry: str, groups: Iterable[Group], *, unsure: bool = False) -> Sql:
        """Only this type's entries in this view have rows for its fields. Ids from elsewhere are `unsure`."""
        tests = [self._probe(entry, group) for group in groups]
        tests += [compose_sql(f"{entry} IN ({{}})", each) for each in self.sets[1:]]
        if self.tests or unsure:
            tests.append(
                compose_sql(
                    f"(SELECT 1 FROM entries_entry e WHERE e.id = {entry} AND {{}}) IS NOT NULL",
                    self._entry_tests(),
                )
            )
        return join_sql("AND", tests)

    def _probe(self, entry: str, group: Group) -> Sql:
        """A scalar subquery, which no planner turns into a join."""
        # The rows of one value lie together in its index, so many probes there read few pages.
        by_index = [each.lookup for each in group] == ["exact"]
        tests = join_sql(
            "AND",
            [
                self._in_slot(group[0].slot, "p"),
                *(condition_sql(each, "p", by_index=by_index) for each in group),
            ],
        )
        return compose_sql(
            f"(SELECT 1 FROM entries_value p WHERE p.entry_id = {entry} AND {{}} LIMIT 1) IS NOT NULL", tests
        )

    def _entry_tests(self) -> Sql:
        in_view = "e.live_id IS NOT NULL" if self.view == DraftOrLive.LIVE else "NOT e.deleted"
        return join_sql("AND", [Sql(f"e.content_type_id = %s AND {in_view}", [self.type_id]), *self.tests])

    def _in_slot(self, slot: FieldInLocale, row: str) -> Sql:
        return in_slot(slot, self.view, row)

    def _past(self, entry: str, position: Sequence[Any] | None, column: str | None = None) -> Sql:
        if position is None:
            return Sql("1 = 1")
        sign = "<" if self.descending else ">"
        if column is None:
            return Sql(f"{entry} {sign} %s", position[:1])
        return Sql(f"({column}, {entry}) {sign} (%s, %s)", position[::-1])

    def _by(self, *columns: str) -> str:
        return ", ".join(f"{column} DESC" if self.descending else column for column in columns)


def entries_with_ids(ids: Collection[str]) -> Sql:
    """One of a plan's `sets`."""
    condition, parameter = in_clause("id", ids or [""])
    return Sql(f"SELECT id AS entry_id FROM entries_entry WHERE {condition}", [parameter])


def _is_scan(group: Group) -> bool:
    return all("contains" in each.lookup for each in group)


def _optimization_fence() -> str:
    return "OFFSET 0" if on_postgresql() else "LIMIT -1 OFFSET 0"
