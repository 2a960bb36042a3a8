"""Finding a page of a type's entries by index.

The plan is chosen here, since all fields share the `Value` table and a database's statistics say little about one.
If some filter matches few entries, those are fetched and sorted. Otherwise the order's own index is walked, and
each entry is tested, until the page is full. Neither grows with the number of entries. Where the matches all lie far
along the order of creation, as the newest dates do, the walk gives up and they are sorted after all.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cms.core.sql import contains_in_any_case, fetch_all, on_postgresql, text_position
from cms.entries.models import INDEXED_CHARACTERS, DraftOrLive
from cms.entries.reading.conditions import FieldCondition, FieldInLocale

_FEW = 500
_STEPS_WORTH_WALKING = 1000
_OPERATORS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<=", "exact": "="}


class Sql(NamedTuple):
    text: str
    values: Sequence[Any] = ()


class MatchedEntry(NamedTuple):
    entry: str
    # What it is sorted by, if that is not its id.
    value: Any


def compose_sql(text: str, *parts: Sql) -> Sql:
    """Fills each `{}` with a part."""
    return Sql(
        text.format(*(part.text for part in parts)), [value for part in parts for value in part.values]
    )


def join_sql(word: str, parts: Iterable[Sql]) -> Sql:
    parts = list(parts)
    return compose_sql(f" {word} ".join(["{}"] * len(parts)) or "1 = 1", *parts)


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
        walked = self._walked_slot()
        groups = self._groups()
        own = groups.pop(walked.key, []) if walked and not walked.field.many else []
        if self.sets:
            query = self._sort_matches(self.sets[0], None, position, count)
        elif isinstance(self.order, Sql):
            query = self._sort_matches(self.matches(), None, position, count)
        elif few := self._fewest(list(groups.values())):
            query = self._sort_matches(self._matching(few), few, position, count)
        elif isinstance(self.order, FieldInLocale):
            query = self._walk_values(self.order, own, groups.values(), position, count)
        elif walked:
            query = self._walk_equals(walked, own, groups.values(), position, count)
        elif groups and self.order is None:
            return self._walk_or_sort(list(groups.values()), position, count)
        else:
            query = self._walk_entries(groups.values(), position, count)
        return _rows(query)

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
        groups = list(self._groups().values())
        start = self.sets[0] if self.sets else self._matching(groups[0]) if groups else None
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

    def _groups(self) -> dict[Any, list[FieldCondition]]:
        """Conditions that one row must meet together. In a list, each may be met by another item."""
        groups: dict[Any, list[FieldCondition]] = {}
        for index, each in enumerate(self.conditions):
            groups.setdefault(index if each.slot.field.many else each.slot.key, []).append(each)
        return groups

    def _walked_slot(self) -> FieldInLocale | None:
        """The index rows of one value are in order of id, so they serve the order of creation too."""
        if self.order is not None:
            return self.order if isinstance(self.order, FieldInLocale) else None
        return next(
            (each.slot for each in self.conditions if each.lookup == "exact" and not each.slot.field.many),
            None,
        )

    def _fewest(self, groups: list[list[FieldCondition]]) -> list[FieldCondition] | None:
        if not groups:
            return None
        counts = [
            compose_sql(f"(SELECT count(*) FROM ({{}} LIMIT {_FEW}) few)", self._matching(each))
            for each in groups
        ]
        found = fetch_all(*compose_sql("SELECT {}", join_sql(",", counts)))[0]
        return groups[found.index(min(found))] if min(found) < _FEW else None

    def _matching(self, group: list[FieldCondition]) -> Sql:
        slot = group[0].slot
        tests = join_sql(
            "AND", [self._in_slot(slot, "m"), *(_condition_sql(each, "m", by_index=True) for each in group)]
        )
        return compose_sql(
            f"SELECT {'DISTINCT ' if slot.field.many else ''}m.entry_id FROM entries_value m WHERE {{}}",
            tests,
        )

    def _walk_or_sort(
        self, groups: list[list[FieldCondition]], position: Sequence[Any] | None, count: int
    ) -> list[MatchedEntry]:
        end = compose_sql(
            f"""SELECT f.id FROM entries_entry f WHERE {{}} AND {{}}
                ORDER BY {self._by("f.id")} LIMIT 1 OFFSET {_STEPS_WORTH_WALKING}""",
            Sql("f.content_type_id = %s", [self.type_id]),
            self._past("f.id", position),
        )
        # Every id sorts between these two.
        within = compose_sql(
            "e.id > coalesce(({}), '')" if self.descending else "e.id < coalesce(({}), '~')", end
        )
        rows = _rows(self._walk_entries(groups, position, count, within))
        if len(rows) == count or not fetch_all(*end):
            return rows
        return _rows(self._sort_matches(self._matching(groups[0]), groups[0], position, count))

    def _sort_matches(
        self, matches: Sql, met: list[FieldCondition] | None, position: Sequence[Any] | None, count: int
    ) -> Sql:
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
        return compose_sql(
            f"SELECT entry, value FROM ({{}}) found WHERE {{}} ORDER BY {order} LIMIT {count}", rows, after
        )

    def _walk_values(
        self,
        slot: FieldInLocale,
        own: list[FieldCondition],
        others: Iterable[list[FieldCondition]],
        position: Sequence[Any] | None,
        count: int,
    ) -> Sql:
        """Entries with a value, then those without."""
        column, passes = f"s.{slot.field.kind.index}", self._passes("s.entry_id", others)
        walks = []
        for absent in (False, True):
            is_ruled_out = any((each.lookup == "isnull" and each.operand) != absent for each in own)
            is_behind = bool(position and position[1] is None and not absent)
            if absent:
                after = self._past("s.entry_id", position if position and position[1] is None else None)
            else:
                after = self._past("s.entry_id", None if is_behind else position, column)
            tests = [
                self._in_slot(slot, "s"),
                _condition_sql(FieldCondition(slot, "isnull", absent), "s", by_index=True),
                after,
            ]
            tests += (
                [Sql("1 = 0")]
                if is_ruled_out or is_behind
                else [*(_condition_sql(each, "s", by_index=True) for each in own), passes]
            )
            # Naming the column, although it is always null, lets PostgreSQL use the index's order.
            order = self._by("s.number" if absent else column, "s.entry_id")
            columns = f"s.entry_id AS entry, {column} AS value, {int(absent)} AS absent"
            walk = f"SELECT {columns} FROM entries_value s WHERE {{}} ORDER BY {order}"
            walks.append(compose_sql(f"SELECT * FROM ({walk} LIMIT {count}) walk", join_sql("AND", tests)))
        return compose_sql(
            f"{{}} UNION ALL {{}} ORDER BY absent, {self._by('value', 'entry')} LIMIT {count}", *walks
        )

    def _walk_equals(
        self,
        slot: FieldInLocale,
        own: list[FieldCondition],
        others: Iterable[list[FieldCondition]],
        position: Sequence[Any] | None,
        count: int,
    ) -> Sql:
        tests = [self._in_slot(slot, "s"), *(_condition_sql(each, "s", by_index=True) for each in own)]
        tests += [self._past("s.entry_id", position), self._passes("s.entry_id", others)]
        return compose_sql(
            f"SELECT s.entry_id, NULL FROM entries_value s WHERE {{}} ORDER BY {self._by('s.entry_id')} LIMIT {count}",
            join_sql("AND", tests),
        )

    def _walk_entries(
        self,
        groups: Iterable[list[FieldCondition]],
        position: Sequence[Any] | None,
        count: int,
        *further: Sql,
    ) -> Sql:
        column = f"e.{self.order}" if self.order else None
        tests = [
            *further,
            self._entry_tests(),
            self._past("e.id", position, column),
            *(self._probe("e.id", group) for group in groups),
        ]
        order = self._by(*filter(None, (column, "e.id")))
        return compose_sql(
            f"SELECT e.id, {column or 'NULL'} FROM entries_entry e WHERE {{}} ORDER BY {order} LIMIT {count}",
            join_sql("AND", tests),
        )

    def _passes(self, entry: str, groups: Iterable[list[FieldCondition]], *, unsure: bool = False) -> Sql:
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

    def _probe(self, entry: str, group: list[FieldCondition]) -> Sql:
        """A scalar subquery, which no planner turns into a join."""
        # The rows of one value lie together in its index, so many probes there read few pages.
        by_index = [each.lookup for each in group] == ["exact"]
        tests = join_sql(
            "AND",
            [
                self._in_slot(group[0].slot, "p"),
                *(_condition_sql(each, "p", by_index=by_index) for each in group),
            ],
        )
        return compose_sql(
            f"(SELECT 1 FROM entries_value p WHERE p.entry_id = {entry} AND {{}} LIMIT 1) IS NOT NULL", tests
        )

    def _entry_tests(self) -> Sql:
        in_view = "e.live_id IS NOT NULL" if self.view == DraftOrLive.LIVE else "NOT e.deleted"
        return join_sql("AND", [Sql(f"e.content_type_id = %s AND {in_view}", [self.type_id]), *self.tests])

    def _in_slot(self, slot: FieldInLocale, row: str) -> Sql:
        return Sql(
            f'{row}.field = %s AND {row}."view" = %s AND {row}.locale = %s',
            [slot.field.id, str(self.view), slot.locale],
        )

    def _past(self, entry: str, position: Sequence[Any] | None, column: str | None = None) -> Sql:
        if position is None:
            return Sql("1 = 1")
        sign = "<" if self.descending else ">"
        if column is None:
            return Sql(f"{entry} {sign} %s", position[:1])
        return Sql(f"({column}, {entry}) {sign} (%s, %s)", position[::-1])

    def _by(self, *columns: str) -> str:
        return ", ".join(f"{column} DESC" if self.descending else column for column in columns)


def _rows(query: Sql) -> list[MatchedEntry]:
    return [MatchedEntry(*row[:2]) for row in fetch_all(*query)]


def _optimization_fence() -> str:
    return "OFFSET 0" if on_postgresql() else "LIMIT -1 OFFSET 0"


def _condition_sql(condition: FieldCondition, row: str, *, by_index: bool) -> Sql:
    """With `by_index`, it is spelled so that the partial indexes apply, and otherwise so that they cannot."""
    number, text = f"{row}.number", f"{row}.text"
    if not by_index:
        # SQLite sees through `||` alone.
        number, text = f"({number} + 0)", f"coalesce({text} || '', NULL)"
    lookup, is_text = condition.lookup, condition.slot.field.kind.index == "text"
    if lookup == "isnull":
        if condition.operand:
            return Sql(f"{text} IS NULL AND {number} IS NULL")
        return Sql(f"{text} IS NOT NULL" if is_text else f"{text} IS NULL AND {number} IS NOT NULL")
    keys = condition.compared if lookup == "in" else [condition.compared]
    compared = f"IN ({', '.join(['%s'] * len(keys))})" if lookup == "in" else f"{_OPERATORS.get(lookup)} %s"
    if not is_text:
        return Sql(f"{text} IS NULL AND {number} {compared}", keys)
    whole = f"coalesce({row}.long_text, {row}.text)"
    if lookup == "contains":
        return Sql(f"{text} IS NOT NULL AND {text_position(whole)} > 0", keys)
    if lookup == "icontains":
        holds, pattern = contains_in_any_case(whole, condition.operand)
        return Sql(f"{text} IS NOT NULL AND {holds}", [pattern])
    starts = [key[:INDEXED_CHARACTERS] for key in keys]
    if lookup in ("exact", "in") and any(len(key) >= INDEXED_CHARACTERS for key in keys):
        return Sql(f"{text} {compared} AND {whole} {compared}", [*starts, *keys])
    return Sql(f"{text} {compared}", starts)
