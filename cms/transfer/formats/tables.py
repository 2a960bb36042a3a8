"""A table as one type: a column is a field and a row is an entry. CSV files and workbooks both end here."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import partial

from cms.core.errors import Invalid
from cms.transfer.formats import shopify, woocommerce
from cms.transfer.reading import name_hints
from cms.transfer.reading.column_inference import SourceColumn
from cms.transfer.reading.field_names import snake_case, unique_name
from cms.transfer.reading.header_detection import Grid
from cms.transfer.reading.header_matching import header_keys, match_headers
from cms.transfer.reading.record_keys import Item, default_key, keyed_definition, keyed_records
from cms.transfer.reading.source import HIDDEN_ROW, Document, Exported, Notes, Reading, Record, Source
from cms.transfer.reading.statuses import exported_status
from cms.transfer.reading.table import SourceTable, find_column
from cms.transfer.reading.type_matching import matching_type
from cms.wording import quoted

ID, VERSION, STATUS = "_id", "_version", "_status"
_BOOKKEEPING: dict[str, Document] = {
    ID: {"kind": "text"},
    VERSION: {"kind": "integer"},
    STATUS: {"kind": "text"},
}


def read_table(source: Source, grid: Grid, type_name: str, *, european: bool = False) -> Reading:
    if source.options.format != "csv" and ID not in grid.headers and shopify.is_product_table(grid.headers):
        return shopify.read_products(source, grid, european=european)
    if type_name == source.type_name:
        type_name = matching_type(source, grid.headers)
    if ID not in grid.headers and (roles := woocommerce.product_columns(source, grid)):
        type_name = woocommerce.product_type_name(source, type_name)
        columns = _columns(source, grid, type_name)
        shop = woocommerce.ProductTable(source, grid, type_name, roles, columns)
        return shop.reading(_read_columns(source, shop.grid, type_name, columns, european, shop.likely_keys))
    return _read_columns(source, grid, type_name, _columns(source, grid, type_name), european)


def _read_columns(
    source: Source,
    grid: Grid,
    type_name: str,
    columns: list[SourceColumn],
    european: bool,
    likely_keys: Sequence[str] = (),
) -> Reading:
    exported = {ID, VERSION} <= {column.name for column in columns}
    chosen = find_column(columns, source.options.key, "--key") if source.options.key else None
    table = SourceTable(source, grid, columns, european=european, verbatim=exported)
    if not table.row_count:
        source.notes.add("no_rows", "There is a header but no rows, so no type was made.")
        return Reading([], [])

    def items(only: Container[str] | None = None) -> Iterator[Item]:
        for number, data, cells in table.rows(with_cells=type_name in source.known, only=only):
            yield Item(grid.place(number), data, cells, HIDDEN_ROW if number in grid.hidden_rows else None)

    by_name = {column.name: column for column in table.columns if column.name not in _BOOKKEEPING}
    # Looking for a key reads the rows once more, and what that notices would be counted twice.
    notes, source.notes = source.notes, Notes()
    candidates = partial(items, {*name_hints.likely_keys(list(by_name)), *likely_keys})
    key = chosen.name if chosen else default_key(source, type_name, list(by_name), candidates, likely_keys)
    source.notes = notes
    if key and not by_name[key].fixed and table.field(by_name[key])["kind"] != "integer":
        table.keep_as_text(by_name[key])
    definition = keyed_definition(type_name, [table.field(column) for column in by_name.values()], key)
    if not exported:
        keys = header_keys(grid.headers)
        source.headers[type_name] = {
            keys[each.index]: each.name for each in table.columns if each.header and not each.locale
        }
    read = _exported_records if exported else keyed_records
    return Reading([definition], read(source, type_name, key, items()))


def _columns(source: Source, grid: Grid, type_name: str) -> list[SourceColumn]:
    known = source.known_fields(type_name)
    is_export = {ID, VERSION} <= set(map(str.lower, grid.headers))
    matches = match_headers(source, type_name, grid, is_export=is_export)
    displaced = source.known.get(type_name, {}).get("displaced", {}) if is_export else {}
    columns: list[SourceColumn] = []
    taken = set(matches.values())
    for index, header in enumerate(grid.headers):
        stem, _, locale = header.rpartition(".")
        stem = displaced.get(stem, stem)
        if is_export and header.lower() in _BOOKKEEPING:
            column = SourceColumn(index, header, header.lower(), _BOOKKEEPING[header.lower()])
        elif index in matches:
            column = SourceColumn(index, header, matches[index], known.get(matches[index]))
        elif known.get(stem.lower(), {}).get("localized"):
            column = SourceColumn(index, header, stem.lower(), known[stem.lower()])
            column.locale = locale
        else:
            name = unique_name(snake_case(header, "column") if header else f"column_{index + 1}", taken)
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
    for item in items:
        where, data = item.where, item.data
        entry, version, status = data.pop(ID), data.pop(VERSION), data.pop(STATUS, None)
        if entry and version is None:
            raise Invalid.at(where, f"It has an `{ID}` but no `{VERSION}`. For a new entry, empty both.")
        if entry:
            about = exported_status(status)
            about["held"] = about.get("held") or item.held
            exported = Exported(entry.strip(), version, True)
            yield Record(
                type_name, f"{ID}={entry}", data, where, exported=exported, cells=item.cells, **about
            )
        else:
            added.append(item)
    for record in keyed_records(source, type_name, key, added):
        # The rows that came before are not gone: they are the export's.
        yield replace(record, is_keyless=False)
