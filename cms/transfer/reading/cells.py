"""Reading one cell as a value of its field."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

import orjson

from cms.core.errors import Invalid
from cms.schema.kinds import FIELD_KINDS
from cms.transfer.reading.column_inference import TRUTH
from cms.transfer.reading.dates import (
    has_short_year,
    parse_date_or_datetime,
    parse_spreadsheet_date,
    to_aware_datetime,
)
from cms.transfer.reading.numbers import NumericCell, as_json, parse_number
from cms.transfer.reading.source import Document
from cms.wording import quoted

STRUCTURED = ("group", "blocks", "json")
_TRUTH = TRUTH | {"1": True, "0": False, "y": True, "n": False}
_YEARS_AHEAD = 10
# What a spreadsheet shows where a formula has failed, or a column is too narrow.
FORMULA_ERROR = re.compile(
    r"#(?:N/A|NV|DIV/0!|NAME\?|NULL!|NUM!|ZAHL!|REF!|BEZUG!|VALUE!|WERT!|SPILL!|CALC!|ERROR!|#{4,})|(?:Err|Fehler):5\d\d"
)
# An integer has room for one digit more than a decimal.
_WHOLE = {kind: re.compile(rf"-?[1-9][0-9]{{0,{more}}}") for kind, more in (("integer", 15), ("decimal", 14))}
# What makes a spreadsheet run a cell. Quotes before it count too, so that the guard can be taken off again.
FORMULA = re.compile(r"'*(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])")


class UnreadableCell(ValueError):
    """Its message is what the cell should have been, such as "a number"."""


class DoubtfulCell(ValueError):
    """Its message says how else the cell can be read, and which flag settles that."""


class MissingCell(str):
    """An empty cell that its author did not leave empty."""

    # What happened to it, and the way on.
    cause: str

    @classmethod
    def because(cls, cause: str) -> "MissingCell":
        cell = cls()
        cell.cause = cause
        return cell


def clean_cell(cell: str) -> str:
    """Without the spaces around it, and with accents spelled one way, whichever system saved it."""
    if type(cell) is NumericCell:
        return cell
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell.strip())


def is_prose_field(field: Document) -> bool:
    return FIELD_KINDS[field["kind"]].is_prose


def strip_formula_guard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell


@dataclass(frozen=True)
class CellReader:
    field: Document
    mark: str = "."
    order: str = "dmy"
    zone: str | None = None
    money: bool = False
    century: str | None = None

    @cached_property
    def is_prose(self) -> bool:
        return is_prose_field(self.field) and not self.field.get("many")

    def read(self, cell: str) -> Any:
        if self.field["kind"] in STRUCTURED or (self.field.get("many") and cell.startswith("[")):
            try:
                return orjson.loads(str(cell))
            except orjson.JSONDecodeError:
                raise UnreadableCell("JSON") from None
        if self.field.get("many"):
            return [self.scalar(part.strip()) for part in cell.split(",") if part.strip()]
        return self.scalar(cell)

    def scalar(self, cell: str) -> Any:
        kind = self.field["kind"]
        if kind in ("integer", "decimal"):
            if _WHOLE[kind].fullmatch(cell):
                return int(cell)
            number = parse_number(cell, self.mark, money=self.money)
            if number is None or (kind == "integer" and number % 1):
                raise UnreadableCell("a whole number" if kind == "integer" else "a number of up to 15 digits")
            return as_json(number)
        if kind == "boolean":
            if cell.lower() not in _TRUTH:
                raise UnreadableCell("true or false")
            return _TRUTH[cell.lower()]
        if kind in ("date", "datetime"):
            return self._moment(cell, kind)
        try:
            return FIELD_KINDS[kind].from_text(str(cell))
        except Invalid:
            raise UnreadableCell(f"a value of the kind {quoted(kind)}") from None

    def _moment(self, cell: str, kind: str) -> str:
        moment = parse_date_or_datetime(cell, self.order, surely=True) or parse_spreadsheet_date(cell)
        if moment is None:
            raise UnreadableCell("a date")
        if has_short_year(cell) and moment.year > date.today().year + _YEARS_AHEAD:
            if not self.century:
                years = f"{moment.year - 100} or {moment.year}"
                raise DoubtfulCell(
                    f"may be in {years}. Write the year in full, or pass --century 1900 or 2000"
                )
            moment = moment.replace(year=int(self.century) + moment.year % 100)
        if kind == "datetime":
            return to_aware_datetime(moment, self.zone).isoformat()
        if isinstance(moment, datetime) and moment.time() != time():
            raise UnreadableCell("a date without a time")
        return moment.isoformat()[:10]
