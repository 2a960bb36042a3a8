"""The whole form: which parts were changed, what is wrong with them, and which clash with someone else's."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import QueryDict

from cms.core.errors import Invalid, Problem
from cms.core.ids import ids_in
from cms.core.strict_json import parse_json, same_json
from cms.editing.form.bound_fields import BoundEntryField, BoundItem, blank_rows
from cms.editing.form.posted_data import PostedData
from cms.editing.form.text_merge import merge_texts
from cms.entries.diff import FieldPath, value_at
from cms.schema.asset_type import MEASURED_FIELDS
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema

Shown = Mapping[str, Any]


@dataclass(frozen=True)
class EditConflict:
    base: Any
    mine: Any
    theirs: Any
    # For a text in which the two edits do not touch. The control then holds this, and not `mine`.
    both: str | None = None

    @property
    def mine_as_json(self) -> str:
        return json.dumps(self.mine)

    @property
    def both_as_json(self) -> str:
        return json.dumps(self.both)


@dataclass(frozen=True)
class EntryFormField:
    """A top-level field, with a slot for each locale."""

    field: Field
    slots: list[BoundEntryField]

    @property
    def open_slot(self) -> BoundEntryField:
        return min(
            self.slots,
            key=lambda slot: (not (slot.has_errors or slot.conflict), slot.is_locked, not slot.is_changed),
        )

    @property
    def needs_attention(self) -> bool:
        return any(slot.has_errors or slot.conflict for slot in self.slots)


class EntryForm:
    """`data` is the entry's data as the page showed it, and `inputs` is what the browser posted."""

    def __init__(
        self, site: SiteSchema, content_type: Definition, data: Shown, inputs: QueryDict | None = None
    ) -> None:
        self.site, self.content_type = site, content_type
        self.errors: list[str] = []
        # The deleted entry cannot be restored whole, and the form says so.
        self.holds_unfit_values = False
        posted = None if inputs is None else PostedData(inputs)
        measured = MEASURED_FIELDS if content_type.name == ASSET_TYPE else ()
        # What an upload took from the file is shown, and has no control.
        self.measured = [(content_type.by_name[name], data[name]) for name in measured if name in data]
        self.fields = [
            EntryFormField(field, list(self._slots(field, data, posted)))
            for field in content_type.fields
            if field.name not in measured
        ]
        # Typed into fields that the type has lost since the page was opened.
        self.strays = posted.unread("data.") if posted else {}

    @classmethod
    def blank(cls, site: SiteSchema, content_type: Definition, given: Shown) -> "EntryForm":
        defaults = {field.name: field.default_in(site.default_locale) for field in content_type.fields}
        return cls(site, content_type, {**defaults, **given})

    def _slots(self, field: Field, data: Shown, posted: PostedData | None) -> Iterator[BoundEntryField]:
        for locale in self.site.locales_of(field):
            name = f"data.{field.name}.{locale}".rstrip(".")
            slot = BoundEntryField(field, name, value_at(data, FieldPath(field.name, locale)), posted, locale)
            if posted and posted.text(f"keep.{name}") == "theirs":
                slot = BoundEntryField(field, name, slot.original, None, locale)
            elif posted and posted.text(f"keep.{name}") == "only-mine" and _is_one_text(field):
                both, mine = (str(parse_json(posted.text(f"{each}.{name}"))) for each in ("both", "mine"))
                # The control held both. What was typed into it since is kept, with or without their edit.
                if slot.value and (text := merge_texts(both, slot.value, mine)) is not None:
                    slot = _with_text(slot, text)
            yield slot

    @property
    def slots(self) -> list[BoundEntryField]:
        return [slot for each in self.fields for slot in each.slots]

    @property
    def sections(self) -> list[tuple[str, list[EntryFormField]]]:
        """Each stands where its first field does. The fields that name none make one without a name."""
        by_name: dict[str, list[EntryFormField]] = {}
        for each in self.fields:
            by_name.setdefault(each.field.section, []).append(each)
        return list(by_name.items())

    @cached_property
    def is_translatable(self) -> bool:
        return any(len(each.slots) > 1 for each in self.fields)

    @property
    def blank_rows(self) -> list[BoundItem]:
        return [row for field in self.content_type.fields for row in blank_rows(field)]

    @property
    def has_errors(self) -> bool:
        return bool(self.errors) or any(slot.has_errors for slot in self.slots)

    @property
    def marked(self) -> list[Field]:
        return [each.field for each in self.fields if each.needs_attention]

    @property
    def conflicts(self) -> list[BoundEntryField]:
        return [slot for slot in self.slots if slot.conflict]

    @property
    def linked_ids(self) -> set[str]:
        """The entries that its references, errors and conflicts name."""
        items = [*(item for slot in self.slots for item in slot.walk()), *self.blank_rows]
        linked = [each.typed for item in items for each in item.walk() if each.field.kind.is_link]
        errors = [slot.errors for slot in self.slots] + [item.errors for item in items]
        return {*linked, *ids_in(repr([self.errors, errors, [slot.conflict for slot in self.conflicts]]))}

    def changes(self, onto: Shown | None = None) -> dict[str, Any]:
        """Each part that was changed, whole. Alone, they are the data of an update in the mode `set`."""
        data = dict(onto or {})
        for slot in self.slots:
            if slot.is_changed:
                name = slot.field.name
                data[name] = data.get(name, {}) | {slot.locale: slot.value} if slot.locale else slot.value
        return data

    def rebased(self, current: Shown) -> "EntryForm":
        """The form with what was typed applied to a newer version. Where both sides changed a value, it holds both."""
        form = EntryForm(self.site, self.content_type, self.changes(onto=current))
        for typed, shown in zip(self.fields, form.fields, strict=True):
            for place, mine in enumerate(typed.slots):
                if conflict := _conflict(mine, value_at(current, FieldPath(mine.field.name, mine.locale))):
                    if conflict.both is not None:
                        shown.slots[place] = _with_text(shown.slots[place], conflict.both)
                    shown.slots[place].conflict = conflict
                shown.slots[place].original = value_at(current, FieldPath(mine.field.name, mine.locale))
        return form

    def add_error(self, problem: Problem) -> None:
        if isinstance(problem, Invalid):
            for fault in problem.field_errors:
                # In a change set, the path starts with the operation's place.
                if not self._add_error_at(fault.path.partition("data.")[2], fault.message):
                    self.errors.append(fault.message)
        elif not self._add_error_at(problem.members.get("field") or "", problem.detail):
            self.errors.append(problem.detail)

    def _add_error_at(self, path: str, message: str) -> bool:
        name, *rest = path.split(".")
        slots = [slot for slot in self.slots if slot.field.name == name]
        if not slots:
            return False
        if named := [slot for slot in slots if slot.locale and rest[:1] == [slot.locale]]:
            named[0].add_error(rest[1:], message)
        else:
            next((slot for slot in slots if slot.is_changed), slots[0]).add_error(rest, message)
        return True


def _conflict(mine: BoundEntryField, theirs: Any) -> EditConflict | None:
    if not mine.is_changed or same_json(theirs, mine.original) or same_json(theirs, mine.value):
        return None
    texts = mine.original, mine.value, theirs
    return EditConflict(*texts, merge_texts(*texts) if _is_one_text(mine.field) and all(texts) else None)


def _is_one_text(field: Field) -> bool:
    return field.kind.is_prose and not field.many


def _with_text(slot: BoundEntryField, text: str) -> BoundEntryField:
    """The slot as if this had been typed into it."""
    holding = BoundEntryField(slot.field, slot.name, text, None, slot.locale)
    holding.original = slot.original
    return holding
