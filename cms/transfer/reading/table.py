"""A table's columns, settled in a first pass over its rows, and its values, read in a second."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from cms.core.errors import Invalid
from cms.transfer.reading import name_hints
from cms.transfer.reading.cells import (
    FORMULA_ERROR,
    CellReader,
    DoubtfulCell,
    MissingCell,
    UnreadableCell,
    clean_cell,
    strip_formula_guard,
)
from cms.transfer.reading.column_inference import FormatEvidence, SourceColumn
from cms.transfer.reading.dates import DATE_ORDERS, impossible_date_message, parse_date_or_datetime
from cms.transfer.reading.field_names import comparable_name
from cms.transfer.reading.header_detection import Grid
from cms.transfer.reading.respelling import LONGEST_RESPELLED
from cms.transfer.reading.source import Cells, Document, Source
from cms.wording import did_you_mean, quoted

_MARKS = {"point": ".", "comma": ","}
_NUMBER_FLAGS = "--decimal point or --decimal comma"
_DATE_FLAGS = "--date-order dmy or --date-order mdy"

# What a spreadsheet may have written for a number, a date or a truth value.
_RESPELLABLE = re.compile(r"\d|^(?:TRUE|FALSE|WAHR|FALSCH|true|false)$")
_AS_EXPORTED = re.compile(r"-?\d+(?:\.\d\d?)?|\d{4}-\d\d-\d\d.*")
_ERROR_STARTS = "#EF"


def find_column(columns: list[SourceColumn], wanted: str, flag: str) -> SourceColumn:
    for same in (str.strip, comparable_name):
        for column in columns:
            if same(wanted) in (same(column.header), same(column.name)):
                return column
    headers = [column.header for column in columns if column.header]
    raise Invalid.at(flag, f"There is no column {quoted(wanted)}. {did_you_mean(wanted, headers)}")


class SourceTable:
    """`european` says that 1.234 may be over a thousand. `verbatim` is for Remit's own exports."""

    def __init__(
        self,
        source: Source,
        grid: Grid,
        columns: list[SourceColumn],
        *,
        european: bool,
        verbatim: bool = False,
    ) -> None:
        self._source, self.grid, self._verbatim = source, grid, verbatim
        self._blanks = {"", *source.options.blanks}
        self.columns, self.row_count = columns, 0
        for number, cells in grid.rows(source.notes):
            self.row_count += 1
            for column in columns:
                if cells[column.index] and (cell := clean_cell(cells[column.index])) not in self._blanks:
                    if "\0" in cell:
                        message = "It holds a NUL character. Remove it, or check --encoding."
                        raise Invalid.at(grid.place(number, column.header), message)
                    if cell[0] not in _ERROR_STARTS or not _is_formula_error(column, cell):
                        column.see(number, cell)
        self.columns = [column for column in columns if column.header or column.filled]
        self._marks = {mark for each in self.columns if each.may_be_numbers() for mark in each.numbers.only}
        self._orders = {order for each in self.columns if each.may_be_dates() for order in each.dates.only}
        self._european = european or "," in self._marks
        self._unsettled: set[int] = set()
        self._readers = {column.index: self._settle(column) for column in self.columns}

    def field(self, column: SourceColumn) -> Document:
        return self._readers[column.index].field

    def keep_as_text(self, column: SourceColumn) -> None:
        self._readers[column.index] = CellReader(self.field(column) | {"kind": "text"})

    def rows(
        self, *, with_cells: bool = False, only: Container[str] | None = None
    ) -> Iterator[tuple[int, dict[str, Any], Cells]]:
        """Each row's number, its values, and the cells that the loader should compare with what it has."""
        kept_thousandths = not self._european and any(column.has_thousandths for column in self.columns)
        readers = [
            (column, reader, (column.name, column.locale), reader.field["kind"], _is_exact(column, reader))
            for column in self.columns
            if only is None or column.name in only
            for reader in [self._readers[column.index]]
        ]
        for number, texts in self.grid.rows():
            data: dict[str, Any] = {}
            cells: Cells = {}
            for column, reader, path, kind, is_exact in readers:
                raw, value, fault, is_missing = texts[column.index], None, None, False
                if not raw:
                    if isinstance(raw, MissingCell):
                        fault, is_missing = raw.cause, True
                elif raw[0] in _ERROR_STARTS and _is_formula_error(column, raw) and raw not in self._blanks:
                    fault, is_missing = (
                        f"The cell holds {quoted(raw)}. Correct it, or pass --blank with that text.",
                        True,
                    )
                    message = f"A formula's error, {quoted(raw)}, is no value, and was left out."
                    self._source.notes.add("formula", message, self.grid.place(number, column.header))
                else:
                    try:
                        value = self._value(column, reader, raw)
                    except (UnreadableCell, DoubtfulCell) as error:
                        fault = _fault(column, clean_cell(raw), error)
                        # In an export it may be a respelling, which only the loader can tell.
                        if not (self._verbatim and with_cells and column.name[0] != "_"):
                            raise Invalid.at(self.grid.place(number, column.header), fault) from None
                if with_cells and (fault or (len(raw) <= LONGEST_RESPELLED and _RESPELLABLE.search(raw))):
                    text = strip_formula_guard(clean_cell(raw)) if self._verbatim else clean_cell(raw)
                    cells[path] = (column.header, text, kind, is_exact, fault, is_missing, kept_thousandths)
                if column.locale:
                    data.setdefault(column.name, {})[column.locale] = value
                else:
                    data[column.name] = value
            yield number, data, cells

    def _value(self, column: SourceColumn, reader: CellReader, raw: str) -> Any:
        if self._verbatim and reader.is_prose:
            return str(strip_formula_guard(raw))
        if (cell := clean_cell(raw)) in self._blanks:
            return None
        kind = reader.field["kind"]
        if reader.is_prose:
            return str(cell if kind == "text" else raw)
        if column.index in self._unsettled:
            value = self._read_alone(reader, cell)
        else:
            value = reader.read(strip_formula_guard(cell) if self._verbatim else cell)
        if kind == "datetime" and not reader.zone and not _has_offset(cell):
            message = "Times without an offset were read as UTC. --timezone names another zone."
            self._source.notes.add("timezone", message, f"column {quoted(column.header)}")
        return value

    def _read_alone(self, reader: CellReader, cell: str) -> Any:
        """An export's untouched cells say nothing of how the edited ones are spelled."""
        if _AS_EXPORTED.fullmatch(cell):
            return reader.read(cell)
        is_number = reader.field["kind"] in ("integer", "decimal")
        readings = []
        for each in (
            [replace(reader, mark=mark) for mark in ".,"]
            if is_number
            else [replace(reader, order=order) for order in DATE_ORDERS]
        ):
            with suppress(UnreadableCell):
                readings.append(each.read(cell))
        if not readings:
            return reader.read(cell)
        if readings[0] == readings[-1]:
            return readings[0]
        if is_number and ("," in cell) == self._european:
            return readings[self._european]
        raise DoubtfulCell(f"can be read in two ways. Pass {_NUMBER_FLAGS if is_number else _DATE_FLAGS}")

    def _settle(self, column: SourceColumn) -> CellReader:
        options, mark, order = self._source.options, ".", "dmy"
        is_exported = self._verbatim and bool(column.fixed)
        if column.may_be_numbers() and is_exported and not options.decimal:
            self._unsettled.add(column.index)
        elif column.may_be_numbers():
            self._check_currencies(column)
            marks = self._marks or (set() if self._european else self._plain_points(column))
            stated = _MARKS.get(options.decimal or "")
            mark = stated or self._convention(column, column.numbers, marks, _NUMBER_FLAGS) or mark
        if column.may_be_dates() and is_exported and not options.date_order and len(self._orders) != 1:
            self._unsettled.add(column.index)
        elif column.may_be_dates():
            order = (
                options.date_order
                or self._convention(column, column.dates, self._orders, _DATE_FLAGS)
                or order
            )
        field = column.fixed or {"kind": self._inferred(column, mark)}
        field = {"name": column.name, "label": column.header[:100] or column.name} | field
        return CellReader(field, mark, order, options.timezone, column.money, options.century)

    def _check_currencies(self, column: SourceColumn) -> None:
        if len(column.currencies) > 1:
            (first_row, first), (row, cell), *_ = sorted(column.currencies.values())
            raise Invalid.at(
                self.grid.place(row, column.header),
                f"{quoted(cell)} is not in the currency of {quoted(first)} in row {first_row}, and "
                f"{quoted(column.name)} holds only the number. Convert it, or give each currency a column.",
            )

    @staticmethod
    def _plain_points(column: SourceColumn) -> set[str]:
        """In a comma-separated file 1.234 is what it seems. 1,234 never is."""
        return {"."} if column.numbers.either and "." in column.numbers.either[1] else set()

    def _convention(
        self, column: SourceColumn, spelling: FormatEvidence, elsewhere: set[str], flags: str
    ) -> str | None:
        """The column's own cells decide, then the other columns. Nothing is guessed."""
        as_text = f"or --kind {column.name}=text to keep the column as it is"
        if len(spelling.only) > 1:
            (first_row, first), (row, cell) = sorted(spelling.only.values())
            message = f"{quoted(cell)} is not written like {quoted(first)} in row {first_row}."
            raise Invalid.at(self.grid.place(row, column.header), f"{message} Make them agree, {as_text}.")
        if len(shown := set(spelling.only) or elsewhere) == 1:
            return min(shown)
        if spelling.either:
            row, cell = spelling.either
            message = f"{quoted(cell)} can be read in two ways. Pass {flags}, {as_text}."
            raise Invalid.at(self.grid.place(row, column.header), message)
        return None

    def _inferred(self, column: SourceColumn, mark: str) -> str:
        kind = column.kind(mark)
        if impossible := column.impossible_date():
            row, cell = impossible
            raise Invalid.at(self.grid.place(row, column.header), impossible_date_message(cell, column.name))
        if odd := column.odd_one():
            (row, cell), what = odd
            place = self.grid.place(row, column.header)
            remedy = "Correct the cell, or pass --blank with that text if it stands for no value"
            # A price kept as text could be neither compared nor bounded, which is worse than asking.
            if column.money and what == "number":
                as_text = f"--kind {column.name}=text keeps the column as it is"
                raise Invalid.at(
                    place, f"{quoted(cell)} is not a number, as the others are. {remedy}; {as_text}."
                )
            message = f"{quoted(column.header)} was kept as text, since {quoted(cell)} is no plain {what}."
            self._source.notes.add("kept_as_text", message, place)
        elif doubt := column.doubt(kind):
            self._source.notes.add("column_kind", doubt)
        return kind


def _is_formula_error(column: SourceColumn, cell: str) -> bool:
    """A price is never left out without asking."""
    return not column.money and bool(FORMULA_ERROR.fullmatch(cell))


def _is_exact(column: SourceColumn, reader: CellReader) -> bool:
    named = name_hints.CODE.search(column.name) or name_hints.IDENTIFIER.search(column.name)
    return bool(column.fixed and (named or reader.field.get("unique")))


def _fault(column: SourceColumn, cell: str, error: ValueError) -> str:
    if isinstance(error, DoubtfulCell):
        return f"{quoted(cell)} {error}."
    return (
        f"{quoted(cell)} is not {error}, which {quoted(column.name)} holds. Correct the cell, "
        "or pass --blank with that text if it stands for no value."
    )


def _has_offset(cell: str) -> bool:
    moment = parse_date_or_datetime(cell)
    return isinstance(moment, datetime) and moment.tzinfo is not None
