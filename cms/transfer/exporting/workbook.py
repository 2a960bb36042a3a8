"""A type's drafts as an Excel workbook. Numbers and dates are Excel's own, and text is never a formula."""

import re
from datetime import date
from typing import IO, Any

from cms.core.errors import Invalid
from cms.schema.field import Field
from cms.transfer.exporting.entries import ExportedEntries, cell_text, value_in
from cms.transfer.formats.tables import ID, STATUS, VERSION
from cms.transfer.reading.cells import FORMULA
from cms.wording import quoted

# Past these Excel cuts a text, rounds a number, or miscounts a day.
_UNITS_IN_A_CELL, _EXACT_BELOW, _FIRST_DAY = 32_767, 10**15, "1900-03-01"
# What XML cannot hold, and what Excel would take for its escape of that.
_ESCAPED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(entries: ExportedEntries, file: IO[bytes]) -> int:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    workbook, columns, count = Workbook(write_only=True), entries.columns, 0
    sheet = workbook.create_sheet(entries.content_type.name[:31])
    sheet.freeze_panes = "A2"
    for number in range(3, len(columns) + 3):
        sheet.column_dimensions[get_column_letter(number)].width = 20

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, value)
        # The second keeps it text when somebody edits the cell.
        text.data_type, text.quotePrefix = "s", True
        return text

    try:
        sheet.append([ID, VERSION, *columns, STATUS])
        for document in entries.documents():
            values = [
                _value(each.field, value_in(document, each), document["id"]) for each in columns.values()
            ]
            sheet.append([document["id"], document["version"], *map(cell, values), document["status"]])
            count += 1
    finally:
        # Saving is also what removes openpyxl's temporary file.
        workbook.save(file)
    return count


def _value(field: Field, value: Any, entry_id: str) -> Any:
    kind = "" if field.many else field.kind.name
    if value is None or kind == "boolean" or (kind in ("integer", "decimal") and abs(value) < _EXACT_BELOW):
        return value
    if kind == "date" and value >= _FIRST_DAY:
        return date.fromisoformat(value)
    text = cell_text(field, value)
    # Importing takes one quote off such a text, as it does in CSV.
    if text.startswith("'") and FORMULA.match(text):
        text = f"'{text}"
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(text.encode("utf-16-le")) > 2 * _UNITS_IN_A_CELL:
        raise Invalid.at(
            "",
            f"“{field.label}” of {quoted(entry_id)} is longer than a cell of Excel may be "
            f"({_UNITS_IN_A_CELL:,} characters). Export as CSV, or filter that entry out.",
        )
    return text
