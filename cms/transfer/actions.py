"""Importing and exporting, for the command line and the admin alike."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from django.db import transaction

from cms.core.actor import Actor, Operation
from cms.core.errors import Forbidden, Invalid
from cms.core.events import NewEvent, record_events
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.locks.private_copies import larger_sqlite_cache
from cms.core.locks.read_snapshots import read_snapshot
from cms.core.locks.restartable import restartable
from cms.core.scratch_folders import scratch_folder
from cms.permissions.resources import Action, Resource
from cms.schema.site_schema import get_content_type, get_site, load_site_unchecked
from cms.transfer.archive.layout import is_archive
from cms.transfer.archive.restoring import restore_archive
from cms.transfer.archive.writing import write_archive
from cms.transfer.events import FILE_IMPORTED, import_details
from cms.transfer.exporting.entries import ExportedEntries, write_csv, write_json_lines
from cms.transfer.exporting.workbook import write_workbook
from cms.transfer.importers import importer_for
from cms.transfer.loading.addresses import path_holders
from cms.transfer.loading.loader import RecordLoader
from cms.transfer.loading.media import find_files, store_files
from cms.transfer.loading.merge_definitions import (
    get_or_create_site,
    known_definitions,
    merge_definitions,
    merge_fallbacks,
    remember_headers,
)
from cms.transfer.loading.record_store import RecordStore
from cms.transfer.loading.report import Progress, Report
from cms.transfer.options import validate_import_options
from cms.transfer.reading.source import Options, Reading, Source
from cms.transfer.reading.unzip import unpack_zip
from cms.wording import listed, quoted

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_TYPE_WRITERS = {".csv": write_csv, ".xlsx": write_workbook, ".jsonl": write_json_lines}


class ExportResult(NamedTuple):
    entries: int
    # The hashes of files that storage no longer has.
    missing_files: list[str]


def import_content(
    actor: Actor,
    site_slug: str,
    path: Path,
    options: Options | None = None,
    *,
    dry_run: bool = False,
    progress: Progress = lambda stage, done, total: None,
) -> Report:
    """All of the file or none of it. A dry run does the same work and rolls it back, so it is a true preview.

    The file's name matters: it tells the format, and names the type unless `options` does.
    """
    options = options or Options()
    actor.check(Action.IMPORT, Resource(site_slug))
    validate_import_options(path, options)
    try:
        if is_archive(path):
            return _import_archive(actor, site_slug, path, dry_run, progress)
        with ExitStack() as stack:
            stack.enter_context(_less_garbage_collection())
            scratch = stack.enter_context(scratch_folder())
            source = Source(unpack_zip(path, scratch) if path.suffix.lower() == ".zip" else path, options)
            return _import(
                actor,
                site_slug,
                source,
                stack.enter_context(closing(RecordStore())),
                scratch,
                dry_run,
                progress,
            )
    except OSError as error:
        raise Invalid.at(
            "", f"{quoted(error.filename or path.name)} cannot be read: {error.strerror}."
        ) from None


@restartable
def _import_archive(actor: Actor, slug: str, path: Path, dry_run: bool, progress: Progress) -> Report:
    report = Report(slug, "remit", dry_run)
    with _all_or_nothing(dry_run):
        restore_archive(actor, path, report, progress)
    return report


def _import(
    actor: Actor,
    slug: str,
    source: Source,
    record_store: RecordStore,
    scratch: Path,
    dry_run: bool,
    progress: Progress,
) -> Report:
    importer, site = importer_for(source.path, source.options.format), load_site_unchecked(slug)
    # The file is read, and its media fetched, before the site is locked.
    source.known = known_definitions(actor, site) if site else {}
    source.path_holders = lambda: path_holders(site)
    reading = importer.read(source)
    for record in reading.records:
        record_store.add(record)
        progress("reading", record_store.count, None)
    for name in (*(each["name"] for each in reading.definitions), *record_store.types):
        _check_reads_all(actor, slug, name)
    find_files(actor, site, source, record_store, None if dry_run else scratch, progress)
    report = Report(slug, reading.format or importer.name, dry_run, new_site=site is None)
    return _load(actor, source, reading, record_store, report, progress)


def _check_reads_all(actor: Actor, slug: str, name: str) -> None:
    """Which rows match an entry, or are unchanged, would tell the values that are hidden."""
    resource = Resource(slug, name)
    actor.check(Operation.READ, resource)
    if not all(grant.reads_everything for grant in actor.grants_on(resource)):
        raise Forbidden(
            f"To import into it, your role must read all of {quoted(name)}: every field and entry.",
            part="fields",
            refused=[name],
            allowed=[],
        )


@restartable
def _load(
    actor: Actor,
    source: Source,
    reading: Reading,
    record_store: RecordStore,
    report: Report,
    progress: Progress,
) -> Report:
    """It leaves `source` and `report` as they are, since it may be run again."""
    expect_heavy_work(record_store.count)
    source, report = replace(source, notes=deepcopy(source.notes)), deepcopy(report)
    slug, dry_run = report.site, report.dry_run
    record_store.rewind()
    with _all_or_nothing(dry_run):
        site = get_or_create_site(actor, slug, reading.locales)
        site = merge_fallbacks(actor, site, reading)
        site = merge_definitions(actor, site, reading.definitions, report)
        remember_headers(site, source)
        RecordLoader(actor, site, source, reading, record_store, report).run(progress)
        counts = {count: report.total(count) for count in ("created", "updated", "published")}
        if any(counts.values()):
            details = import_details(actor, source.path.name) | counts
            record_events(NewEvent(FILE_IMPORTED, actor.author, site.id, details=details))
        if not dry_run:
            store_files(record_store)
    report.notes = source.notes.all()
    return report


@contextmanager
def _all_or_nothing(dry_run: bool) -> Iterator[None]:
    with larger_sqlite_cache(), transaction.atomic():
        yield
        transaction.set_rollback(dry_run)


@contextmanager
def _less_garbage_collection() -> Iterator[None]:
    """A batch is many small objects and no cycles, which the collector would walk again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        # An import in another thread may have got here first.
        if usual[0] != _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(usual[0])


def export_content(
    actor: Actor,
    site_slug: str,
    output: Path,
    type_name: str | None = None,
    filters: Mapping[str, Any] | None = None,
) -> ExportResult:
    """`output` is replaced only by a whole export. `filters` are a list's, and narrow a type."""
    actor.check(Action.EXPORT, Resource(site_slug))
    suffix = output.suffix.lower()
    if suffix not in (".zip", *_TYPE_WRITERS):
        raise Invalid.at("--output", f"The name must end in one of {listed(['.zip', *_TYPE_WRITERS])}.")
    if (suffix == ".zip") != (type_name is None):
        raise Invalid.at(
            "--type",
            "A `.zip` holds the whole site, and a `.csv`, `.xlsx` or `.jsonl` the one type that --type names.",
        )
    missing: list[str] = []
    try:
        with TemporaryDirectory(dir=output.parent, prefix=".remit-export-") as folder, read_snapshot():
            site, partial = get_site(actor, site_slug), Path(folder, output.name)
            with partial.open("wb") as file:
                if type_name is None:
                    count, missing = write_archive(actor, site, file)
                else:
                    entries = ExportedEntries(
                        actor, site, get_content_type(actor, site, type_name), filters or {}
                    )
                    count = _TYPE_WRITERS[suffix](entries, file)
            partial.chmod(0o600)
            os.replace(partial, output)
    except OSError as error:
        raise Invalid.at("--output", f"{quoted(output)} cannot be written: {error.strerror}.") from None
    return ExportResult(count, missing)
