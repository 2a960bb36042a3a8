"""Writing a site's zip."""

import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

import orjson

from cms.core.actor import Actor
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema
from cms.transfer.archive import schedules
from cms.transfer.archive.files import write_files
from cms.transfer.archive.layout import (
    CHANGE_SETS,
    CHECKS,
    ENTRIES,
    FORMAT,
    MANIFEST,
    OPERATIONS,
    STRIKES,
    TABLES,
    TYPE_COLUMNS,
    ArchiveTable,
)
from cms.transfer.archive.settings import check_rows, manifest_settings
from cms.transfer.exporting.entries import ExportedEntries, write_json_lines

# A version may be 2 MB.
_ROWS_IN_MEMORY = 16


def write_archive(actor: Actor, site: SiteSchema, file: IO[bytes]) -> tuple[int, list[str]]:
    """Returns how many entries it wrote, and which files it could not find."""
    # Versions are copied as stored, with nothing cut from them, so this is for operators alone.
    actor.check(Action.ADMINISTER, INSTALLATION)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        counts = {each.name: _write_rows(archive, each.member, _history_rows(site, each)) for each in TABLES}
        for name, rows_of in (
            (CHECKS, check_rows),
            (CHANGE_SETS, schedules.set_rows),
            (OPERATIONS, schedules.operation_rows),
            (STRIKES, schedules.strike_rows),
        ):
            counts[name] = _write_rows(archive, name, rows_of(site))
        # For whoever leaves Remit. Importing does not read these.
        for content_type in site.types.values():
            definition = orjson.dumps(content_type.document(), option=orjson.OPT_INDENT_2)
            archive.writestr(f"content/{content_type.name}.definition.json", definition)
            with archive.open(f"content/{content_type.name}.jsonl", "w", force_zip64=True) as member:
                write_json_lines(ExportedEntries(actor, site, content_type, {}), member)
        missing = write_files(site, archive)
        manifest = {
            "format": FORMAT,
            **manifest_settings(site),
            "types": {each.name: each.revision for each in site.types.values()},
            "rows": counts,
            "missing_files": missing,
        }
        archive.writestr(MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
    return counts[ENTRIES.name], missing


def _write_rows(archive: zipfile.ZipFile, name: str, rows: Iterable[Any]) -> int:
    count = 0
    with archive.open(name, "w", force_zip64=True) as member:
        for row in rows:
            member.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
            count += 1
    return count


def _history_rows(site: SiteSchema, table: ArchiveTable) -> Iterator[dict[str, Any]]:
    carried = set(
        schedules.carried_sets(site).values_list("id", flat=True) if table.names_change_sets else ()
    )
    columns = [*table.columns, "change_set_id"] if table.names_change_sets else table.columns
    for row in table.rows(site.id).order_by(*table.order).values(*columns).iterator(_ROWS_IN_MEMORY):
        row |= {column: site.types_by_id[row[column]].name for column in TYPE_COLUMNS if column in row}
        if row.get("change_set_id") not in carried:
            row.pop("change_set_id", None)
        yield row
