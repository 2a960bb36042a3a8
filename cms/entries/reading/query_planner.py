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
from cms.entries.reading.index_walks import IndexWalk, MatchedEntry, Position
from cms.entries.reading.value_sql import (
    Group,
    Sql,
    by_index_alone,
    compose_sql,
    entry_meets,
    in_slot,
    join_sql,
    optimization_fence,
)

_FEW = 500
_STEPS_WORTH_WALKING = 1000
_STEPS_FOR_A_MATCH = 30
# Each turn allows this many times as much as the last.
_GROWTH = 4
# So many rows of a filter's index are read in the time that a walk takes to test one entry.
_ROWS_FOR_A_STEP = 8


class Candidates(NamedTuple):
    """Every entry that meets one group of conditions."""

    group: Group
    entries: Sql
    number: int
    # The first and the last.
    ids_between: tuple[str, str]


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

    def take(self, position: Position | None, count: int) -> list[MatchedEntry]:
        if self.sets:
            return self._sort_matches(self.sets[0], None, position, count)
        if isinstance(self.order, Sql):
            return self._sort_matches(self.matches(), None, position, count)
        walk, steps = IndexWalk(self), max(_STEPS_WORTH_WALKING, count * _STEPS_FOR_A_MATCH)
        few, page = self._fewest(walk.tested, _FEW), dict[str, MatchedEntry]()
        while True:
            # To sort a match costs less than to test an entry.
            if few and few.number <= max(_FEW, steps * 2):
                found, position = self._sort_matches(few.entries, few.group, position, count), None
            else:
                # Matches that lie far along an order are often of one age.
                walk.ids_between = few.ids_between if few else None
                found, position = walk.take(position, count - len(page), steps)
            # An entry that is written meanwhile may be found twice.
            page |= {row.entry: row for row in found}
            if position is None or len(page) >= count:
                return list(page.values())[:count]
            steps *= _GROWTH
            # At the rate so far, the next turn will not fill the page.
            if not few and len(found) * _GROWTH < count - len(page):
                limit = steps * _ROWS_FOR_A_STEP
                few = self._fewest(walk.tested, limit) or self._scan(walk.tested, limit)

    def position_of(self, row: MatchedEntry) -> list[Any]:
        return [row.entry, str(row.value) if row.value and isinstance(self.order, str) else row.value]

    def count(self, most: int | None) -> int:
        # The order keeps a count that stops early on the type's index.
        order = "ORDER BY e.id" if most and not (self.sets or self.conditions) else ""
        limit = f"LIMIT {most}" if most else ""
        query = compose_sql(f"SELECT count(*) FROM ({{}} {order} {limit}) found", self.matches())
        return int(fetch_all(*query)[0][0])

    def matches(self) -> Sql:
        """A query for the `entry_id` of every match, in no order."""
        # One value, as a rule, has the fewest matches, and a text search costs the most.
        groups = sorted(self.groups().values(), key=lambda each: (each[0].lookup != "exact", _is_scan(each)))
        start = self.sets[0] if self.sets else self._matching(groups.pop(0)) if groups else None
        if start is None:
            return compose_sql("SELECT e.id AS entry_id FROM entries_entry e WHERE {}", self.entry_tests())
        passes = self.passes("d.entry_id", groups, unsure=bool(self.sets))
        return compose_sql("SELECT d.entry_id FROM ({}) d WHERE {}", start, passes)

    def meets(self, condition: FieldCondition) -> Sql:
        """The condition as a test on `e`, which can be negated."""
        return compose_sql("({})", entry_meets([condition], self.view, "e.id"))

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
                plan.passes("t.entry_id", []),
            )
            for plan, slot in targets
        ]
        return compose_sql(
            "(SELECT coalesce({}, NULL) FROM entries_value r WHERE r.entry_id = d.entry_id AND {})",
            join_sql(",", texts or [Sql("CAST(NULL AS text)")]),
            self._in_slot(reference, "r"),
        )

    def groups(self) -> dict[Any, Group]:
        """Conditions that one row must meet together. In a list, each may be met by another item."""
        groups: dict[Any, Group] = {}
        for index, each in enumerate(self.conditions):
            groups.setdefault(
                index if each.slot.field.many else each.slot.locales + each.slot.key, []
            ).append(each)
        return groups

    def passes(self, entry: str, groups: Iterable[Group], *, unsure: bool = False) -> Sql:
        """Only this type's entries in this view have rows for its fields. Ids from elsewhere are `unsure`."""
        tests = [entry_meets(group, self.view, entry) for group in groups]
        tests += [compose_sql(f"{entry} IN ({{}})", each) for each in self.sets[1:]]
        if self.tests or unsure:
            tests.append(
                compose_sql(
                    f"(SELECT 1 FROM entries_entry e WHERE e.id = {entry} AND {{}}) IS NOT NULL",
                    self.entry_tests(),
                )
            )
        return join_sql("AND", tests)

    def entry_tests(self) -> Sql:
        in_view = "e.live_id IS NOT NULL" if self.view == DraftOrLive.LIVE else "NOT e.deleted"
        return join_sql("AND", [Sql(f"e.content_type_id = %s AND {in_view}", [self.type_id]), *self.tests])

    def past(self, entry: str, position: Position | None, column: str | None = None) -> Sql:
        """The test that a row comes after the position."""
        if position is None:
            return Sql("1 = 1")
        sign = "<" if self.descending else ">"
        if column is None:
            return Sql(f"{entry} {sign} %s", position[:1])
        return Sql(f"({column}, {entry}) {sign} (%s, %s)", position[::-1])

    def by(self, *columns: str) -> str:
        return ", ".join(f"{column} DESC" if self.descending else column for column in columns)

    def _in_slot(self, slot: FieldInLocale, row: str) -> Sql:
        return in_slot(slot, self.view, row)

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
        return Candidates(best, self._matching(best), number, (first, last)) if number < limit else None

    def _scan(self, groups: list[Group], limit: int) -> Candidates | None:
        """To count the matches of a text search is to read the whole field, so their ids are kept."""
        if not (group := next(filter(_is_scan, groups), None)):
            return None
        ids = [each for (each,) in fetch_all(*compose_sql(f"{{}} LIMIT {limit}", self._matching(group)))]
        if len(ids) == limit:
            return None
        return Candidates(
            group, entries_with_ids(ids), len(ids), (min(ids, default=""), max(ids, default=""))
        )

    def _matching(self, group: Group) -> Sql:
        slot = group[0].slot
        return compose_sql(
            f"SELECT {'DISTINCT ' if slot.field.many else ''}m.entry_id FROM entries_value m WHERE {{}}",
            join_sql("AND", [self._in_slot(slot, "m"), by_index_alone(group, self.view, "m")]),
        )

    def _sort_matches(
        self, matches: Sql, met: Group | None, position: Position | None, count: int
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
        elif self.order:
            value = Sql(f"(SELECT {_time_sql(self.order)} FROM entries_entry e WHERE e.id = d.entry_id)")
        else:
            value = Sql("NULL")
        others = [group for group in self.groups().values() if group != met]
        passes = self.passes("d.entry_id", others, unsure=bool(self.sets))
        # The offset keeps the planner from working out the value again for each mention of it.
        rows = compose_sql(
            f"SELECT d.entry_id AS entry, {{}} AS value FROM ({{}}) d WHERE {{}} {optimization_fence()}",
            value,
            matches,
            passes,
        )
        if self.order is None:
            after, order = self.past("entry", position), self.by("entry")
        else:
            after, order = (
                self.past("entry", position, "value"),
                f"value IS NULL, {self.by('value', 'entry')}",
            )
            if position:
                after = (
                    compose_sql("value IS NULL AND {}", self.past("entry", position))
                    if position[1] is None
                    else compose_sql("(value IS NULL OR {})", after)
                )
        query = f"SELECT entry, value FROM ({{}}) found WHERE {{}} ORDER BY {order} LIMIT {count}"
        return [MatchedEntry(*row) for row in fetch_all(*compose_sql(query, rows, after))]


def _time_sql(name: str) -> str:
    """A time of the entry `e`, as it is shown. One that was unpublished keeps its column."""
    return (
        "CASE WHEN e.live_id IS NOT NULL THEN e.published_at END" if name == "published_at" else f"e.{name}"
    )


def entries_with_ids(ids: Collection[str]) -> Sql:
    """One of a plan's `sets`."""
    condition, parameter = in_clause("id", ids or [""])
    return Sql(f"SELECT id AS entry_id FROM entries_entry WHERE {condition}", [parameter])


def _is_scan(group: Group) -> bool:
    return all(each.is_search for each in group)
