"""Finds the real edits in an exported sheet, and ignores cells that the spreadsheet program only respelled."""

from typing import Any

import orjson

from cms.core.errors import Invalid
from cms.core.strict_json import same_json
from cms.transfer.loading.previous_import import Values
from cms.transfer.reading.dates import parse_date_or_datetime
from cms.transfer.reading.respelling import has_thousandths, is_day_and_month, is_respelling, is_shortened
from cms.transfer.reading.source import Cell, Notes, Record
from cms.wording import quoted


def edits_in(
    record: Record, values: Values, cells: dict[str, Cell], exported: Values, notes: Notes
) -> Values:
    from_table = record.exported and record.exported.from_table
    edits = {
        path: values.get(path)
        for path in (values if from_table else values | exported)
        if (
            not same_json(values.get(path), was := exported.get(path))
            and (values.get(path), was) != (None, [])
        )
        or (path in cells and cells[path].fault)
    }
    if not from_table:
        return edits
    for path, value in list(edits.items()):
        cell, was = cells.get(path), exported.get(path)
        spelled = as_cell(was)
        if (cell and cell.text == spelled) or (not (cell and cell.fault) and _is_same_text(value, was)):
            del edits[path]
        elif cell and is_respelling(cell.text, spelled):
            if cell.kept_thousandths and has_thousandths(spelled) and cell.text.lstrip("-").isdigit():
                raise respelled_error(record, cell, spelled)
            del edits[path]
            message = "A cell that differs only as a spreadsheet respells it, like 007 as 7, is no edit."
            notes.add("respelled", message, cell.place(record))
        elif cell and cell.fault:
            raise Invalid.at(cell.place(record), cell.fault)
        elif (
            cell
            and isinstance(value, str | int)
            and (is_shortened(cell.text) or is_day_and_month(cell.text, spelled))
        ):
            raise retyped_error(record, cell)
    return edits


def as_cell(value: Any) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else orjson.dumps(value).decode()


def respelled_error(record: Record, cell: Cell, was: str) -> Invalid:
    return Invalid.at(
        cell.place(record),
        f"{quoted(cell.text)} would replace {quoted(was)}, and looks like a spreadsheet's respelling of it. "
        "Correct the cell, or leave out the column. If the change is meant, make it in Remit first.",
    )


def retyped_error(record: Record, cell: Cell) -> Invalid:
    return Invalid.at(
        cell.place(record),
        f"{quoted(cell.text)} looks like what a spreadsheet makes of a code or a long number. "
        "Format the column as text, and type the value again.",
    )


def _is_same_text(now: Any, was: Any) -> bool:
    """A table cannot tell empty from absent, nor one line end from another."""
    if isinstance(now, str) and isinstance(was, str):
        if (
            now[10:11] == "T"
            and (moment := parse_date_or_datetime(now))
            and moment == parse_date_or_datetime(was)
        ):
            return True
        return now.strip().splitlines() == was.strip().splitlines()
    return now is None and isinstance(was, str) and not was.strip()
