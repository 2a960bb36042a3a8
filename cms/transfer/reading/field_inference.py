"""Working out fields from objects whose values have types already: JSON and front matter."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from cms.core import limits
from cms.core.errors import Invalid
from cms.schema.kinds import FIELD_KINDS
from cms.transfer.reading import name_hints
from cms.transfer.reading.cells import STRUCTURED, CellReader, DoubtfulCell, UnreadableCell, is_prose_field
from cms.transfer.reading.column_inference import HTML, FormatEvidence
from cms.transfer.reading.dates import (
    DATE_ORDERS,
    impossible_date_message,
    impossible_part,
    parse_date_or_datetime,
)
from cms.transfer.reading.field_names import comparable_name, snake_case, unique_name
from cms.transfer.reading.numbers import as_json, parse_number
from cms.transfer.reading.source import Document, Source
from cms.wording import quoted

_WIDER = (({"integer", "decimal"}, "decimal"), ({"date", "datetime"}, "datetime"))


class FieldInferrer:
    """Call `see` for every object first, then `fields` and `convert`. Fractions must be given as `Decimal`."""

    def __init__(self, source: Source, type_name: str, fixed: Mapping[str, Document] | None = None) -> None:
        self._source = source
        self._fixed = {**(fixed or {}), **source.known_fields(type_name)}
        self._stated = {comparable_name(name): kind for name, kind in source.options.kinds.items()}
        self._labels: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._kinds: dict[str, set[str]] = {}
        self._dates: dict[str, FormatEvidence] = {}
        # By field: where its first value that names no real day or time is, and that value.
        self._impossible: dict[str, tuple[str, str]] = {}
        self._settled: dict[str, Document] = {}

    def see(self, document: Mapping[str, Any], where: str) -> None:
        _check_depth(document, where)
        if len(document) > limits.FIELDS_PER_TYPE:
            raise Invalid.at(where, f"It has over {limits.FIELDS_PER_TYPE} fields.")
        for key, value in document.items():
            name = self._names.get(key) or self._name(key, document, where)
            kinds = self._kinds[name]
            if isinstance(value, list):
                kinds.add("many")
                kinds.update("json" if item is None else self._kind(name, item, where) for item in value)
            elif value not in (None, ""):
                kinds.add(self._kind(name, value, where))

    def _kind(self, name: str, value: Any, where: str) -> str:
        """Many programs write prices and dates as text."""
        kind = _kind_of(value)
        if not isinstance(value, str):
            return kind
        if value in self._source.options.blanks:
            return "blank"
        if name_hints.MONEY.search(name) and "," not in value and parse_number(value, ".") is not None:
            return "decimal"
        moments = {order: parse_date_or_datetime(value, order) for order in DATE_ORDERS}
        if not (moment := moments["dmy"] or moments["mdy"]):
            if impossible_part(value):
                self._impossible.setdefault(name, (where, value))
                return "impossible"
            return kind
        self._dates.setdefault(name, FormatEvidence()).see((0, value), dict(moments))
        return "datetime" if isinstance(moment, datetime) else "date"

    def _name(self, key: str, document: Mapping[str, Any], where: str) -> str:
        # `Title` in one object and `title` in the next are one field. In the same object they are two.
        name = unique_name(snake_case(key), {self._names.get(other, "") for other in document})
        self._names[key] = name
        self._labels.setdefault(name, key)
        self._kinds.setdefault(name, set())
        if len(self._kinds) > limits.FIELDS_PER_TYPE:
            raise Invalid.at(where, f"With {quoted(key)} there are over {limits.FIELDS_PER_TYPE} fields.")
        return name

    def fields(self) -> list[Document]:
        self._settled = self._settled or {name: self._field(name) for name in self._kinds}
        return list(self._settled.values())

    def _field(self, name: str) -> Document:
        if name in self._fixed:
            return {"name": name} | self._fixed[name]
        kinds = self._kinds[name] - {"many", "blank"}
        if "impossible" in kinds:
            kinds.remove("impossible")
            self._refuse_impossible_date(name, kinds)
            kinds.add("text")
        kind = min(kinds) if len(kinds) == 1 else next((to for pair, to in _WIDER if kinds == pair), "text")
        if "json" in kinds or "html" in kinds:
            kind = "json" if "json" in kinds else "html"
        elif (
            kind == "integer"
            and (name_hints.MONEY.search(name) or name_hints.MEASURE.search(name))
            and name != "weight"
        ):
            kind = "decimal"
        elif kind == "decimal" and name_hints.IDENTIFIER.search(name):
            kind = "text"
        elif kind == "text" and kinds & {"integer", "decimal", "boolean"}:
            message = (
                f"{quoted(name)} was kept as text: its values are of several kinds, or too long for numbers."
            )
            self._source.notes.add("kept_as_text", message)
        kind = self._stated.get(comparable_name(name), kind)
        many = {"many": True} if "many" in self._kinds[name] and kind != "json" else {}
        return {"name": name, "label": self._labels[name][:100] or name, "kind": kind} | many

    def _refuse_impossible_date(self, name: str, other_kinds: set[str]) -> None:
        where, value = self._impossible[name]
        are_dates = other_kinds <= {"date", "datetime"} and (other_kinds or impossible_part(value) == "time")
        if are_dates and comparable_name(name) not in self._stated:
            raise Invalid.at(where, impossible_date_message(value, name))

    def convert(self, document: Mapping[str, Any], where: str) -> dict[str, Any]:
        self.fields()
        data: dict[str, Any] = {}
        for key, value in document.items():
            field = self._settled[name := self._names[key]]
            if data.get(name) is not None:
                raise Invalid.at(where, f"{quoted(key)} and another key both name the field {quoted(name)}.")
            try:
                data[name] = self._value(field, value)
            except UnreadableCell as expected:
                raise Invalid.at(f"{where}, {quoted(key)}", f"{quoted(value)} is not {expected}.") from None
            except DoubtfulCell as doubt:
                raise Invalid.at(f"{where}, {quoted(key)}", f"{quoted(value)} {doubt}.") from None
        return data

    def _value(self, field: Document, value: Any) -> Any:
        if (
            value is None
            or field["kind"] in STRUCTURED
            or (field.get("localized") and isinstance(value, dict))
        ):
            return to_json_value(value)
        if field.get("many"):
            items = value if isinstance(value, list) else [value]
            return [self._scalar(field, item) for item in items if item not in (None, "")]
        return self._scalar(field, value)

    def _scalar(self, field: Document, value: Any) -> Any:
        if isinstance(value, list | dict):
            if not FIELD_KINDS[field["kind"]].is_built_in:
                return to_json_value(value)
            raise UnreadableCell(f"one value of the kind {quoted(field['kind'])}")
        if field["kind"] in ("integer", "decimal") and _kind_of(value) in ("integer", "decimal"):
            return to_json_value(value)
        text = str(value).lower() if isinstance(value, bool) else str(value)
        options = self._source.options
        if text in options.blanks or (not text and not is_prose_field(field)):
            return None
        order = options.date_order or (self._order(field["name"]) if "date" in field["kind"] else "dmy")
        return CellReader(field, order=order, zone=options.timezone, century=options.century).scalar(text)

    def _order(self, name: str) -> str:
        spelling = self._dates.get(name, FormatEvidence())
        if spelling.either and len(spelling.only) != 1:
            message = f"{quoted(spelling.either[1])} can be read in two ways. Pass --date-order dmy or mdy"
            raise Invalid.at(quoted(name), f"{message}, or --kind {name}=text.")
        return min(spelling.only, default="dmy")


def to_json_value(value: Any) -> Any:
    """As JSON holds it. A number that a double would round stays text."""
    if isinstance(value, dict):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_json_value(item) for item in value]
    if isinstance(value, Decimal | int) and _kind_of(value) == "text":
        return str(value)
    return as_json(value) if isinstance(value, Decimal) else value


def _kind_of(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int):
        return "integer" if abs(value) <= limits.SAFE_INTEGER else "text"
    if isinstance(value, Decimal):
        exact = value.is_finite() and abs(value.adjusted()) < 15 and Decimal(f"{float(value):.15g}") == value
        return "decimal" if exact else "text"
    if not isinstance(value, str):
        return "json"
    return "html" if HTML.search(value) else "text"


def _check_depth(document: Any, where: str) -> None:
    level = [document]
    for _ in range(limits.NESTING):
        nested = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [item for items in nested for item in items if isinstance(item, dict | list)]):
            return
    raise Invalid.at(where, f"It is nested more than {limits.NESTING} deep.")
