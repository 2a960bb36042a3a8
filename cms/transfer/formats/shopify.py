"""Shopify's product CSV: a row for each variant or picture, with the product on its handle's first."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from cms.core.errors import Invalid
from cms.schema.field import label_for
from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.reading.column_inference import SourceColumn
from cms.transfer.reading.field_names import comparable_name, snake_case, unique_name
from cms.transfer.reading.header_detection import Grid
from cms.transfer.reading.scratch_store import ScratchStore
from cms.transfer.reading.source import (
    HIDDEN_ROW,
    Cells,
    Document,
    Reading,
    Record,
    Ref,
    Source,
    asset_record,
)
from cms.transfer.reading.table import SourceTable
from cms.wording import quoted

# Each column's name and kind here, and its headers in Shopify's older and newer files.
_COLUMNS = (
    ("handle", "text", "Handle", "URL handle"),
    ("product.title", "text", "Title"),
    ("product.body", "html", "Body (HTML)", "Description"),
    ("product.vendor", "text", "Vendor"),
    ("product.product_type", "text", "Type"),
    ("product.gift_card", "boolean", "Gift Card"),
    ("tags", "text", "Tags"),
    ("published", "boolean", "Published", "Published on online store"),
    ("status", "text", "Status"),
    ("variant.sku", "text", "Variant SKU", "SKU"),
    ("variant.price", "decimal", "Variant Price", "Price"),
    ("variant.compare_at_price", "decimal", "Variant Compare At Price", "Compare-at price"),
    ("variant.cost", "decimal", "Cost per item"),
    ("variant.stock", "integer", "Variant Inventory Qty", "Inventory quantity"),
    ("variant.grams", "decimal", "Variant Grams", "Weight value (grams)"),
    ("variant.weight_unit", "text", "Variant Weight Unit", "Weight unit for display"),
    ("variant.barcode", "text", "Variant Barcode", "Barcode"),
    ("variant.requires_shipping", "boolean", "Variant Requires Shipping", "Requires shipping"),
    ("variant.taxable", "boolean", "Variant Taxable", "Charge tax"),
    ("variant.tax_code", "text", "Variant Tax Code", "Tax code"),
    ("variant.inventory_tracker", "text", "Variant Inventory Tracker", "Inventory tracker"),
    ("variant.inventory_policy", "text", "Variant Inventory Policy", "Continue selling when out of stock"),
    ("variant.fulfillment_service", "text", "Variant Fulfillment Service", "Fulfillment service"),
    ("image", "text", "Image Src", "Product image URL"),
    ("image_position", "integer", "Image Position"),
    ("image_alt", "text", "Image Alt Text"),
    ("variant_image", "text", "Variant Image", "Variant image URL"),
    *((f"name{n}", "text", f"Option{n} Name") for n in "123"),
    *((f"value{n}", "text", f"Option{n} Value") for n in "123"),
)
_BY_HEADER = {
    comparable_name(header): (name, kind) for name, kind, *headers in _COLUMNS for header in headers
}
_OF_A_VARIANT = re.compile(
    r"variant|price|compare_at|included|barcodes|unit_price|packed_product"
    r"|google_shopping_(?:mpn|manufacturer_part)|.*_variant_metafields_"
)
_NUMBER = re.compile(
    r"price|compare_at|.*(?:unit_price_(?:total|base)_measure|packed_product_(?:length|width|height))$"
)
# Shopify puts a quote before digits and signs, so that spreadsheets leave them alone.
_GUARDED = re.compile(r"'[-+]?\d[\d.,;\s]*")
_BUILT: dict[str, list[Document]] = {
    "product": [
        {"name": "handle", "kind": "text", "unique": True},
        {"name": "title", "kind": "text"},
        {"name": "tags", "kind": "text", "many": True},
        {"name": "option_names", "kind": "text", "many": True},
        {"name": "images", "kind": "reference", "to": [ASSET_TYPE], "many": True},
    ],
    "variant": [
        {"name": "key", "kind": "text", "unique": True, "help": "The product's handle and the options."},
        {"name": "title", "kind": "text"},
        {"name": "product", "kind": "reference", "to": ["product"]},
        {"name": "vendor", "kind": "text"},
        {"name": "options", "kind": "text"},
        {"name": "sku", "kind": "text", "label": "SKU"},
        {"name": "price", "kind": "decimal"},
        {"name": "compare_at_price", "kind": "decimal"},
        {"name": "stock", "kind": "integer"},
        {"name": "image", "kind": "reference", "to": [ASSET_TYPE]},
    ],
}
_Row = tuple[str, dict[str, Any]]
# For each of the two types, the column that fills each field.
_Names = dict[str, dict[str, str]]


def is_product_table(headers: list[str]) -> bool:
    names = {_BY_HEADER.get(comparable_name(header), ("",))[0] for header in headers}
    prefixed = any(comparable_name(header).startswith("variant") for header in headers)
    return "handle" in names and ("value1" in names or (prefixed and "variant.price" in names))


def read_products(source: Source, grid: Grid, *, european: bool) -> Reading:
    if (
        source.options.type not in (None, "product")
        or comparable_name(source.options.key or "handle") != "handle"
    ):
        message = "A Shopify file makes the types `product` and `variant`, with their own keys."
        raise Invalid.at("", f"{message} Leave out --type and --key, or pass --format csv for a plain table.")
    table = SourceTable(source, grid.rewritten(_without_quotes), _columns(source, grid), european=european)
    definitions = []
    names: _Names = {"product": {}, "variant": {}}
    for type_name, key in (("product", "handle"), ("variant", "key")):
        fields = {each["name"]: {"label": label_for(each["name"])} | each for each in _BUILT[type_name]}
        for column in table.columns:
            owner, _, name = column.name.partition(".")
            # Shopify writes dozens of columns that a shop never fills.
            if owner == type_name and (column.filled or name in fields or name in source.known_fields(owner)):
                fields.setdefault(name, table.field(column) | {"name": name})
                names[owner][name] = column.name
        head = {"name": type_name, "entity": True, "title_field": "title", "key_field": key}
        definitions.append(head | {"fields": list(fields.values())})
    return Reading(definitions, _records(source, table, names))


def _without_quotes(cells: list[str]) -> list[str]:
    return [cell[1:] if "'" in cell and _GUARDED.fullmatch(cell) else cell for cell in cells]


def _columns(source: Source, grid: Grid) -> list[SourceColumn]:
    columns: list[SourceColumn] = []
    built = {f"{owner}.{each['name']}" for owner, fields in _BUILT.items() for each in fields}
    for index, header in enumerate(grid.headers):
        taken = {column.name for column in columns}
        name, kind = _BY_HEADER.get(comparable_name(header), ("", "text"))
        if not name or name in taken:
            plain = snake_case(header or str(index + 1), "column")
            owner = "variant" if _OF_A_VARIANT.match(plain) else "product"
            name = unique_name(f"{owner}.{plain.removeprefix('variant_')}", taken | built)
            kind = "decimal" if _NUMBER.match(plain) else "text"
            if source.known_fields(owner).get(name.partition(".")[2], {}).get("kind") == "text":
                kind = "text"
        columns.append(column := SourceColumn(index, header, name, {"kind": kind}))
        column.money = kind == "decimal"
    return columns


def _records(source: Source, table: SourceTable, names: _Names) -> Iterator[Record]:
    used = {column.name for column in table.columns if "." not in column.name}
    used |= {*names["product"].values(), *names["variant"].values()}
    # A sorted spreadsheet scatters a product's rows, so they are gathered first.
    with ScratchStore() as shelf:
        for number, row, cells in table.rows(with_cells="variant" in source.known, only=used):
            row |= {"cells": cells, "hidden": HIDDEN_ROW if number in table.grid.hidden_rows else None}
            if not row["handle"]:
                raise Invalid.at(table.grid.place(number, "Handle"), "Every row needs its product's handle.")
            row["handle"] = unicodedata.normalize("NFKC", row["handle"]).lower()
            shelf.put(row["handle"], (table.grid.place(number), row))
        for rows in shelf.groups():
            yield from _product(source, rows, names)


def _own(row: dict[str, Any], columns: dict[str, str]) -> dict[str, Any]:
    return {name: row[column] for name, column in columns.items()}


def _own_cells(row: dict[str, Any], columns: dict[str, str]) -> Cells:
    cells = row["cells"]
    return {(name, None): cells[column, None] for name, column in columns.items() if (column, None) in cells}


def _product(source: Source, rows: list[_Row], names: _Names) -> Iterator[Record]:
    where, head = next((row for row in rows if row[1].get("product.title")), rows[0])
    if head.get("product.title", "") is None:
        raise Invalid.at(where, f"No row of the handle {quoted(head['handle'])} has a title. Is it mistyped?")
    handle, status = head["handle"], (head.get("status") or "active").lower()
    held = status if status != "active" else "unpublished" if head.get("published") is False else None
    held = held or head["hidden"]
    data = {"handle": handle} | _own(head, names["product"])
    for place, row in (each for each in rows if each[1] is not head):
        for name, value in _own(row, names["product"]).items():
            if data[name] is None:
                data[name] = value
            elif value not in (None, data[name]):
                message = f"A product's later row has another {quoted(name)}. Its first row's was kept."
                source.notes.add("conflicting_value", message, place)
    if "tags" in head:
        data["tags"] = [tag.strip() for tag in (head["tags"] or "").split(",") if tag.strip()]
    if "name1" in head:
        data["option_names"] = [head[f"name{n}"] for n in "123" if head.get(f"name{n}")]
    pictured = sorted(
        (row for row in rows if row[1].get("image")), key=lambda row: row[1].get("image_position") or 1e9
    )
    for place, row in pictured:
        yield asset_record(row["image"], place, held=held, alt=row.get("image_alt"))
    if "image" in head:
        data["images"] = list(dict.fromkeys(Ref.to(ASSET_TYPE, row["image"]) for _, row in pictured))
    yield Record(
        "product", f"handle={handle}", data, where, held=held, cells=_own_cells(head, names["product"])
    )
    for place, row in rows:
        yield from _variant(place, row, data, held or row["hidden"], names)


def _variant(
    where: str, row: dict[str, Any], product: dict[str, Any], held: str | None, names: _Names
) -> Iterator[Record]:
    data, values = _own(row, names["variant"]), [row[f"value{n}"] for n in "123" if row.get(f"value{n}")]
    if not values and all(value is None for value in data.values()):
        return
    options = " / ".join(values) or "Default Title"
    key = f"{product['handle']} / {options}"
    data |= {"key": key, "options": options, "product": Ref.to("product", f"handle={product['handle']}")}
    if title := product.get("title"):
        data["title"] = title if options in ("Default Title", title) else f"{title} ({options})"
    if "vendor" in product:
        data["vendor"] = product["vendor"]
    for name in ("sku", "barcode", "barcodes"):
        if data.get(name):
            data[name] = data[name].removeprefix("'")
    if "variant_image" in row:
        data["image"] = Ref.to(ASSET_TYPE, row["variant_image"]) if row["variant_image"] else None
    if row.get("variant_image"):
        yield asset_record(row["variant_image"], where, held=held)
    yield Record("variant", f"key={key}", data, where, held=held, cells=_own_cells(row, names["variant"]))
