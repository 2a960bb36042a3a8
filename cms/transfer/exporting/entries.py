"""The drafts of one type, in forms that `remit import` takes back as edits."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any

import orjson

from cms.core.actor import Actor
from cms.entries.readable import ReadableType
from cms.entries.reading.chunks import chunks_of
from cms.entries.reading.conditions import FieldInLocale
from cms.entries.reading.filtersets import EntryFilterSet
from cms.entries.reading.serializing import ReadOptions, serialize_entry, view_for
from cms.entries.reading.snapshots import load_snapshots
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.transfer.formats.tables import ID, STATUS, VERSION
from cms.transfer.reading.cells import FORMULA, STRUCTURED


@dataclass(frozen=True)
class ExportedEntries:
    actor: Actor
    site: SiteSchema
    content_type: Definition
    # As a list takes them, with its `sort` and its `locale`.
    filters: Mapping[str, Any]

    @property
    def columns(self) -> dict[str, FieldInLocale]:
        return {
            f"{field.name}.{locale}".rstrip("."): FieldInLocale(field, locale)
            for field in self.content_type.seen_by(self.actor).fields
            for locale in (self.site.locales if field.localized else [""])
        }

    def documents(self) -> Iterator[dict[str, Any]]:
        actor, site, filters = self.actor, self.site, dict(self.filters)
        view, locale = view_for(actor, self.content_type, None), filters.pop("locale", None)
        readable = ReadableType.of(actor, site, self.content_type)
        ReadOptions(locale=locale).check(site, readable.seen)
        plan = EntryFilterSet(filters, actor=actor, readable=readable, view=view, locale=locale).query_plan()
        # One query for the ids, since some orders would sort every match again for each chunk.
        ids = [row.entry for row in plan.take(None, 2**31 - 1)]
        for some in chunks_of(ids):
            found = load_snapshots(actor, site, some, view)
            yield from (serialize_entry(actor, site, found[each]) for each in some if each in found)


def value_in(document: Mapping[str, Any], column: FieldInLocale) -> Any:
    """A value of a team's own kind is given as the text that its `from_text` reads."""
    field = column.field
    value = document["data"].get(field.name)
    part = (value or {}).get(column.locale) if column.locale else value
    is_as_stored = part is None or field.many or field.kind.is_built_in
    return part if is_as_stored else field.kind.to_text(part, field.options)


def cell_text(field: Field, value: Any) -> str:
    is_text = isinstance(value, str) and not field.many and field.kind.name not in STRUCTURED
    return "" if value is None else value if is_text else orjson.dumps(value).decode()


def write_json_lines(entries: ExportedEntries, file: IO[bytes]) -> int:
    count = 0
    for document in entries.documents():
        file.write(orjson.dumps(document, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE))
        count += 1
    return count


def write_csv(entries: ExportedEntries, file: IO[bytes]) -> int:
    columns = entries.columns
    # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    # Every cell is quoted, so that a spreadsheet set to another separator cannot cut a formula out of one.
    writer, count = csv.writer(text, quoting=csv.QUOTE_ALL), 0
    writer.writerow([ID, VERSION, *columns, STATUS])
    for document in entries.documents():
        cells = [_guarded(column.field, value_in(document, column)) for column in columns.values()]
        writer.writerow([document["id"], document["version"], *cells, document["status"]])
        count += 1
    text.detach()
    return count


def _guarded(field: Field, value: Any) -> str:
    text = cell_text(field, value)
    return f"'{text}" if isinstance(value, str) and FORMULA.match(text) else text
