"""WooCommerce's product CSV: one type, with a row for each product and for each variation."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice
from typing import Any

from cms.core.errors import Invalid
from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.formats.woocommerce_columns import find_roles
from cms.transfer.formats.wordpress_paragraphs import with_paragraphs
from cms.transfer.reading.cells import strip_formula_guard
from cms.transfer.reading.column_inference import SourceColumn
from cms.transfer.reading.field_names import unique_name
from cms.transfer.reading.header_detection import Grid
from cms.transfer.reading.scratch_store import ScratchStore
from cms.transfer.reading.source import Document, Reading, Record, Ref, Source, asset_record

_ROWS_SAMPLED = 200
_KINDS = {
    "id": "integer",
    "sku": "text",
    "name": "text",
    "stock": "integer",
    "sale_price": "decimal",
    "regular_price": "decimal",
    **dict.fromkeys(("categories", "tags", "images", "parent"), "text"),
}
_LISTS: dict[str, Document] = {
    "categories": {"kind": "text", "many": True},
    "tags": {"kind": "text", "many": True},
    "images": {"kind": "reference", "to": [ASSET_TYPE], "many": True},
}
_PROSE = ("short_description", "description")
# WordPress keeps these as HTML, such as `Cups &amp; mugs`, and the export leaves them so.
_ESCAPED = ("name", "categories", "tags")
_STATUSES = {"1": None, "true": None, "-1": "draft", "0": "private", "false": "private", "2": "pending"}
# The newline is written as `\n`, but a carriage return before it as itself. A real `\n` gets another backslash.
_NEWLINE = re.compile(r"(\\\\n)|\r?\n?\\n")
_ENTITY = re.compile(r"&#?\w{1,30};")
_COMMA = re.compile(r"(?<!\\),")
_DATED_NAME = "wc_product_export"


def product_columns(source: Source, grid: Grid) -> dict[str, int]:
    """Each known column's index. Empty if this is not WooCommerce's table."""
    if source.options.format not in (None, "xlsx", "woocommerce"):
        return {}
    rows = [[strip_formula_guard(cell) for cell in row] for _, row in islice(grid.rows(), _ROWS_SAMPLED)]
    roles = find_roles(grid.headers, rows)
    if source.options.format == "woocommerce" and not roles:
        message = "No column holds WooCommerce's product types, such as `simple`. Export all columns."
        raise Invalid.at("--format", message)
    return roles


def product_type_name(source: Source, type_name: str) -> str:
    """WooCommerce names each export after its day, and the next one must find the same type."""
    if source.options.type or type_name in source.known or not type_name.startswith(_DATED_NAME):
        return type_name
    return next((name for name in source.known if name.startswith(_DATED_NAME)), "product")


class ProductTable:
    """Adds what WooCommerce means to a table that is otherwise read as any other.

    A field that the site has already keeps its kind, so each step asks what the column's field is.
    """

    def __init__(
        self, source: Source, grid: Grid, type_name: str, roles: dict[str, int], columns: list[SourceColumn]
    ) -> None:
        self._roles = roles
        self._columns = {role: columns[index] for role, index in roles.items()}
        self._known = {column.name: column.fixed for column in columns if column.fixed}
        for role, column in self._columns.items():
            fixed = column.fixed
            if role in _KINDS and (not fixed or fixed.get("many") or fixed["kind"] in ("reference", "file")):
                column = SourceColumn(column.index, column.header, column.name, {"kind": _KINDS[role]})
                columns[column.index] = column
            column.money |= role.endswith("_price")
        self._flags = [each.index for each in columns if each.fixed and each.fixed["kind"] == "boolean"]
        self._counts_stock = "stock" in roles and (columns[roles["stock"]].fixed or {})["kind"] != "text"
        # A type that was filled without a key goes on without one, or its rows would all come in again.
        keys = () if type_name in source.known else ("id", "sku")
        self.likely_keys = [self._columns[role].name for role in keys if role in roles]
        # What identifies a row must stay as an earlier import spelled it.
        known = source.known.get(type_name)
        self._keys = [
            role
            for role, each in self._columns.items()
            if known and known.get("key_field") in (None, each.name)
        ]
        self.grid = grid.rewritten(self._plain_cells)

    def _plain_cells(self, cells: list[str]) -> list[str]:
        cells = [strip_formula_guard(cell) if "'" in cell else cell for cell in cells]
        for role in _PROSE:
            if (at := self._roles.get(role)) is not None and "\\n" in cells[at]:
                cells[at] = _NEWLINE.sub(lambda found: "\\n" if found[1] else "\n", cells[at])
        for role in _ESCAPED:
            if (at := self._roles.get(role)) is not None and "&" in cells[at] and role not in self._keys:
                cells[at] = _ENTITY.sub(lambda found: unescape(found[0]), cells[at])
        # The variation has no stock of its own.
        if self._counts_stock and cells[self._roles["stock"]] == "parent":
            cells[self._roles["stock"]] = ""
        # What is on backorder counts as in stock, and `notify` allows backorders.
        for at in self._flags:
            cells[at] = "1" if cells[at] in ("backorder", "notify") else cells[at]
        return cells

    def reading(self, plain: Reading) -> Reading:
        if not plain.definitions:
            return plain
        definition = plain.definitions[0]
        self._fields = fields = {each["name"]: each for each in definition["fields"]}
        self._names = {role: each.name for role, each in self._columns.items() if each.name in fields}
        self._lists = [role for role in _LISTS if role in self._names and self._may_reshape(role)]
        for role in self._lists:
            fields[self._names[role]] = fields[self._names[role]] | _LISTS[role]
        if "parent" in self._names:
            name = self._names["parent"]
            if self._may_reshape("parent"):
                self._parent_field, label = name, fields[name]["label"]
            else:
                self._parent_field, label = unique_name("parent_product", fields), "Parent product"
            link = {"kind": "reference", "to": [definition["name"]]}
            fields[self._parent_field] = {"name": self._parent_field, "label": label} | link
        definition["fields"] = list(fields.values())
        if "name" in self._names:
            definition["title_field"] = self._names["name"]
        if "regular_price" in self._names:
            definition["entity"] = True
        plain.records, plain.format = self._records(iter(plain.records)), "woocommerce"
        return plain

    def _may_reshape(self, role: str) -> bool:
        known = self._known.get(self._names[role])
        return not known or bool(known.get("many")) or known["kind"] == "reference"

    def _value(self, record: Record, role: str) -> Any:
        return record.data.get(self._names.get(role, ""))

    def _records(self, rows: Iterator[Record]) -> Iterator[Record]:
        # A variation may come before its product.
        with ScratchStore() as products, ScratchStore() as variations:
            for record in rows:
                self._read_status(record)
                if self._value(record, "parent"):
                    variations.put("", record)
                    continue
                if "parent" in self._names and not str(self._value(record, "type")).startswith("simple"):
                    about = (record.key, record.held, record.unreadable_status)
                    products.put(f"id:{self._value(record, 'id') or record.data.get('id')}", about)
                    products.put(str(self._value(record, "sku")), about)
                yield from self._finished(record, None)
            for record in variations.values():
                parent = str(self._value(record, "parent"))
                # A product that is not in this file may have been in an earlier one.
                key, held, status = products.first(parent) or (self._key_of(parent), None, None)
                record.held, record.unreadable_status = (
                    record.held or held,
                    record.unreadable_status or status,
                )
                record.follows = Ref.to(record.type, key)
                yield from self._finished(record, record.follows)

    def _key_of(self, parent: str) -> str:
        if parent.startswith("id:"):
            return f"{self._names.get('id', 'id')}={parent.removeprefix('id:')}"
        return f"{self._names.get('sku')}={parent}"

    def _read_status(self, record: Record) -> None:
        if (status := self._value(record, "published")) is not None:
            if (said := str(status).lower()) in _STATUSES:
                record.held = _STATUSES[said] or record.held
            else:
                record.unreadable_status = str(status)
        elif "published" in self._names:
            record.unreadable_status = "none given"
        elif (status := self._value(record, "maybe_published")) is not None:
            record.unreadable_status = f"{self._columns['maybe_published'].header}: {int(status)}"

    def _finished(self, record: Record, parent: Ref | None) -> Iterator[Record]:
        data = record.data
        if "parent" in self._names:
            data[self._parent_field] = parent
        for name in filter(None, map(self._names.get, _PROSE)):
            if data[name] and self._fields[name]["kind"] == "html":
                data[name] = with_paragraphs(data[name])
        for role in self._lists:
            items = (
                each.strip().replace("\\,", ",") for each in _COMMA.split(self._value(record, role) or "")
            )
            data[self._names[role]] = list(dict.fromkeys(filter(None, items)))
        if "images" in self._lists:
            for url in (urls := self._value(record, "images")):
                asset = asset_record(url, record.where, held=record.held)
                asset.unreadable_status = record.unreadable_status
                yield asset
            data[self._names["images"]] = [Ref.to(ASSET_TYPE, url) for url in urls]
        yield record
