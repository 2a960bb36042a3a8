"""A change set's diff, laid out for reading: short values as rows of one table, and the rest as cards."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from cms.admin.entry_titles import reviewed_title
from cms.admin.revision_impact import impact_context
from cms.admin.templatetags.differences import is_short, percent_change
from cms.changesets.admin.look_here_first import notes_by_entry
from cms.changesets.queries import ChangeSetReader
from cms.changesets.review.changed_values import ChangedValue, changed_numbers, is_number
from cms.changesets.review.diff import DefinitionDiff, EntryDiff
from cms.changesets.review.notes.note import Note, Place
from cms.entries.reading.changed_parts import ChangedPart, changed_parts
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE

SORTS: dict[str, Callable[["DiffRow"], Any]] = {
    "title": lambda part: part.item.title or None,
    "field": lambda part: part.field.label or None,
    "before": lambda part: part.before,
    "after": lambda part: part.after,
    "percent": lambda part: part.percent,
}
_ROWS_ON_A_SCREEN = 10


class DiffEntry:
    """One entry. What costs time is worked out only for the entries on the page that is shown."""

    def __init__(self, layout: "DiffLayout", diff: EntryDiff) -> None:
        self.layout, self.diff, self.entry = layout, diff, diff.id
        self.live, self.draft = diff.changes_for(layout.review.actor)

    @cached_property
    def title(self) -> str:
        diff, review = self.diff, self.layout.review
        named = (diff.live[0], diff.draft[0])
        if diff.live[0] is None:
            named = (
                None,
                next((data for data in (*diff.draft[::-1], diff.live[1]) if data is not None), None),
            )
        return reviewed_title(review.actor, review.site_after, diff.content_type, *named)

    @cached_property
    def locale_moves(self) -> dict[str, list[str]]:
        review = self.layout.review
        return self.diff.locale_moves(review.actor) if len(review.site.locales) > 1 else {}

    @cached_property
    def live_parts(self) -> list[ChangedPart]:
        return self._parts(*self.diff.live) if self.live else []

    @cached_property
    def draft_parts(self) -> list[ChangedPart]:
        return self._parts(*self.diff.draft) if self.draft else []

    @cached_property
    def originals(self) -> list[ChangedPart]:
        """The default locale's value of each field that is only translated, to check the translation against."""
        default, parts = self.layout.review.site_after.default_locale, self.live_parts or self.draft_parts
        translated = {each.field.id for each in parts if each.locale and each.after is not None}
        translated -= {each.field.id for each in parts if each.locale == default}
        data = self.stored[2] or {}
        whole = self._parts(None, {key: data[key] for key in translated}) if translated else []
        return [each for each in whole if each.locale == default]

    @property
    def operation_ids(self) -> str:
        return " ".join(each.id for each in self.diff.operations)

    @property
    def messages(self) -> list[str]:
        return [each.payload["message"] for each in self.diff.operations if "message" in each.payload]

    @property
    def notes(self) -> list[tuple[Note, Place]]:
        """Its card shows a conflict or a deletion by itself."""
        found = self.layout.notes.get(self.entry, [])
        return [pair for pair in found if pair[0].kind not in ("conflict", "deletion")]

    @property
    def stored(self) -> tuple[Definition, Data | None, Data | None]:
        return self.diff.content_type, *(self.diff.live if self.live else self.diff.draft)

    def _parts(self, before: Data | None, after: Data | None) -> list[ChangedPart]:
        review = self.layout.review
        return changed_parts(review.actor, review.site_after, self.diff.content_type, before, after)


@dataclass(slots=True)
class DiffRow:
    """One short value of one entry. `field` is inside `value.field` if that is a group or blocks."""

    item: DiffEntry
    value: ChangedValue
    field: Field
    before: Any
    after: Any
    draft_only: bool

    @property
    def percent(self) -> Decimal | None:
        return percent_change(self.field, self.before, self.after)

    @property
    def locale_moves(self) -> dict[str, list[str]]:
        """Of its own locale."""
        own = self.value.locale
        return {move: [own] for move, each in self.item.locale_moves.items() if own in each} if own else {}

    @property
    def anchor(self) -> str:
        return f"row-{self.value.entry}-{self.value.field.name}"

    @property
    def notes(self) -> list[tuple[Note, Place]]:
        name, locale = self.value.field.name, self.value.locale
        return [
            (note, place)
            for note, place in self.item.notes
            if place.field in (None, name) and place.locale in (None, locale)
        ]

    def key(self, column: str) -> tuple[Any, ...] | None:
        value = SORTS[column](self)
        if value is None:
            return None
        return (1, value.casefold()) if isinstance(value, str) else (0, value)


class DiffLayout:
    def __init__(self, review: ChangeSetReader) -> None:
        self.review = review
        self.rows: list[DiffRow] = []
        self.cards: list[DiffEntry] = []
        self.entries: dict[str, DiffEntry] = {}
        self.definitions: list[dict[str, Any]] = []
        self.actions: Counter[str] = Counter()
        self.notes = notes_by_entry(review.notes)
        for item in review.diff:
            if isinstance(item, DefinitionDiff):
                document = item.document(review.actor, review.site_after)
                if "impact" in document and (impact := item.impact_for(review.actor)):
                    document["shown"] = impact_context(review.actor, review.site, item.content_type, impact)
                self.definitions.append(document | {"fields": item.revised.new.fields})
            else:
                self._place(DiffEntry(self, item))
        # What cannot go through is read first, and then what has a note.
        self.cards.sort(key=lambda card: (not card.diff.problem, card.entry not in self.notes))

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
        return len({row.item.diff.content_type for row in self.rows}) > 1

    @cached_property
    def percent_range(self) -> tuple[Decimal, Decimal] | None:
        moved = [row for row in self.rows if row.before and row.after is not None and is_number(row.field)]
        if len(moved) < 2:
            return None
        least, most = (
            end(moved, key=lambda row: (row.after - row.before) / abs(row.before)) for end in (min, max)
        )
        return least.percent or Decimal(), most.percent or Decimal()

    @cached_property
    def citing_pages(self) -> dict[str, list[tuple[str, str]]]:
        """The live entries whose resolved text will alter, each with the (entry, field label) facts that do it."""
        cited = self.review.citing_texts.items()
        return {page: [(entry, field.label) for entry, field in facts] for page, facts in cited}

    def _place(self, item: DiffEntry) -> None:
        diff, action = item.diff, item.diff.action
        self.entries[item.entry] = item
        self.actions[action] += 1
        change = item.live or item.draft
        if (
            change
            and action == "update"
            and not (item.live and item.draft)
            and not diff.problem
            and len(diff.operations) == 1
            # A card has room to show the file.
            and diff.content_type.name != ASSET_TYPE
            and all(is_short(each.field) and each.field.kind.name != "file" for each in change.values)
        ):
            self.rows += [
                DiffRow(item, each, each.field, each.before, each.after, not item.live)
                for each in change.values
            ]
            return
        self.cards.append(item)
        # Its numbers stand in the table too, where they can be sorted among the others.
        if change and change.after is not None:
            self.rows += [
                DiffRow(item, value, *number, not item.live)
                for value in change.values
                for number in changed_numbers(value)
            ]
