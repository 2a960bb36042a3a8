"""Which fields a list shows, and how a value reads in a cell."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.html import strip_tags

from cms.admin.conventions import get_convention
from cms.editing.entry_cards import EntryCard
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.values import items_of

_USUAL_COLUMNS = 4
_ITEMS_IN_A_CELL = 3
_CELL_LENGTH = 120
_SHORT = 40


@dataclass(frozen=True)
class ListColumn:
    field: Field

    @property
    def sort_key(self) -> str | None:
        field = self.field
        if field.many or not field.kind.index:
            return None
        return f"data.{field.name}__title" if field.kind.is_link else f"data.{field.name}"

    @property
    def is_number(self) -> bool:
        return self.field.kind.name in ("integer", "decimal") and not self.field.many

    @property
    def is_short(self) -> bool:
        """Whether it is never worth cutting."""
        return self.field.kind.name in ("boolean", "date") and not self.field.many

    def items(self, data: Mapping[str, Any]) -> list[Any]:
        return items_of(self.field, data.get(self.field.name))[: _ITEMS_IN_A_CELL + 1]

    def text(self, data: Mapping[str, Any], cards: Mapping[str, EntryCard]) -> str:
        texts = [self._text(item, cards) for item in self.items(data)]
        return ", ".join(texts[:_ITEMS_IN_A_CELL] + ["…"] * (len(texts) > _ITEMS_IN_A_CELL))

    def _text(self, item: Any, cards: Mapping[str, EntryCard]) -> str:
        kind = self.field.kind
        if kind.is_link:
            return cards[item].title if item in cards else item
        if kind.name == "boolean":
            return "Yes" if item else "No"
        text = get_convention().show(self.field, item)
        if kind.is_formatted:
            text = html.unescape(strip_tags(kind.to_html(text[: 4 * _CELL_LENGTH]))).strip()
        return text[:_CELL_LENGTH]


def possible_columns(content_type: Definition) -> list[Field]:
    return [each for each in content_type.fields if each.kind.index and each != content_type.title_field]


def default_columns(content_type: Definition, sample: Sequence[Mapping[str, Any]]) -> list[Field]:
    """The short fields that vary most in the sample. After a wide import, most fields are empty or all the same."""

    def worth(field: Field) -> float:
        values = [data[field.name] for data in sample if field.name in data]
        is_long = not field.kind.is_link and sum(len(str(each)) for each in values) > _SHORT * len(values)
        if is_long or field.kind.is_formatted:
            return -1
        variety = min(len({str(each) for each in values}), 4) / 4
        return variety * len(values) * (1.5 if field.kind.name == "decimal" else 1)

    fields = possible_columns(content_type)
    ranked = sorted(fields, key=lambda field: (field != content_type.key_field, -worth(field)))
    best = [field for field in ranked[:_USUAL_COLUMNS] if worth(field) >= 0]
    return [field for field in fields if field in best]
