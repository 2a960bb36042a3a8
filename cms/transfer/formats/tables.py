"""A table as one type: a column is a field and a row is an entry. CSV files and workbooks both end here."""

from collections.abc import Iterator

from cms.core.errors import Invalid
from cms.transfer.formats import shopify
from cms.transfer.reading.column_inference import SourceColumn
from cms.transfer.reading.field_names import comparable_name, snake_case, unique_name
from cms.transfer.reading.header_detection import Grid
from cms.transfer.reading.record_keys import Item, default_key, keyed_definition, keyed_records
from cms.transfer.reading.source import Document, Exported, Notes, Reading, Record, Source
from cms.transfer.reading.table import SourceTable, find_column
from cms.wording import quoted

ID, VERSION = "_id", "_version"
_BOOKKEEPING: dict[str, Document] = {ID: {"kind": "text"}, VERSION: {"kind": "integer"}}


def read_table(source: Source, grid: Grid, type_name: str, *, european: bool = False) -> Reading:
    if source.options.format != "csv" and ID not in grid.headers and shopify.is_product_table(grid.headers):
        return shopify.read_products(source, grid, european=european)
    columns = _columns(source, grid, type_name)
    exported = _BOOKKEEPING.keys() <= {column.name for column in columns}
    chosen = find_column(columns, source.options.key, "--key") if source.options.key else None
    table = SourceTable(source, grid, columns, european=european, verbatim=exported)
    if not table.row_count:
        source.notes.add("no_rows", "There is a header but no rows, so no type was made.")
        return Reading([], [])

    def items() -> Iterator[Item]:
        return ((grid.place(number), data) for number, data in table.values())

    by_name = {column.name: column for column in table.columns if column.name not in _BOOKKEEPING}
    # Looking for a key reads the rows once more, and what that notices would be counted twice.
    notes, source.notes = source.notes, Notes()
    key = chosen.name if chosen else default_key(source, type_name, list(by_name), items)
    source.notes = notes
    if key and not by_name[key].fixed and table.field(by_name[key])["kind"] != "integer":
        table.keep_as_text(by_name[key])
    definition = keyed_definition(type_name, [table.field(column) for column in by_name.values()], key)
    read = _exported_records if exported else keyed_records
    return Reading([definition], read(source, type_name, key, items()))


def _columns(source: Source, grid: Grid, type_name: str) -> list[SourceColumn]:
    known = source.known_fields(type_name)
    by_label = {each.get("label", "").casefold(): name for name, each in known.items()}
    by_spelling = {comparable_name(name): name for name in known}
    columns: list[SourceColumn] = []
    taken: set[str] = set()
    for index, header in enumerate(grid.headers):
        stem, _, locale = header.rpartition(".")
        if header.lower() in _BOOKKEEPING and _BOOKKEEPING.keys() <= set(map(str.lower, grid.headers)):
            column = SourceColumn(index, header, header.lower(), _BOOKKEEPING[header.lower()])
        elif known.get(stem.lower(), {}).get("localized"):
            column = SourceColumn(index, header, stem.lower(), known[stem.lower()])
            column.locale = locale
        else:
            name = snake_case(header, "column") if header else f"column_{index + 1}"
            matches = (header if header in known else None, by_label.get(header.casefold() or "\0"))
            match = next((each for each in matches if each and each not in taken), None)
            name = match or unique_name(
                name if name in known else by_spelling.get(comparable_name(name), name), taken
            )
            column = SourceColumn(index, header, name, known.get(name))
        taken.add(column.name)
        columns.append(column)
    for wanted, kind in source.options.kinds.items():
        column = find_column(columns, wanted, "--kind")
        if column.fixed and column.fixed["kind"] != kind:
            message = (
                f"{quoted(column.name)} is already {quoted(column.fixed['kind'])}. Revise the type first."
            )
            raise Invalid.at("--kind", message)
        columns[column.index] = SourceColumn(
            column.index, column.header, column.name, column.fixed or {"kind": kind}
        )
    return columns


def _exported_records(
    source: Source, type_name: str, key: str | None, items: Iterator[Item]
) -> Iterator[Record]:
    """Rows of Remit's own export name the version that they show. A row added below them names none."""
    added: list[Item] = []
    for where, data in items:
        entry, version = data.pop(ID), data.pop(VERSION)
        if entry and version is None:
            raise Invalid.at(where, f"It has an `{ID}` but no `{VERSION}`. For a new entry, empty both.")
        if entry:
            yield Record(
                type_name, f"{ID}={entry}", data, where, exported=Exported(entry.strip(), version, True)
            )
        else:
            added.append((where, data))
    yield from keyed_records(source, type_name, key, added)
