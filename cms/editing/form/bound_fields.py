"""A field bound to the form's data, as a tree with the same shape as the field's value.

Every node keeps its original value, and returns it as long as its widget is untouched. That is needed because a
browser does not send line endings, fractions of a second or empty text back unchanged.
"""

from collections.abc import Iterator
from typing import Any

from cms.core.errors import Invalid
from cms.core.strict_json import same_json
from cms.editing.form.posted_data import BLANK, PostedData
from cms.editing.form.widgets import CHECKBOXES, widget_for
from cms.schema.field import Block, Field

_SUMMARY_LENGTH = 120


class BoundItem:
    """One control, or one group or block with a slot for each of its fields. `name` is its input's."""

    def __init__(
        self, field: Field, name: str, original: Any, posted: PostedData | None, block: Block | None = None
    ) -> None:
        self.field, self.name, self.block = field, name, block
        self.list_name, _, self.key = name.rpartition(".")
        self.control = widget_for(field)
        self.errors: list[str] = []
        self.members: list[BoundEntryField] = []
        self.typed: Any = ""
        self.value = self._nest(original, posted) if field.is_nested else self._read(original, posted)

    def _read(self, original: Any, posted: PostedData | None) -> Any:
        shown = self.control.show(self.field, original)
        self.typed = self.control.read(posted, self.name) if posted and self.name in posted else shown
        if self.typed == shown:
            return original
        try:
            return self.control.parse(self.field, self.typed, original) if self.typed else None
        except Invalid as invalid:
            self.errors.append(invalid.detail)
            return original

    def _nest(self, original: Any, posted: PostedData | None) -> Any:
        fields, prefix, data = self.field.fields, self.name, original
        if self.block:
            fields, prefix = self.block.fields, f"{self.name}.data"
            data = original["data"] if original and original["type"] == self.block.name else None
        self.members = [
            BoundEntryField(f, f"{prefix}.{f.name}", (data or {}).get(f.name), posted) for f in fields
        ]
        values = {slot.field.name: slot.value for slot in self.members if slot.value is not None}
        if self.block:
            return {"type": self.block.name, "data": values}
        return values if values or self.field.many or original == {} else None

    @property
    def options(self) -> list[str]:
        return self.control.options(self.field, self.typed)

    @property
    def summary(self) -> str:
        """What a folded row shows of itself."""
        texts = (each.typed for each in self.walk() if each.field.kind.is_prose and each.typed)
        return next(texts, "")[:_SUMMARY_LENGTH]

    def walk(self) -> Iterator["BoundItem"]:
        yield self
        for slot in self.members:
            yield from slot.walk()

    def add_error(self, path: list[str], message: str) -> None:
        name, *rest = (path[1:] if self.block else path) or [""]
        if slot := next((each for each in self.members if each.field.name == name), None):
            slot.add_error(rest, message)
        else:
            self.errors.append(message)


class BoundEntryField:
    """A field in one locale. In a list, a row that was there at the start has its first position as its key."""

    def __init__(
        self, field: Field, name: str, original: Any, posted: PostedData | None, locale: str = ""
    ) -> None:
        self.field, self.name, self.original, self.locale = field, name, original, locale
        self.errors: list[str] = []
        self.conflict: Any = None
        # The person may not change it. A browser does not send it, so it keeps its value.
        self.is_locked = False
        # The default locale was changed after this translation was.
        self.is_stale = False
        self.is_list = field.many and widget_for(field) is not CHECKBOXES
        if not self.is_list:
            self.items = [BoundItem(field, name, original, posted)]
            self.value = self.items[0].value
            return
        originals = {str(index): each for index, each in enumerate(original or ())}
        is_posted = posted is not None and name in posted
        keys = posted.rows(name) if posted and is_posted else originals
        self.items = [row for key in keys if (row := self._row(key, originals.get(key), posted))]
        # A row left blank says nothing. Only a `json` list can have held a null from the start.
        self._kept = [
            row for row in self.items if row.value is not None or originals.get(row.key, ...) is None
        ]
        self.value = [row.value for row in self._kept] or (None if original else original)

    def _row(self, key: str, original: Any, posted: PostedData | None) -> BoundItem | None:
        name, block = f"{self.name}.{key}", None
        if self.field.blocks:
            chosen = (posted and posted.text(f"{name}.type")) or (original or {}).get("type")
            if (block := self.field.blocks.get(chosen or "")) is None:
                return None
        return BoundItem(self.field, name, original, posted, block)

    @property
    def label(self) -> str:
        return self.field.label_in(self.locale)

    @property
    def is_narrow(self) -> bool:
        return widget_for(self.field).narrow and not (self.field.many or self.locale or self.conflict)

    @property
    def is_changed(self) -> bool:
        return not same_json(self.value, self.original)

    @property
    def is_typed_in(self) -> bool:
        return self.is_changed or self.has_errors

    @property
    def has_errors(self) -> bool:
        return bool(self.errors) or any(
            item.errors or any(slot.has_errors for slot in item.members) for item in self.items
        )

    def walk(self) -> Iterator[BoundItem]:
        for item in self.items:
            yield from item.walk()

    def add_error(self, path: list[str], message: str) -> None:
        """Puts a fault beside the innermost control that its path names."""
        if not self.is_list:
            self.items[0].add_error(path, message)
        elif path and path[0].isdigit() and int(path[0]) < len(self._kept):
            self._kept[int(path[0])].add_error(path[1:], message)
        else:
            self.errors.append(message)


def blank_rows(field: Field) -> Iterator[BoundItem]:
    """A row for the browser to copy, for each list in the field and each of its blocks."""
    for each in field.walk():
        for block in each.blocks.values():
            yield BoundItem(each, BLANK, {"type": block.name, "data": _defaults(block.fields)}, None, block)
        if each.many and not each.blocks and widget_for(each) is not CHECKBOXES:
            yield BoundItem(each, BLANK, _defaults(each.fields) or None, None)


def _defaults(fields: tuple[Field, ...]) -> dict[str, Any]:
    return {field.name: field.default for field in fields if field.default is not None}
