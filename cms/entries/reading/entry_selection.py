"""Which entries of a type a list asks for, and in what order, as pieces of SQL."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cms.core.db.sql import on_postgresql
from cms.entries.models import DraftOrLive
from cms.entries.reading.conditions import FieldCondition, FieldInLocale
from cms.entries.reading.value_sql import (
    Group,
    Sql,
    by_index_alone,
    compose_sql,
    entry_meets,
    in_slot,
    join_sql,
)

# An entry's id, and what it is sorted by.
Position = Sequence[Any]


class MatchedEntry(NamedTuple):
    entry: str
    # What it is sorted by, if that is not its id.
    value: Any


@dataclass
class EntrySelection:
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

    def position_of(self, row: MatchedEntry) -> list[Any]:
        return [row.entry, str(row.value) if row.value and isinstance(self.order, str) else row.value]

    def matches(self) -> Sql:
        """A query for the `entry_id` of every match, in no order."""
        # One value, as a rule, has the fewest matches, and a text search costs the most.
        groups = sorted(self.groups().values(), key=lambda each: (each[0].lookup != "exact", is_scan(each)))
        start = self.sets[0] if self.sets else self.matching(groups.pop(0)) if groups else None
        if start is None:
            return compose_sql("SELECT e.id AS entry_id FROM entries_entry e WHERE {}", self.entry_tests())
        passes = self.passes("d.entry_id", groups, unsure=bool(self.sets))
        return compose_sql("SELECT d.entry_id FROM ({}) d WHERE {}", start, passes)

    def meets(self, condition: FieldCondition) -> Sql:
        """The condition as a test on `e`, which can be negated."""
        return compose_sql("({})", entry_meets([condition], self.view, "e.id"))

    def referring_to(self, reference: FieldInLocale, targets: Sequence["EntrySelection"]) -> Sql:
        """A set: the entries whose reference holds a match of one of these."""
        # An array is worked out once, whatever PostgreSQL guesses of its length.
        held = "= ANY(ARRAY({}))" if on_postgresql() else "IN ({})"
        return compose_sql(
            f"SELECT DISTINCT r.entry_id FROM entries_value r WHERE {{}} AND r.text IS NOT NULL AND r.text {held}",
            self._in_slot(reference, "r"),
            join_sql("UNION ALL", [each.matches() for each in targets]),
        )

    def text_referred_to(
        self, reference: FieldInLocale, targets: Sequence[tuple["EntrySelection", FieldInLocale]]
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

    def matching(self, group: Group) -> Sql:
        slot = group[0].slot
        return compose_sql(
            f"SELECT {'DISTINCT ' if slot.field.many else ''}m.entry_id FROM entries_value m WHERE {{}}",
            join_sql("AND", [self._in_slot(slot, "m"), by_index_alone(group, self.view, "m")]),
        )

    def _in_slot(self, slot: FieldInLocale, row: str) -> Sql:
        return in_slot(slot, self.view, row)


def is_scan(group: Group) -> bool:
    """Whether its matches are found only by reading the whole field."""
    return all(each.is_search for each in group)
