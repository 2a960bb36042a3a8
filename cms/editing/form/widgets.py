"""How each kind of value is shown in a control, and read back from what was typed there."""

import json
import re
from typing import Any

from rapidfuzz.distance import Indel

from cms.admin.conventions import get_convention
from cms.core.strict_json import parse_json
from cms.editing.form.posted_data import PostedData, normalize_newlines
from cms.schema.field import Field

_UNEVEN_OFFSETS = ("-09:30", "-03:30", "+03:30", "+04:30", "+05:30", "+05:45", "+06:30", "+09:30", "+10:30")
_OFFSETS = (*(f"{hours:+03}:00" for hours in range(-12, 15) if hours), *_UNEVEN_OFFSETS)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LOCAL_TIME = len("2026-03-01T09:30:00")


class ValueWidget:
    """One line of text. A kind that a team adds gets this, through its `to_text` and `from_text`."""

    def __init__(self, template: str = "line", *, narrow: bool = False, keyboard: str = "") -> None:
        self.template = f"editing/controls/{template}.html"
        # Two narrow controls stand side by side.
        self.narrow = narrow
        self.keyboard = keyboard

    def show(self, field: Field, value: Any) -> Any:
        return "" if value is None else normalize_newlines(get_convention().to_input(field, value))

    def read(self, posted: PostedData, name: str) -> Any:
        """In the form that `show` gives, so that an untouched control reads as it was shown."""
        return posted.text(name)

    def parse(self, field: Field, typed: Any, original: Any) -> Any:
        return get_convention().from_input(field, typed) if typed.strip() else None

    def options(self, field: Field, typed: Any) -> list[str]:
        return []


class TextWidget(ValueWidget):
    def parse(self, field: Field, typed: Any, original: Any) -> Any:
        if original and 0 < original.count("\r\n") == original.count("\n"):
            return typed.replace("\n", "\r\n")
        return _with_line_ends_of(original, typed) if original and "\r" in original else typed


def _with_line_ends_of(original: str, typed: str) -> str:
    """A browser gives every line the same ending. The lines that were left alone get their own back."""
    old, new = _LINE.findall(original), _LINE.findall(typed)
    for same in Indel.opcodes([normalize_newlines(line) for line in old], new).as_matching_blocks():
        new[same.b : same.b + same.size] = old[same.a : same.a + same.size]
    return "".join(new)


class JsonWidget(ValueWidget):
    def show(self, field: Field, value: Any) -> Any:
        return "" if value is None else json.dumps(value, indent=2, ensure_ascii=False)

    def parse(self, field: Field, typed: Any, original: Any) -> Any:
        return parse_json(typed) if typed.strip() else None


class DateTimeWidget(ValueWidget):
    """The time as it reads on the clock, and that clock's offset."""

    def show(self, field: Field, value: Any) -> Any:
        return (value[:_LOCAL_TIME], "Z" if value.endswith("Z") else value[-6:]) if value else ()

    def read(self, posted: PostedData, name: str) -> Any:
        time, offset = posted.text(name), posted.text(f"{name}:offset") or "Z"
        return (f"{time}:00" if time.count(":") == 1 else time, offset) if time else ()

    def parse(self, field: Field, typed: Any, original: Any) -> Any:
        return "".join(typed)

    def options(self, field: Field, typed: Any) -> list[str]:
        offsets = {*_OFFSETS, *typed[1:]} - {"Z"}
        west = sorted((each for each in offsets if each.startswith("-")), reverse=True)
        return [*west, "Z", *sorted(offsets - set(west))]


class ReferenceWidget(ValueWidget):
    def options(self, field: Field, typed: Any) -> list[str]:
        return field.kind.targets(field.options)


class ChoiceWidget(ValueWidget):
    def parse(self, field: Field, typed: Any, original: Any) -> Any:
        return typed

    def options(self, field: Field, typed: Any) -> list[str]:
        return list(dict.fromkeys([*field.options["choices"], *filter(None, [typed])]))


class MultipleChoiceWidget(ValueWidget):
    """A whole list of choices, as boxes to tick."""

    def show(self, field: Field, value: Any) -> Any:
        return set(map(normalize_newlines, value or ()))

    def read(self, posted: PostedData, name: str) -> Any:
        return set(posted.texts(name))

    def parse(self, field: Field, typed: Any, original: Any) -> Any:
        in_order = dict.fromkeys([*(original or ()), *self.options(field, typed)])
        return [choice for choice in in_order if choice in typed]

    def options(self, field: Field, typed: Any) -> list[str]:
        return list(dict.fromkeys([*field.options["choices"], *sorted(typed)]))


CHECKBOXES = MultipleChoiceWidget("choices")
_DEFAULT_WIDGET = ValueWidget()
_FORMATTED = TextWidget("prose")
WIDGETS: dict[str, ValueWidget] = {
    "text": TextWidget("text"),
    "slug": ValueWidget(),
    "url": ValueWidget(keyboard="url"),
    "email": ValueWidget(keyboard="email"),
    # A phone's number pad may have no minus sign and no point.
    "integer": ValueWidget(narrow=True),
    "decimal": ValueWidget(narrow=True),
    "boolean": ValueWidget("boolean", narrow=True),
    "date": ValueWidget("date", narrow=True),
    "datetime": DateTimeWidget("datetime", narrow=True),
    "choice": ChoiceWidget("choice", narrow=True),
    "reference": ReferenceWidget("reference"),
    "file": ReferenceWidget("reference"),
    "json": JsonWidget("json"),
}


def widget_for(field: Field) -> ValueWidget:
    if field.many and field.kind.name == "choice":
        return CHECKBOXES
    if field.kind.editor_script:
        return _FORMATTED
    # A team's own prose must keep its line breaks.
    return WIDGETS.get(field.kind.name, WIDGETS["text"] if field.kind.is_prose else _DEFAULT_WIDGET)
