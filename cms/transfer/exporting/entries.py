"""The drafts of one type, in forms that `remit import` takes back as edits."""

import csv
import io
from collections.abc import Iterator
from typing import IO, Any

import orjson

from cms.core.actor import Actor
from cms.entries.models import DraftOrLive
from cms.entries.reading.serializing import serialize_entry
from cms.entries.reading.snapshots import iter_snapshots
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.transfer.formats.tables import ID, STATUS, VERSION
from cms.transfer.reading.cells import FORMULA, STRUCTURED


def _documents(actor: Actor, site: SiteSchema, content_type: Definition) -> Iterator[dict[str, Any]]:
    return (
        serialize_entry(actor, site, each)
        for each in iter_snapshots(actor, site, content_type, DraftOrLive.DRAFT)
    )


def write_json_lines(actor: Actor, site: SiteSchema, content_type: Definition, file: IO[bytes]) -> int:
    count = 0
    for document in _documents(actor, site, content_type):
        file.write(orjson.dumps(document, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE))
        count += 1
    return count


def write_csv(actor: Actor, site: SiteSchema, content_type: Definition, file: IO[bytes]) -> int:
    fields = content_type.seen_by(actor).fields
    columns = [(field, locale) for field in fields for locale in (site.locales if field.localized else [""])]
    # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    # Every cell is quoted, so that a spreadsheet set to another separator cannot cut a formula out of one.
    writer, count = csv.writer(text, quoting=csv.QUOTE_ALL), 0
    writer.writerow(
        [
            ID,
            VERSION,
            *(f"{field.name}.{locale}" if locale else field.name for field, locale in columns),
            STATUS,
        ]
    )
    for document in _documents(actor, site, content_type):
        values = ((field, locale, document["data"].get(field.name)) for field, locale in columns)
        cells = [
            _cell(field, (value or {}).get(locale) if locale else value) for field, locale, value in values
        ]
        writer.writerow([document["id"], document["version"], *cells, document["status"]])
        count += 1
    text.detach()
    return count


def _cell(field: Field, value: Any) -> str:
    if value is None:
        return ""
    if field.many or field.kind.name in STRUCTURED or not isinstance(value, str):
        return orjson.dumps(value).decode()
    return f"'{value}" if FORMULA.match(value) else value
