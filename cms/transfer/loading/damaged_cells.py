"""Stopping a file that was imported before, and has since been damaged by the program that saved it."""

from collections.abc import Iterable

from cms.core.errors import Invalid
from cms.core.strict_json import same_json
from cms.transfer.loading.previous_import import Values
from cms.transfer.loading.spreadsheet_edits import as_cell, respelled_error, retyped_error
from cms.transfer.reading.respelling import is_respelling, is_shortened
from cms.transfer.reading.source import Cell, Record
from cms.wording import quoted


def check_cells(record: Record, cells: dict[str, Cell], changed: Values, current: Values) -> None:
    """`changed` is what the record would write, and `current` what the entry holds."""
    for path in sorted(changed.keys() & cells.keys()):
        cell, value, was = cells[path], changed[path], current.get(path)
        spelled = as_cell(was)
        if same_json(value, was) or cell.text == spelled:
            continue
        if cell.is_missing and spelled:
            raise Invalid.at(cell.place(record), f"This would erase {quoted(spelled)}. {cell.fault}")
        if is_respelling(cell.text, spelled) and not _is_other_day(cell, value, spelled):
            raise respelled_error(record, cell, spelled)
        check_new_cells(record, [cell])


def check_new_cells(record: Record, cells: Iterable[Cell]) -> None:
    """For a row that becomes a new entry, and so has nothing to be compared with."""
    for cell in cells:
        if cell.fault and not cell.is_missing:
            raise Invalid.at(cell.place(record), cell.fault)
        if cell.is_exact and is_shortened(cell.text):
            raise retyped_error(record, cell)


def _is_other_day(cell: Cell, value: object, was: str) -> bool:
    """A date column's order is settled, so there a day and month that changed places were edited."""
    return cell.kind in ("date", "datetime") and str(value)[5:10] != was[5:10]
