"""A set's rules as a reviewer reads them, and apart from them whatever they do not explain."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from heapq import nlargest

from cms.changesets.admin.diff_layout import DiffEntry, DiffLayout, DiffRow
from cms.changesets.payloads import payload_paths
from cms.changesets.review.changed_values import is_number
from cms.changesets.review.notes.note import Place
from cms.changesets.rules.stored_rules import StoredRule
from cms.core.strict_json import same_json
from cms.entries.diff import value_at
from cms.entries.models import version_id

_LARGEST_MOVES, _MOST_APART = 5, 10


@dataclass(frozen=True)
class ReviewedRule:
    rule: StoredRule
    # Of its operations, how many the set still has.
    remaining: int
    # Each with the address of its row.
    largest_moves: list[tuple[DiffRow, str]]

    @property
    def dropped(self) -> int:
        return self.rule.changed - self.remaining


class RuleReview:
    def __init__(self, layout: DiffLayout) -> None:
        self.layout, self.rules = layout, layout.review.rules
        self._sources = {number: set(rule.sources.values()) for number, rule in self.rules.items()}
        # By entry, why.
        self.unexplained = {
            key: reason
            for key, item in (layout.entries.items() if self.rules else ())
            if (reason := self._why_unexplained(item))
        }

    def context(self, address: Callable[[Place], str]) -> dict[str, object]:
        if not self.rules:
            return {}
        counts = Counter(each.rule for each in self.layout.review.operations)
        moves = defaultdict(list)
        for row in self.layout.rows:
            if is_number(row.field) and row.before and row.after is not None:
                for operation in () if row.item.entry in self.unexplained else row.item.diff.operations:
                    if (row.value.field.id, row.value.locale) in payload_paths(operation.payload):
                        moves[operation.rule].append(row)

        def reviewed(number: int) -> ReviewedRule:
            rows = nlargest(_LARGEST_MOVES, moves[number], key=lambda row: abs(row.after / row.before - 1))
            linked = [(row, address(Place(row.item.entry, row.value.field.name))) for row in rows]
            return ReviewedRule(self.rules[number], counts[number], linked)

        first = list(self.unexplained.items())[:_MOST_APART]
        return {
            "rules": [reviewed(number) for number in self.rules],
            "unexplained": [(self.layout.entries[key], why, address(Place(key))) for key, why in first],
            "unexplained_count": len(self.unexplained) + len(self.layout.definitions),
            "more_unexplained": len(self.unexplained) - len(first),
        }

    def _why_unexplained(self, item: DiffEntry) -> str | None:
        diff, review = item.diff, self.layout.review
        for operation in diff.operations:
            if operation.rule not in self.rules:
                return f"{operation.op.capitalize()}, apart from any rule."
        now = diff.live[0] or diff.draft[0]
        for operation in diff.operations if review.is_unfinished and now else ():
            base = review.simulation.batch.contents.get(version_id(diff.id, operation.payload["base"] or 0))
            for path in self._sources[operation.rule or 0] if base else ():
                field = diff.content_type.by_id.get(path.field)
                if field and base and not same_json(value_at(base.data, path), value_at(now or {}, path)):
                    which = "live" if diff.live[0] else "newest"
                    return f"The rule started from another {field.label} than the {which} one."
        return None
