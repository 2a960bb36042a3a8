"""Finding the table in a grid of cells: its header, and the rows that are data."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from copy import copy
from itertools import islice

from cms.core import limits
from cms.core.errors import Invalid
from cms.transfer.reading.cells import MissingCell
from cms.transfer.reading.dates import parse_date_or_datetime
from cms.transfer.reading.numbers import parse_number
from cms.transfer.reading.source import Notes, Source
from cms.wording import counted, quoted

# The row's number as a spreadsheet shows it, and its cells.
Row = tuple[int, list[str]]
_ROWS_SEARCHED = 40
_CUT_SHORT = (
    "The last row stops before this column, so the file may have been cut short. "
    "Get the whole file, or give the row all of its cells."
)
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[].{0,12}[)\]]|[-–$€£¥%#]|°[CF]?|USD|EUR|GBP|[mk]?g|[mck]?m|m?l|lbs?|oz|in|pcs|units?"
)


class Grid:
    """`read` starts again from the top each time, so that no pass holds the file in memory."""

    def __init__(
        self,
        source: Source,
        read: Callable[[], Iterator[Row]],
        sheet: str = "",
        *,
        hidden_rows: Container[int] = (),
        ends_mid_line: bool = False,
    ) -> None:
        self._read, self._sheet = read, sheet
        self._rewrite: Callable[[list[str]], list[str]] | None = None
        self.hidden_rows, self._ends_mid_line = hidden_rows, ends_mid_line
        top = list(islice(self._filled(source.options.header_row or 1), _ROWS_SEARCHED))
        if not top:
            raise Invalid.at(sheet, "There is nothing to import: no header and no rows.")
        at = 0 if source.options.header_row else _header_index(top)
        self.header_row, cells = top[at]
        self.headers = [" ".join(cell.replace("\ufeff", "").split()) for cell in cells]
        self._above = top[:at]
        if len(self.headers) > limits.FIELDS_PER_TYPE:
            message = f"There are {len(cells):,} columns, and a type holds at most {limits.FIELDS_PER_TYPE}."
            raise Invalid.at(self.place(self.header_row), message)
        if not source.options.header_row and _holds_values(cells):
            message = (
                "This looks like data, not column names. Add a header, or name its row with --header-row."
            )
            raise Invalid.at(self.place(self.header_row), message)

    def rewritten(self, rewrite: Callable[[list[str]], list[str]]) -> "Grid":
        """The same table, with each row of data passed through `rewrite`."""
        grid = copy(self)
        grid._rewrite = rewrite
        return grid

    def place(self, row: int, column: str | None = None) -> str:
        parts = [self._sheet, f"row {row}", f"column {quoted(column)}" if column else ""]
        return ", ".join(filter(None, parts))

    def rows(self, notes: Notes | None = None) -> Iterator[Row]:
        """The data, each row as wide as the header. What is passed over goes in `notes`."""
        notes, width = notes or Notes(), len(self.headers)
        # A row that is added to an export needs no `_status`.
        named = _extent(["" if header == "_status" else header for header in self.headers])
        for number, cells in self._above:
            message = "Rows above the header were skipped. --header-row names another row."
            notes.add("title_row", message, f"{self.place(number)} {quoted(_words(cells)[0])}")
        rows = self._filled(self.header_row + 1)
        row, first, is_ragged = next(rows, None), True, False
        while row:
            (number, cells), row = row, next(rows, None)
            if len(cells) > width and _extent(cells) > width:
                raise Invalid.at(
                    self.place(number),
                    f"It has {counted(_extent(cells), 'cell')}, but the header (row {self.header_row}) has "
                    f"{width}. Quote a value that holds the separator, or set --delimiter or --header-row.",
                )
            if what := self._not_data(cells, first=first, last=row is None):
                notes.add("skipped_row", f"A row of {what} was skipped.", self.place(number))
            else:
                padding = ""
                if len(cells) < named:
                    if row is None and not (first or is_ragged):
                        if self._ends_mid_line:
                            raise Invalid.at(self.place(number, self.headers[len(cells)]), _CUT_SHORT)
                        padding = MissingCell.because(_CUT_SHORT)
                    is_ragged = True
                    notes.add("short_row", "Cells missing at a row's end count as empty.", self.place(number))
                cells = cells if len(cells) == width else cells[:width] + [padding] * (width - len(cells))
                yield number, self._rewrite(cells) if self._rewrite else cells
            first = False

    def _filled(self, start: int) -> Iterator[Row]:
        return (row for row in self._read() if row[0] >= start and any(map(str.strip, row[1])))

    def _not_data(self, cells: list[str], *, first: bool, last: bool) -> str | None:
        if len(cells) > 1 and cells[0] == self.headers[0] and _words(cells) == _words(self.headers):
            return "repeated column names"
        if not (first or last):
            return None
        words = _words(cells)
        if first and not last and len(cells) > 1 and all(_UNIT.fullmatch(word) for word in words):
            return "units"
        sums = len(words) > 1 and all(_is_value(word) for word in words[1:])
        return "totals" if last and not first and sums and _TOTAL.fullmatch(words[0]) else None


def _words(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _extent(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _is_value(word: str) -> bool:
    return any(parse_number(word, mark, money=True) is not None for mark in ".,") or bool(
        parse_date_or_datetime(word)
    )


def _holds_values(cells: list[str]) -> bool:
    # Years and sizes make fair column names, so long as the first column has a real one.
    words = _words(cells)
    return bool(words) and (
        _is_value(words[0]) or any(re.fullmatch(r"-?\d*[.,]\d\d", word) for word in words)
    )


def _header_index(top: list[Row]) -> int:
    """The first row that is no title, export detail or row of group names."""
    for at, (number, cells) in enumerate(top[:-1]):
        below = top[at + 1 :]
        filled, (next_number, next_cells) = len(_words(cells)), below[0]
        usual = Counter(len(row) for _, row in below).most_common(1)[0][0]
        width = min(usual, max(_extent(row) for _, row in below))
        # A fuller row of names must follow, or this is the header, with some columns unnamed.
        rivals = [row for _, row in below[:12] if len(_words(row)) > filled]
        if filled >= width or not rivals or any(map(_is_value, _words(rivals[0]))):
            if not (filled == 1 and width > 2 and rivals):
                return at
            continue
        set_apart = filled <= 2 and (rivals[0] is not next_cells or next_number > number + 1)
        lone = filled == 1 and (width > 2 or bool(cells[0].strip()))
        narrow = filled <= 2 and len(cells) < usual and len(below) > 1
        if not (lone or set_apart or narrow or filled * 2 <= width or _is_groups(cells, next_cells)):
            return at
    return len(top) - 1


def _is_groups(cells: list[str], below: list[str]) -> bool:
    gaps = len(_words(below)) - len(_words(cells))
    return gaps >= 2 and bool(cells[0].strip()) and len(set(_words(below))) == len(below)
