"""The rows and cards on one page of a review, and the address of any other."""

from collections.abc import Container
from functools import cached_property

from django.core.paginator import Paginator
from django.http import QueryDict

from cms.changesets.admin.diff_layout import DiffLayout
from cms.changesets.review.notes.note import Place

_ROWS_A_PAGE, _CARDS_A_PAGE = 250, 25


class DiffPages:
    def __init__(self, layout: DiffLayout, query: QueryDict, unexplained: Container[str] = ()) -> None:
        self.query = query
        self.all_rows, self.all_cards = layout.sorted_rows(query.get("sort", "")), layout.cards
        rows, cards = self.all_rows, self.all_cards
        notes = (
            {str(number): note for number, note in enumerate(layout.review.notes)} if "note" in query else {}
        )
        self.only_note = notes.get(query.get("note", ""))
        self.only_unexplained = bool(unexplained) and "unexplained" in query and not self.only_note
        if self.only_note or self.only_unexplained:
            entries = {place.entry for place in self.only_note.places} if self.only_note else unexplained
            rows = [row for row in rows if row.item.entry in entries]
            cards = [card for card in cards if card.entry in entries]
        self.rows = Paginator(rows, _ROWS_A_PAGE).get_page(query.get("page"))
        self.cards = Paginator(cards, _CARDS_A_PAGE).get_page(query.get("cards"))

    def address(self, place: Place) -> str:
        """Of the place's row if it has one, and else of its card."""
        index = self._row_indexes.get((place.entry, place.field))
        if index is None and place.entry in self._card_indexes:
            key, current, anchor = "cards", self.cards.number, f"entry-{place.entry}"
            number = self._card_indexes[place.entry] // _CARDS_A_PAGE + 1
        elif (index := self._row_indexes.get((place.entry, None)) if index is None else index) is not None:
            key, current, anchor = "page", self.rows.number, self.all_rows[index].anchor
            number = index // _ROWS_A_PAGE + 1
        else:
            return "#changes"
        if number == current and not (self.only_note or self.only_unexplained):
            return f"#{anchor}"
        query = self.query.copy()
        query.pop("note", None)
        query.pop("unexplained", None)
        query[key] = str(number)
        return f"?{query.urlencode()}#{anchor}"

    @cached_property
    def _row_indexes(self) -> dict[tuple[str, str | None], int]:
        """Under None is the entry's first row."""
        indexes: dict[tuple[str, str | None], int] = {}
        for index, row in enumerate(self.all_rows):
            for name in (row.value.field.name, None):
                indexes.setdefault((row.item.entry, name), index)
        return indexes

    @cached_property
    def _card_indexes(self) -> dict[str, int]:
        return {card.entry: index for index, card in enumerate(self.all_cards)}
