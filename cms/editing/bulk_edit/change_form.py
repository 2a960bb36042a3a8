"""One change to one field, as an editor asks for it, and as a part of a rule."""

from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict

from cms.admin.conventions import get_convention
from cms.admin.number_field import NumberField
from cms.changesets.rules.formulas import can_start_from, holds_a_number, takes_a_formula
from cms.core.errors import Invalid
from cms.entries.reading.conditions import FieldInLocale
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.kinds.texts import BaseTextKind
from cms.schema.site_schema import SiteSchema

# The boxes that each way of changing a field shows.
_BOXES = {
    "calculate": ("source", "percent", "add", "rounding", "ending", "round", "min", "max"),
    "replace": ("find", "replace"),
    "append": ("value",),
    "remove": ("value",),
    "set": ("value",),
    "copy": ("source",),
    "clear": (),
}
_WAYS = {
    "calculate": "Calculate",
    "replace": "Find and replace",
    "append": "Add to the list",
    "remove": "Remove from the list",
    "set": "Set to",
    "copy": "Copy another field",
    "clear": "Empty it",
}
_LARGEST = 10**12
_DIRECTIONS = [("nearest", "To the nearest"), ("down", "Down"), ("up", "Up")]


def editable_slots(site: SiteSchema, seen: Definition) -> dict[str, FieldInLocale]:
    """By the name that a rule has for each."""
    return {
        f"{field.name}.{locale}".rstrip("."): FieldInLocale(field, locale)
        for field in seen.fields
        for locale in site.locales_of(field)
    }


class ChangeForm(forms.Form):
    use_required_attribute = False

    def __init__(
        self, data: QueryDict | None, number: int, name: str, slots: dict[str, FieldInLocale]
    ) -> None:
        super().__init__(data, prefix=f"change{number}")
        self.number, self.name, self.slot = number, name, slots[name]
        field = self.slot.field
        self.label = field.label_in(self.slot.locale)
        sources = {
            key: each.field.label_in(each.locale)
            for key, each in slots.items()
            if can_start_from(field, each.field)
        }
        others = [pair for pair in sources.items() if pair[0] != name]
        value, self.link_types = _value_box(field), ",".join(field.kind.targets(field.options))
        offered = {
            "calculate": holds_a_number(field),
            "replace": any(each.kind.is_prose for each in field.walk()),
            "append": field.many and value,
            "remove": field.many and value,
            "set": not field.many and value,
            "copy": takes_a_formula(field) and others and not holds_a_number(field),
            "clear": True,
        }
        ways = [way for way in _WAYS if offered[way]]
        own = [(name, self.label)] if holds_a_number(field) else []
        boxes = _number_boxes(field) | {
            "source": forms.ChoiceField(label="Start from" if own else "From", choices=[*own, *others]),
            "find": forms.CharField(strip=False, help_text="Every occurrence, exactly as typed here."),
            "replace": forms.CharField(label="Replace with", strip=False),
            "value": value or forms.CharField(),
        }
        self.fields["how"] = forms.ChoiceField(label="Change", choices=[(way, _WAYS[way]) for way in ways])
        for key in dict.fromkeys(key for way in ways for key in _BOXES[way]):
            self.fields[key] = boxes[key]
            boxes[key].required = False

    @property
    def boxes(self) -> list[tuple[forms.BoundField, str]]:
        """Each with the ways that show it."""
        ways = {key: " ".join(way for way in _BOXES if key in _BOXES[way]) for key in self.fields}
        return [(self[key], shown_for) for key, shown_for in ways.items() if key != "how"]

    def clean(self) -> dict[str, Any]:
        typed, how = self.cleaned_data, self.cleaned_data.get("how", "clear")
        for key in [key for key in self.errors if key not in ("how", *_BOXES[how])]:
            del self.errors[key]
        needed = ["ending"] if how == "calculate" and typed.get("rounding") == "ending" else []
        for key in needed or [key for key in ("value", "find", "source") if key in _BOXES[how]]:
            if key not in self.errors and typed[key] in ("", None):
                self.add_error(key, "Fill this in.")
        if "value" in _BOXES[how] and not self.errors:
            try:
                typed["value"] = self._read_value(typed["value"])
            except Invalid as invalid:
                self.add_error("value", invalid.detail)
        if how == "calculate" and not self.errors and self._formula() == {}:
            self.add_error("percent", "Say how the number should change.")
        return typed

    def add_to(self, rule: dict[str, Any]) -> None:
        typed, field, locale = self.cleaned_data, self.slot.field, self.slot.locale
        match how := typed["how"]:
            case "replace":
                edit = {"find": typed["find"], "replace": typed["replace"], "all": True}
                rule["edits"].append({"field": field.name, "locale": locale or None} | edit)
            case "set" | "clear":
                value = typed["value"] if how == "set" else None
                earlier = rule["data"].get(field.name, {})
                rule["data"][field.name] = earlier | {locale: value} if locale else value
            case "append" | "remove":
                rule["set"].setdefault(self.name, {}).setdefault(how, []).extend(typed["value"])
            case _:
                rule["set"][self.name] = self._formula() if how == "calculate" else {"from": typed["source"]}

    def _read_value(self, text: str) -> Any:
        field = self.slot.field
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        read = get_convention().from_input
        items = [read(field, each) for each in (lines if field.many else [text.replace("\r\n", "\n")])]
        return items if field.many else items[0]

    def _formula(self) -> dict[str, Any]:
        typed = self.cleaned_data
        numbers = {key: typed[key] for key in ("add", "min", "max")}
        numbers["multiply"] = None if typed["percent"] is None else 1 + Decimal(repr(typed["percent"])) / 100
        numbers["ending"] = typed["ending"] if typed["rounding"] == "ending" else None
        formula: dict[str, Any] = {key: float(each) for key, each in numbers.items() if each is not None}
        if typed["rounding"].isdigit():
            formula["places"] = int(typed["rounding"])
        if typed["round"] not in ("", "nearest"):
            formula["round"] = typed["round"]
        return formula | ({} if typed["source"] == self.name else {"from": typed["source"]})


def _number_boxes(field: Field) -> dict[str, forms.Field]:
    def number(label: str, help_text: str = "", least: int = -_LARGEST) -> forms.Field:
        return NumberField(label=label, help_text=help_text, min_value=least, max_value=_LARGEST)

    places = 0 if field.kind.name == "integer" else field.options.get("places")
    names = ["A whole number", "1 decimal place", "2 decimal places"]
    usual = "No rounding" if places is None else names[places] if places < 3 else f"{places} decimal places"
    fewer = [(str(count), name) for count, name in enumerate(names) if places is None or count < places]
    return {
        "percent": number("Change by %", "−15 takes 15% off."),
        "add": number("Then add", "A negative number subtracts."),
        "rounding": forms.ChoiceField(
            label="Round to", choices=[("", usual), *fewer, ("ending", "A price ending")]
        ),
        "ending": number("Ending", f"Such as {get_convention().write_number(0.99)}, or 9.", least=0),
        "round": forms.ChoiceField(label="Round", choices=_DIRECTIONS),
        "min": number("At least"),
        "max": number("At most"),
    }


def _value_box(field: Field) -> forms.Field | None:
    """None for a field whose value is too much for one box."""
    if field.kind.is_link:
        return forms.CharField(label="Entry", widget=forms.HiddenInput)
    if field.kind.name == "boolean":
        return forms.ChoiceField(choices=[("true", "Yes"), ("false", "No")])
    if field.kind.name == "choice":
        return forms.ChoiceField(choices=[(each, each) for each in field.options["choices"]])
    if field.kind.name not in ("integer", "decimal", "date") and not isinstance(field.kind, BaseTextKind):
        return None
    if field.many or field.kind.is_formatted:
        return forms.CharField(
            widget=forms.Textarea({"rows": 3}), help_text="One on each line." if field.many else ""
        )
    return forms.CharField(widget=forms.TextInput({"type": "date"} if field.kind.name == "date" else {}))
