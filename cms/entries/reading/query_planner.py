"""Finding a page of a type's entries by index.

The plan is chosen here, since all fields share the `Value` table and a database's statistics say little about one.
If some filter matches few entries, those are fetched and sorted. Otherwise the order's own index is walked, and
each entry is tested, until the page is full. Neither grows with the number of entries. Where the matches all lie far
along the order, the two ways take turns with growing allowances, so the work is in proportion to the cheaper.
"""

from collections.abc import Collection
from typing import NamedTuple

from cms.core.db.sql import fetch_all, in_clause
from cms.entries.reading.conditions import FieldInLocale
from cms.entries.reading.entry_selection import EntrySelection, MatchedEntry, Position, is_scan
from cms.entries.reading.index_walks import IndexWalk
from cms.entries.reading.value_sql import (
    Group,
    Sql,
    compose_sql,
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


class EntryQueryPlan(EntrySelection):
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

    def count(self, most: int | None) -> int:
        # The order keeps a count that stops early on the type's index.
        order = "ORDER BY e.id" if most and not (self.sets or self.conditions) else ""
        limit = f"LIMIT {most}" if most else ""
        query = compose_sql(f"SELECT count(*) FROM ({{}} {order} {limit}) found", self.matches())
        return int(fetch_all(*query)[0][0])

    def _fewest(self, groups: list[Group], limit: int) -> Candidates | None:
        """Of the groups that an index finds, the one with the fewest matches, if they are under the limit."""
        if not (groups := [each for each in groups if not is_scan(each)]):
            return None
        counts = [
            compose_sql(
                f"SELECT count(*), {index}, min(entry_id), max(entry_id) FROM ({{}} LIMIT {limit}) few",
                self.matching(each),
            )
            for index, each in enumerate(groups)
        ]
        number, index, first, last = min(fetch_all(*join_sql("UNION ALL", counts)))
        best = groups[index]
        return Candidates(best, self.matching(best), number, (first, last)) if number < limit else None

    def _scan(self, groups: list[Group], limit: int) -> Candidates | None:
        """To count the matches of a text search is to read the whole field, so their ids are kept."""
        if not (group := next(filter(is_scan, groups), None)):
            return None
        ids = [each for (each,) in fetch_all(*compose_sql(f"{{}} LIMIT {limit}", self.matching(group)))]
        if len(ids) == limit:
            return None
        return Candidates(
            group, entries_with_ids(ids), len(ids), (min(ids, default=""), max(ids, default=""))
        )

    def _sort_matches(
        self, matches: Sql, met: Group | None, position: Position | None, count: int
    ) -> list[MatchedEntry]:
        """`met` are the conditions that `matches` has tested already."""
        if isinstance(self.order, FieldInLocale):
            column = self.order.field.kind.index
            value = compose_sql(
                f"(SELECT s.{column} FROM entries_value s WHERE s.entry_id = d.entry_id AND {{}})",
                in_slot(self.order, self.view, "s"),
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
