"""Working out a column's kind from all of its cells, without damaging any."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from cms.transfer.reading import name_hints
from cms.transfer.reading.dates import (
    DATE_ORDERS,
    impossible_part,
    parse_date_or_datetime,
    parse_spreadsheet_date,
)
from cms.transfer.reading.numbers import SIMPLE, NumericCell, currency_of, parse_number, places_of
from cms.transfer.reading.source import Document
from cms.wording import quoted

TRUTH = {"true": True, "false": False, "yes": True, "no": False, "wahr": True, "falsch": False}
HTML = re.compile(
    r"</(?:p|div|ul|ol|h[1-6]|table|span|strong|em|b|i|a)>|<(?:br|img|hr)\b[^<>]*>", re.IGNORECASE
)
_URL = re.compile(r"https?://[\w.-]+(?::\d+)?(?:[/?#][^\s,]*)?", re.ASCII)
_EMAIL = re.compile(r"[\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+", re.ASCII | re.IGNORECASE)
_FORMS: dict[str, Callable[[str], object]] = {
    "url": _URL.fullmatch,
    "email": lambda cell: len(cell) < 255 and _EMAIL.fullmatch(cell),
    "serial": parse_spreadsheet_date,
}

# A row's number and a cell of it.
Sample = tuple[int, str]


@dataclass
class FormatEvidence:
    """Which of two conventions a column's numbers, or its dates, follow."""

    fitting: int = 0
    only: dict[str, Sample] = field(default_factory=dict)
    either: Sample | None = None
    misfit: Sample | None = None

    def see(self, sample: Sample, readings: Mapping[str, object]) -> None:
        possible = [way for way, value in readings.items() if value is not None]
        self.fitting += bool(possible)
        if not possible:
            self.misfit = self.misfit or sample
        elif len(possible) == 1:
            self.only.setdefault(possible[0], sample)
        elif len(set(readings.values())) > 1:
            self.either = self.either or sample


class SourceColumn:
    def __init__(self, index: int, header: str, name: str, fixed: Document | None = None) -> None:
        self.index, self.header, self.name, self.fixed = index, header, name, fixed
        self.locale: str | None = None
        self.money = bool(name_hints.MONEY.search(name))
        self.dated = bool(name_hints.DATE.search(name)) or self._fixed_as("date", "datetime")
        self.filled = 0
        self.numbers, self.dates = FormatEvidence(), FormatEvidence()
        self.currencies: dict[str, Sample] = {}
        self.has_thousandths = False
        self._places: dict[str, set[int]] = {".": set(), ",": set()}
        # The decimal marks by which some number ends in a zero past its second place.
        self._padded: set[str] = set()
        self._has_times = self._has_html = False
        # For each cell that is no date, what `impossible_part` says.
        self._date_faults: set[str | None] = set()
        # The forms that every cell so far has.
        may_be_serial = self.dated or name_hints.SURE_DATE.search(name)
        self._all_are = {"url", "email", "serial"} if may_be_serial else {"url", "email"}
        self._words: set[str] = set()
        self._numeric = not fixed or self._fixed_as("integer", "decimal")
        self._temporal = not fixed or self._fixed_as("date", "datetime")

    def _fixed_as(self, *kinds: str) -> bool:
        return bool(self.fixed and self.fixed["kind"] in kinds and not self.fixed.get("many"))

    def see(self, row: int, cell: str) -> None:
        self.filled += 1
        # Past this, a column with nothing that fits is no longer tried as numbers or dates.
        still_open = self.filled <= 50 or self.fixed
        if self._numeric and (still_open or self.numbers.fitting):
            self._see_number(row, cell)
        if self._temporal and (still_open or self.dates.fitting):
            moments = {order: parse_date_or_datetime(cell, order, surely=self.dated) for order in DATE_ORDERS}
            self.dates.see((row, cell), moments)
            self._has_times |= any(isinstance(moment, datetime) for moment in moments.values())
            if None not in self._date_faults and not any(moments.values()):
                self._date_faults.add(impossible_part(cell))
        if not self.fixed:
            if len(self._words) < 10:
                self._words.add(cell[:10].lower())
            if "<" in cell and not self._has_html:
                self._has_html = bool(HTML.search(cell))
            if self._all_are:
                self._all_are = {form for form in self._all_are if _FORMS[form](cell)}

    def _see_number(self, row: int, cell: str) -> None:
        if (simple := SIMPLE.fullmatch(cell)) and not isinstance(cell, NumericCell):
            # What the rest would find, for the way that most are written.
            self.numbers.fitting += 1
            self._places["."].add(len(simple[1] or ".") - 1)
            if simple[1]:
                self.numbers.only.setdefault(".", (row, cell))
            else:
                self._places[","].add(0)
            return
        numbers = {mark: parse_number(cell, mark, money=self.money) for mark in ".,"}
        self.numbers.see((row, cell), numbers)
        self.has_thousandths |= cell[-4:-3] == "." and numbers["."] is not None and numbers[","] is not None
        for mark, number in numbers.items():
            if number is not None:
                self._places[mark].add(places := places_of(number))
                if places > 2 and cell.endswith("0") and not isinstance(cell, NumericCell):
                    self._padded.add(mark)
        if self.money and (currency := currency_of(cell)):
            self.currencies.setdefault(currency, (row, cell))

    def may_be_numbers(self) -> bool:
        if self.fixed:
            return self._numeric
        if (
            not self.filled
            or self.numbers.misfit
            or name_hints.CODE.search(self.name)
            or len(self.currencies) > 1
        ):
            return False
        plain = not (self.numbers.only or self.numbers.either) and self._places["."] == {0}
        return plain or not name_hints.IDENTIFIER.search(self.name)

    def may_be_dates(self) -> bool:
        return self._temporal if self.fixed else bool(self.filled and not self.dates.misfit)

    def kind(self, mark: str) -> str:
        if self._is_boolean():
            return "boolean"
        if self.filled and "serial" in self._all_are and name_hints.SURE_DATE.search(self.name):
            return "datetime" if any(self._places[mark]) else "date"
        if self.may_be_numbers():
            if self.money or name_hints.MEASURE.search(self.name):
                return "decimal"
            # 1930.500 beside 1959.1: no format pads only some numbers, so the zeros mean something.
            if len(self._places[mark]) > 1 and mark in self._padded:
                return "text"
            return "decimal" if any(self._places[mark]) else "integer"
        if self.may_be_dates():
            return "datetime" if self._has_times else "date"
        for kind, hint in (("url", name_hints.URL), ("email", name_hints.EMAIL)):
            if self.filled and kind in self._all_are and hint.search(self.name):
                return kind
        return "html" if self._has_html else "text"

    def _is_boolean(self) -> bool:
        asks = self.header.endswith("?") or bool(name_hints.FLAG.search(self.name))
        # A column of nothing but NO may well be Norway.
        if not self._words or (self._words == {"no"} and not asks):
            return False
        return self._words <= TRUTH.keys() or (asks and self._words <= {"0", "1"})

    def impossible_date(self) -> Sample | None:
        """The first cell that names no real day or time, if all the others are written as dates too."""
        if self.fixed or None in self._date_faults:
            return None
        return self.dates.misfit if "time" in self._date_faults or self._is_mostly_dates() else None

    def _is_mostly_dates(self) -> bool:
        is_code = name_hints.CODE.search(self.name) or name_hints.IDENTIFIER.search(self.name)
        return not is_code and self.dates.fitting * 2 >= self.filled

    def odd_one(self) -> tuple[Sample, str] | None:
        """The first cell that keeps a column of mostly numbers or dates from being one."""
        if self.fixed or name_hints.CODE.search(self.name) or name_hints.IDENTIFIER.search(self.name):
            return None
        for spelling, what in ((self.numbers, "number"), (self.dates, "date")):
            if spelling.misfit and spelling.fitting * 2 >= self.filled:
                return spelling.misfit, what
        return None

    def doubt(self, kind: str) -> str | None:
        """What a person would want to be told about the kind that was chosen."""
        name = quoted(self.header)
        if kind in ("date", "datetime") and "serial" in self._all_are:
            return (
                f"{name} was read as spreadsheet dates. If they are numbers, pass --kind {self.name}=decimal."
            )
        if kind in ("integer", "decimal") and "serial" in self._all_are:
            return f"{name} was read as numbers. If they are spreadsheet dates, pass --kind {self.name}=date."
        if kind == "decimal" and self.currencies:
            return f"{name} was read as numbers, without the {quoted(min(self.currencies))}."
        if kind == "text" and self.filled and (self.money or name_hints.MEASURE.search(self.name)):
            return f"{name} was kept as text, since its cells are not plain numbers."
        return None
