"""Converting stored values after a revision has changed a field's shape, or the site's locales."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cms.core.errors import Invalid
from cms.schema.facts import FACT_OPENING
from cms.schema.field import Field, load_fields
from cms.schema.locale_renaming import LocaleRenaming
from cms.schema.values import items_of, nested_fields, parts_by_locale
from cms.wording import listed, quoted


def storage_shape(field: Field) -> tuple[Any, ...]:
    # Change sets store a hash of this, so a block that was never renamed must give just its name.
    blocks = {
        name if block.id == name else f"{name}/{block.id}": {f.id: storage_shape(f) for f in block.fields}
        for name, block in field.blocks.items()
    }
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
    # Whether text gets its new kind's markup, and a field that goes back to a shape gets back the value that it had.
    # Release 1 did neither, and what its revisions left must stay as it is.
    faithful: bool = True
    renaming: LocaleRenaming | None = None
    # The ids of the fields that `renaming` applies to.
    localized: frozenset[str] = frozenset()

    @classmethod
    def of_locales(cls, reshape: Mapping[str, Any], revision: int) -> "DataConversion":
        renaming, fields = LocaleRenaming(reshape["locales"]), frozenset(reshape["fields"])
        return cls(revision, "", {}, frozenset(), renaming=renaming, localized=fields)

    @classmethod
    def between(
        cls,
        before: Mapping[str, Any],
        after: Mapping[str, Any],
        revision: int,
        locale: str,
        faithful: bool = True,
    ) -> "DataConversion":
        old = {field.id: field for field in load_fields(before)}
        pairs = [(old[new.id], new) for new in load_fields(after) if new.id in old]
        changed = {new.id: (was, new) for was, new in pairs if storage_shape(was) != storage_shape(new)}
        return cls(revision, locale, changed, frozenset(old) - {new.id for _, new in pairs}, faithful)

    def convert(self, field_id: str, value: Any) -> Any:
        """The value in the new shape, or `Invalid` if something would be lost."""
        old, new = self.changed[field_id]
        converted = {
            locale or self.locale: self._part(old, new, part) for locale, part in parts_by_locale(old, value)
        }
        converted = {locale: part for locale, part in converted.items() if part is not None}
        if new.localized:
            return converted or None
        if len(converted) > 1:
            raise Invalid.at("", f"It has values in several locales: {listed(converted)}.")
        return next(iter(converted.values()), None)

    def _part(self, old: Field, new: Field, part: Any) -> Any:
        converted = [self._item(old, new, item) for item in items_of(old, part)]
        if new.many:
            return None if part is None else converted
        if len(converted) > 1:
            raise Invalid.at("", "It has several items.")
        return converted[0] if converted else None

    def _item(self, old: Field, new: Field, item: Any) -> Any:
        if old.kind is new.kind:
            return self._nested(old, new, item) if new.is_nested else item
        if self.faithful and old.kind.is_formatted and new.kind.is_formatted:
            return new.kind.import_html(old.kind.export_html(item))
        return _reread(old, new, item)

    def _nested(self, old: Field, new: Field, item: Any) -> Any:
        block = new.block_with_id(old.blocks[item["type"]].id) if new.blocks else None
        if new.blocks and block is None:
            raise Invalid.at("", f"It holds a {quoted(item['type'])} block.")
        old_fields, data = nested_fields(old, item)
        was = {field.id: field for field in old_fields.present_in(data)}
        new_fields = block.fields if block else new.fields
        kept = {f.id: self._part(was[f.id], f, data[f.id]) for f in new_fields.present_in(was)}
        kept = {field_id: part for field_id, part in kept.items() if part is not None}
        return {"type": block.name, "data": kept} if block else kept


def convert_through(conversions: Sequence[DataConversion], field_id: str, value: Any) -> Any:
    """A value after each revision in turn, or `Invalid` if it does not fit the last."""
    held: list[tuple[Field, Any]] = []
    fault = None
    for each in conversions:
        if renaming := each.renaming:
            held = [(field, renaming.value(was) if field.localized else was) for field, was in held]
            if fault is None and field_id in each.localized:
                value = renaming.value(value)
        if field_id not in each.changed:
            continue
        old, new = each.changed[field_id]
        earlier = [was for field, was in held if storage_shape(field) == storage_shape(new)]
        if fault is None:
            held.append((old, value))
        if each.faithful and earlier:
            value, fault = earlier[-1], None
        elif fault is None:
            try:
                value = each.convert(field_id, value)
            except Invalid as invalid:
                fault = invalid
    if fault:
        raise fault
    return value


def _reread(old: Field, new: Field, item: Any) -> Any:
    """An item as another kind reads its text."""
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
