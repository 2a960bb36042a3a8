"""Converting stored values after a revision has changed a field's kind, `many`, `localized` or inner fields."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cms.core.errors import Invalid
from cms.schema.facts import FACT_OPENING
from cms.schema.field import Field, load_fields
from cms.schema.values import items_of, nested_fields, parts_by_locale
from cms.wording import listed, quoted


def storage_shape(field: Field) -> tuple[Any, ...]:
    blocks = {name: {f.id: storage_shape(f) for f in block.fields} for name, block in field.blocks.items()}
    return (
        field.kind.name,
        field.many,
        field.localized,
        {f.id: storage_shape(f) for f in field.fields},
        blocks,
    )


@dataclass(frozen=True)
class DataConversion:
    revision: int
    locale: str
    changed: Mapping[str, tuple[Field, Field]]
    dropped: frozenset[str]

    @classmethod
    def between(
        cls, before: Mapping[str, Any], after: Mapping[str, Any], revision: int, locale: str
    ) -> "DataConversion":
        old = {field.id: field for field in load_fields(before)}
        pairs = [(old[new.id], new) for new in load_fields(after) if new.id in old]
        changed = {new.id: (was, new) for was, new in pairs if storage_shape(was) != storage_shape(new)}
        return cls(revision, locale, changed, frozenset(old) - {new.id for _, new in pairs})

    def apply(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """A revision is refused while a draft or live value would not convert, so only old versions lose one."""
        converted = {field_id: value for field_id, value in data.items() if field_id not in self.changed}
        for field_id in self.changed.keys() & data.keys():
            with suppress(Invalid):
                if (value := convert(*self.changed[field_id], data[field_id], self.locale)) is not None:
                    converted[field_id] = value
        return converted


def convert(old: Field, new: Field, value: Any, default_locale: str) -> Any:
    """The value in the new shape, or `Invalid` if something would be lost."""
    converted = {
        locale or default_locale: _convert_part(old, new, part)
        for locale, part in parts_by_locale(old, value)
    }
    converted = {locale: part for locale, part in converted.items() if part is not None}
    if new.localized:
        return converted or None
    if len(converted) > 1:
        raise Invalid.at("", f"It has values in several locales: {listed(converted)}.")
    return next(iter(converted.values()), None)


def _convert_part(old: Field, new: Field, part: Any) -> Any:
    converted = [_convert_item(old, new, item) for item in items_of(old, part)]
    if new.many:
        return None if part is None else converted
    if len(converted) > 1:
        raise Invalid.at("", "It has several items.")
    return converted[0] if converted else None


def _convert_item(old: Field, new: Field, item: Any) -> Any:
    if old.kind is new.kind:
        return _convert_nested(old, new, item) if new.is_nested else item
    refused = Invalid.at("", f"This {quoted(old.kind.name)} value cannot become {quoted(new.kind.name)}.")
    if old.is_nested or new.is_nested or old.kind.is_link != new.kind.is_link:
        raise refused
    text = old.kind.to_text(item, {})
    if FACT_OPENING in text and old.kind.is_prose != new.kind.is_prose:
        raise refused
    converted = item if new.kind.name == "json" else new.kind.clean(new.kind.from_text(text), {})
    if (
        isinstance(converted, int)
        and len(text.lstrip("-")) > 1
        and text.lstrip("-")[0] == "0"
        and "." not in text
    ):
        raise Invalid.at("", "Its leading zeros would be lost.")
    return converted


def _convert_nested(old: Field, new: Field, item: Any) -> Any:
    if new.blocks and item["type"] not in new.blocks:
        raise Invalid.at("", f"It holds a {quoted(item['type'])} block.")
    old_fields, data = nested_fields(old, item)
    was = {field.id: field for field in old_fields.present_in(data)}
    new_fields = new.blocks[item["type"]].fields if new.blocks else new.fields
    kept = {f.id: _convert_part(was[f.id], f, data[f.id]) for f in new_fields.present_in(was)}
    kept = {field_id: part for field_id, part in kept.items() if part is not None}
    return {"type": item["type"], "data": kept} if new.blocks else kept
