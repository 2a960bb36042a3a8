"""Excel workbooks. Each sheet is a table, and a formula gives the value that was last calculated."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import date, datetime, time
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from cms.core.errors import Invalid
from cms.transfer.formats.tables import read_table
from cms.transfer.reading.cells import MissingCell
from cms.transfer.reading.field_names import named_like, snake_case
from cms.transfer.reading.header_detection import Grid, Row
from cms.transfer.reading.numbers import NumericCell
from cms.transfer.reading.scratch_store import ScratchStore
from cms.transfer.reading.source import Reading, Record, Source
from cms.transfer.reading.unzip import ZIP_DAMAGE, check_unpacked_size
from cms.wording import did_you_mean, listed, quoted

_UNCALCULATED = "A formula has no saved result, so its cell is empty. Open the workbook and save it."
# Excel's built-in date formats of East Asia and Thailand, which openpyxl takes for numbers.
_LOCAL_DATE_FORMATS = frozenset((*range(27, 37), *range(50, 59), *range(71, 79), 81))
# How a workbook spells a control character, and an underscore that would read as the start of one.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_BESIDE_CELLS = re.compile(r"xl/(comments.*\.xml|worksheets/_rels/.*\.rels)")


def recognizes(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (".xlsx", ".xlsm")


def read(source: Source) -> Reading:
    hidden_rows: dict[str, set[int]] = {}
    with ExitStack() as stack:
        try:
            sheets = _load_sheets(source, stack, hidden_rows)
        except (*ZIP_DAMAGE, LookupError, TypeError, OverflowError, ParseError, OSError) as error:
            message = f"This is no .xlsx workbook, or it is damaged or has a password ({error})."
            raise Invalid.at("", message) from None
        chosen = _chosen(source, sheets)
        readings = []
        for title in chosen:
            grid = Grid(
                source,
                partial(_rows, sheets[title]),
                f"sheet {quoted(title)}",
                hidden_rows=hidden_rows[title],
            )
            name = source.type_name if len(chosen) == 1 else snake_case(title, "sheet")
            readings.append(read_table(source, grid, name))
        shelves = stack.pop_all()

    def records() -> Iterator[Record]:
        with shelves:
            yield from chain.from_iterable(reading.records for reading in readings)

    return Reading([each for reading in readings for each in reading.definitions], records())


def _load_sheets(
    source: Source, stack: ExitStack, hidden_rows: dict[str, set[int]]
) -> dict[str, ScratchStore]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(source.path) as archive:
        check_unpacked_size(archive)
        _note_comments_and_links(source, archive)
        with closing(load_workbook(source.path, read_only=True, data_only=True)) as workbook:
            sheets = {}
            for sheet in workbook.worksheets:
                if sheet.sheet_state != "visible" and sheet.title != source.options.sheet:
                    source.notes.add("skipped_sheet", "A hidden sheet was skipped.", quoted(sheet.title))
                    continue
                hidden_rows[sheet.title], uncalculated = _scan(archive, sheet)
                sheets[sheet.title] = shelf = stack.enter_context(ScratchStore())
                for row in _sheet_rows(source, sheet, uncalculated):
                    shelf.put("row", row)
    return sheets


def _scan(archive: zipfile.ZipFile, sheet: Any) -> tuple[set[int], dict[int, list[int]]]:
    """What openpyxl does not stream: the hidden rows, and by row the columns of formulas with no saved result."""
    from openpyxl.utils import coordinate_to_tuple
    from openpyxl.xml.functions import iterparse

    hidden, uncalculated, number = set(), defaultdict(list), 0
    with archive.open(sheet._worksheet_path) as member:
        for _, row in iterparse(member):
            if not row.tag.endswith("}row"):
                continue
            number, column = int(float(row.get("r", number + 1))), 0
            if row.get("hidden") in ("1", "true"):
                hidden.add(number)
            for cell in row if row.find("*/{*}f") is not None else ():
                column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                if (
                    cell.find("{*}f") is not None
                    and not cell.findtext("{*}v")
                    and cell.get("t") not in ("str", "inlineStr")
                ):
                    uncalculated[number].append(column)
            row.clear()
    return hidden, uncalculated


def _note_comments_and_links(source: Source, archive: zipfile.ZipFile) -> None:
    from openpyxl.xml.functions import iterparse

    for name in filter(_BESIDE_CELLS.fullmatch, archive.namelist()):
        with archive.open(name) as member:
            for _, element in iterparse(member):
                if element.tag.endswith("}comment"):
                    source.notes.add("cell_comment", "A comment on a cell was skipped.")
                elif element.get("Type", "").endswith("/hyperlink"):
                    source.notes.add("cell_link", "A cell's link was skipped. Its text was kept.")
                element.clear()


def _sheet_rows(source: Source, sheet: Any, uncalculated: dict[int, list[int]]) -> Iterator[Row]:
    # Some programs write a wrong size, and the rows past it would go unread.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_text(cell) for cell in cells]
        for column in uncalculated.get(number, ()):
            texts[column - 1] = MissingCell.because(_UNCALCULATED)
            place = f"sheet {quoted(sheet.title)}, cell {cells[column - 1].coordinate}"
            source.notes.add("formula", _UNCALCULATED, place)
        while texts and not texts[-1] and type(texts[-1]) is not MissingCell:
            texts.pop()
        if texts:
            yield number, texts


def _rows(shelf: ScratchStore) -> Iterator[Row]:
    width = max((len(cells) for _, cells in shelf.values()), default=0)
    return ((number, cells + [""] * (width - len(cells))) for number, cells in shelf.values())


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    if isinstance(value, int | float):
        # A postcode is often a number that its format pads with zeros.
        if re.fullmatch("00+", cell.number_format or "") and value == int(value):
            return str(int(value)).zfill(len(cell.number_format))
        if cell.style_array.numFmtId in _LOCAL_DATE_FORMATS:
            from openpyxl.utils.datetime import from_excel

            return _moment_text(from_excel(value, cell.parent.parent.epoch))
        return NumericCell(value if isinstance(value, int) else f"{value:.15g}")
    if isinstance(value, date | time):
        return _moment_text(value)
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), str(value).replace("_x000D_", ""))


def _moment_text(value: Any) -> str:
    is_day = isinstance(value, datetime) and value.time() == time()
    return str((value.date() if is_day else value).isoformat())


def _chosen(source: Source, sheets: dict[str, ScratchStore]) -> list[str]:
    options = source.options
    if options.sheet:
        if options.sheet not in sheets:
            raise Invalid.at(
                "--sheet", f"There is no sheet {quoted(options.sheet)}. {did_you_mean(options.sheet, sheets)}"
            )
        return [options.sheet]
    filled = [title for title, shelf in sheets.items() if shelf.first("row")]
    if not filled:
        raise Invalid.at("", "There is nothing to import: every sheet is empty.")
    tables = [
        title for title in filled if any(len(cells) > 1 for _, cells in sheets[title].values())
    ] or filled
    if options.type and len(tables) > 1:
        if not (named := named_like(options.type, tables)):
            raise Invalid.at(
                "", f"--type takes one sheet, and there are {listed(tables)}. Name one with --sheet."
            )
        tables = named
    for title in filled:
        if title not in tables:
            source.notes.add("skipped_sheet", "A sheet was skipped. --sheet imports it.", quoted(title))
    return tables
