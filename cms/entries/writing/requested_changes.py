"""Working out what a client's data asks to change.

A value that is not valid still counts as a change, so that the scope can refuse it before validation does.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cms.core.errors import FieldError, Invalid
from cms.core.strict_json import merge_patch, same_json
from cms.entries.diff import FieldPath, cached_field_path, value_at
from cms.entries.writes import TextEdit
from cms.entries.writing.repeated_data_limit import RepeatedDataLimit
from cms.entries.writing.size_limits import check_entry_size
from cms.schema.cleaning import ValueCleaner
from cms.schema.definition import Data, Definition
from cms.schema.facts import name_facts
from cms.schema.field import Field, FieldList
from cms.schema.values import items_of, leaves_of, map_part, nested_fields, parts_by_locale, show_value
from cms.wording import did_you_mean, listed, quoted


@dataclass
class RequestedChanges:
    """The difference between `base` and what was sent. `content_type` is as the actor sees it."""

    content_type: Definition
    base: Data
    cleaner: ValueCleaner
    field_names: Mapping[str, str]
    repeated_data: RepeatedDataLimit
    values: dict[FieldPath, Any] = field(default_factory=dict)
    # Paths that only text edits change, with those edits.
    edited: dict[FieldPath, list[TextEdit]] = field(default_factory=dict)
    invalid_paths: list[FieldPath] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    field_errors: list[FieldError] = field(default_factory=list)

    @property
    def paths(self) -> tuple[FieldPath, ...]:
        return tuple(self.values | dict.fromkeys(self.invalid_paths))

    def read_data(self, sent: Mapping[str, Any], mode: str) -> None:
        if mode == "put":
            sent = dict.fromkeys(self.content_type.by_name) | dict(sent)
        by_name = self.content_type.by_name
        for name, value in sent.items():
            field = by_name.get(name) or self._field(name, f"data.{name[:80]}")
            if field is None:
                continue
            if field.is_plain and field.id not in self.base and not isinstance(value, dict):
                self._add(field, value)
                continue
            shown = show_value(field, self.base.get(field.id), self.field_names)
            if mode == "patch":
                value = merge_patch(shown, value)
            elif mode == "set" and field.localized and isinstance(value, dict):
                value = (shown or {}) | value
            for locale, before, part in self._parts(field, shown, value):
                if not same_json(before, part):
                    self._clean(field, locale, part)

    def read_edits(self, edits: Sequence[TextEdit]) -> None:
        by_data = set(self.values)
        for index, edit in enumerate(edits):
            field = self._field(edit.field, f"edits.{index}.field")
            if field is None:
                continue
            path = self._path_of(field, edit)
            try:
                if edit.locale is not None and not (field.localized and edit.locale in self.cleaner.locales):
                    has = listed(self.cleaner.locales if field.localized else ())
                    raise Invalid.at("locale", f"{quoted(field.name)} has no such locale. It has: {has}.")
                self._set(path, self._edit(field, self.values.get(path, value_at(self.base, path)), edit))
            except Invalid as invalid:
                self.invalid_paths.append(path)
                self.field_errors += invalid.under(f"edits.{index}")
            if path not in by_data:
                self.edited.setdefault(path, []).append(edit)

    def mark_all_changed(self, sent: Mapping[str, Any], edits: Sequence[TextEdit]) -> None:
        """Counts all that is named as changed, even where `base` has it. The edits are left to `reapply_edits`."""
        for name, value in sent.items():
            if field := self.content_type.by_name.get(name):
                for locale in value if field.localized else ("",):
                    path = FieldPath(field.id, locale)
                    self.values.setdefault(path, value_at(self.base, path))
        for index, edit in enumerate(edits):
            if field := self._field(edit.field, f"edits.{index}.field"):
                path = self._path_of(field, edit)
                self.values.setdefault(path, value_at(self.base, path))
                self.edited.setdefault(path, []).append(edit)

    def repeated(self, sent: Mapping[str, Any]) -> dict[FieldPath, Any]:
        """The values that are named and stay as `base` has them."""
        named = (
            FieldPath(field.id, locale)
            for name, value in sent.items()
            if (field := self.content_type.by_name.get(name))
            for locale in ((value or ()) if field.localized else ("",))
        )
        return {path: value_at(self.base, path) for path in named if path not in self.values}

    def reapply_edits(self, current: Data) -> tuple[dict[FieldPath, Any], list[FieldPath]]:
        """The values with the text edits made on `current` instead, and the paths where they no longer fit."""
        values, missed = dict(self.values), []
        for path in self.edited.keys() & self.values.keys():
            part = value_at(current, path)
            try:
                for edit in self.edited[path]:
                    part = self._edit(self.content_type.by_id[path.field], part, edit)
                values[path] = part
            except Invalid:
                missed.append(path)
        return values, missed

    def _field(self, name: str, where: str) -> Field | None:
        field = self.content_type.by_name.get(name)
        if field is None:
            self.unknown.append(name)
            # Looking for the nearest name is slow, and a request can hold any number of wrong ones.
            if len(self.unknown) <= 20:
                hint = did_you_mean(name, self.content_type.by_name)
                self.field_errors.append(
                    FieldError(where, f"{quoted(self.content_type.name)} has no field {quoted(name)}. {hint}")
                )
        return field

    def _path_of(self, field: Field, edit: TextEdit) -> FieldPath:
        return FieldPath(field.id, (edit.locale or self.cleaner.locales[0]) if field.localized else "")

    def _parts(self, field: Field, shown: Any, sent: Any) -> Iterator[tuple[str, Any, Any]]:
        if not field.localized:
            yield "", shown, sent
            return
        try:
            if sent is not None:
                self.cleaner.check_localized(sent)
        except Invalid as invalid:
            self.invalid_paths.append(FieldPath(field.id))
            self.field_errors += invalid.under(f"data.{field.name}")
            return
        shown, sent = shown or {}, sent or {}
        for locale in shown | sent:
            yield locale, shown.get(locale), sent.get(locale)

    def _add(self, field: Field, value: Any) -> None:
        """The short way, for a plain value where there was none: nearly all that an import writes."""
        try:
            if value is not None:
                self.values[cached_field_path(field.id)] = self.cleaner.item(field, value)
        except Invalid:
            self._clean(field, "", value)

    def _clean(self, field: Field, locale: str, part: Any) -> None:
        try:
            self._set(
                FieldPath(field.id, locale),
                None if part is None else self.cleaner.part_in(field, locale, part),
            )
        except Invalid as invalid:
            self.invalid_paths.append(FieldPath(field.id, locale))
            self.field_errors += invalid.under(
                f"data.{field.name}.{locale}" if locale else f"data.{field.name}"
            )

    def _set(self, path: FieldPath, part: Any) -> None:
        if same_json(part, value_at(self.base, path)):
            self.values.pop(path, None)
        else:
            self.values[path] = part

    def _edit(self, field: Field, part: Any, edit: TextEdit) -> Any:
        if not any(each.kind.is_prose for each in field.walk()):
            raise Invalid.at(
                "field", f"{quoted(field.name)} holds no running text. Send its value in `data`."
            )
        texts = [
            name_facts(item, self.field_names) for leaf, item in leaves_of(field, part) if leaf.kind.is_prose
        ]
        holders = [text for text in texts if edit.find in text]
        if not holders:
            raise Invalid.at("find", f"That text does not occur in {quoted(field.name)}. Copy it exactly.")
        if edit.all:
            # Measured before it is made, since a short edit can ask for a vast text.
            count, longer = sum(text.count(edit.find) for text in holders), len(edit.replace) - len(edit.find)
            check_entry_size(sum(map(len, holders)) + count * longer)
            self.repeated_data.count_replacements((count - 1) * max(longer, 0))
        elif len(holders) > 1 or holders[0].find(edit.find, holders[0].index(edit.find) + 1) >= 0:
            raise Invalid.at(
                "find",
                f"That text occurs more than once in {quoted(field.name)}. Quote more of it, or replace "
                'every occurrence with `"all": true`.',
            )

        def replace(leaf: Field, item: Any) -> Any:
            if leaf.kind.is_prose and edit.find in (text := name_facts(item, self.field_names)):
                return self.cleaner.item(leaf, text.replace(edit.find, edit.replace))
            return item

        return map_part(field, part, replace)


def fill_defaults(fields: FieldList, data: Any, cleaner: ValueCleaner, count: Callable[[Any], None]) -> None:
    """Fills a new entry's data in place, inside its groups and blocks too."""
    for each in fields.with_defaults:
        if each.id not in data:
            count(each.default)
            try:
                if (value := cleaner.value(each, each.default_in(cleaner.locales[0]))) is not None:
                    data[each.id] = value
            except Invalid as invalid:
                raise Invalid(invalid.under(f"default.{each.name}")) from None
    for each in fields.present_in(data) if fields.nested else ():
        if each.is_nested:
            for _, part in parts_by_locale(each, data.get(each.id)):
                for item in items_of(each, part):
                    fill_defaults(*nested_fields(each, item), cleaner, count)
