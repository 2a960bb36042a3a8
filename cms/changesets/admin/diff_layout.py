"""A change set's diff, laid out for reading: short values as rows of one table, and the rest as cards."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from cms.admin.entry_titles import reviewed_title
from cms.admin.templatetags.differences import is_short, percent_change
from cms.changesets.queries import ChangeSetReader
from cms.changesets.review.diff import DefinitionDiff, EntryDiff
from cms.entries.diff import changed_paths
from cms.entries.models import DraftOrLive, Link
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE

SORTS: dict[str, Callable[["DiffRow"], Any]] = {
    "title": lambda part: part.item["title"] or None,
    "field": lambda part: part.field.label or None,
    "before": lambda part: part.before,
    "after": lambda part: part.after,
    "percent": lambda part: part.percent,
}
_ROWS_ON_A_SCREEN = 10


@dataclass(frozen=True)
class DiffRow:
    """One field, in one locale, of one entry."""

    item: dict[str, Any]
    field: Field
    locale: str | None
    before: Any
    after: Any

    @cached_property
    def percent(self) -> Decimal | None:
        return percent_change(self.field, self.before, self.after)

    def key(self, column: str) -> tuple[Any, ...] | None:
        value = SORTS[column](self)
        if value is None:
            return None
        return (1, value.casefold()) if isinstance(value, str) else (0, value)


class DiffLayout:
    def __init__(self, review: ChangeSetReader) -> None:
        self.review = review
        self.rows: list[DiffRow] = []
        self.cards: list[dict[str, Any]] = []
        self.definitions: list[dict[str, Any]] = []
        self.actions: Counter[str] = Counter()
        for item in review.diff:
            document = item.document(review.actor, review.site_after)
            if isinstance(item, DefinitionDiff):
                self.definitions.append(document | {"fields": item.revised.new.fields})
            else:
                self.actions[item.action] += 1
                self._place(item, document)
        # What cannot go through is read first.
        self.cards.sort(key=lambda card: "conflict" not in card)

    def sorted_rows(self, sort: str) -> list[DiffRow]:
        column = sort.removeprefix("-")
        if column not in SORTS:
            return self.rows
        present = [row for row in self.rows if row.key(column) is not None]
        present.sort(key=lambda row: row.key(column) or (), reverse=sort != column)
        return present + [row for row in self.rows if row.key(column) is None]

    @property
    def counts(self) -> list[tuple[str, int]]:
        return self.actions.most_common()

    @property
    def has_long_table(self) -> bool:
        """Cards then come first, or a deletion could hide under two hundred prices."""
        return len(self.rows) > _ROWS_ON_A_SCREEN

    @cached_property
    def mixes_types(self) -> bool:
        return len({row.item["type"] for row in self.rows}) > 1

    @cached_property
    def percent_range(self) -> tuple[Decimal, Decimal] | None:
        changes = [row.percent for row in self.rows if row.percent is not None]
        return (min(changes), max(changes)) if len(changes) > 1 else None

    @cached_property
    def citing_pages(self) -> dict[str, list[tuple[str, str]]]:
        """The live entries whose resolved text will alter, each with the (entry, field label) facts that do it."""
        changed = {
            (item.id, path.field): item.content_type.by_id[path.field].label
            for item in self.review.diff
            if isinstance(item, EntryDiff) and item.content_type.entity and item.live[0] is not None
            for path in changed_paths(item.content_type, item.live[0], item.live[1] or {})
        }
        links = Link.objects.readable_by(self.review.actor, self.review.site).filter(
            view=DraftOrLive.LIVE,
            target_field__in={field for _, field in changed},
            target_id__in={entry for entry, _ in changed},
        )
        pages = defaultdict(list)
        for page, *fact in (
            links.order_by("entry_id", "target_id")
            .values_list("entry_id", "target_id", "target_field")
            .distinct()
        ):
            if tuple(fact) in changed:
                pages[page].append((fact[0], changed[fact[0], fact[1]]))
        return pages

    def _title(self, item: EntryDiff, document: dict[str, Any]) -> str:
        if item.live[0] is None:
            return document["title"] or "Untitled"
        return reviewed_title(
            self.review.actor, self.review.site_after, item.content_type, item.live[0], item.draft[0]
        )

    def _place(self, item: EntryDiff, document: dict[str, Any]) -> None:
        fields = item.content_type.by_name
        document |= {"title": self._title(item, document), "type_label": item.content_type.label}
        document["messages"] = [
            each.payload["message"] for each in item.operations if "message" in each.payload
        ]
        live, draft = (
            [
                DiffRow(document, fields[each["field"]], each["locale"], each["before"], each["after"])
                for each in document.get(key, [])
            ]
            for key in ("changes", "draft_changes")
        )
        document["draft_only"] = not live
        parts = live or draft
        is_plain = (
            item.action == "update"
            and not (live and draft)
            and not item.problem
            and len(item.operations) == 1
            # A card has room to show the file.
            and item.content_type.name != ASSET_TYPE
            and not any(part.field.kind.name == "file" for part in parts)
        )
        if is_plain and parts and all(is_short(part.field) for part in parts):
            self.rows += parts
        else:
            self.cards.append(
                document
                | {
                    "live_parts": live,
                    "draft_parts": draft,
                    "operations": item.operations,
                    "stored": (item.content_type, *(item.live if live else item.draft)),
                }
            )
