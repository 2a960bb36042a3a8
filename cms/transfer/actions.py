"""Importing and exporting, for the command line and the admin alike."""

import gc
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from django.db import transaction

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.permissions.resources import Action, Resource
from cms.schema.site_schema import load_site, lock_site, open_type
from cms.transfer.archive.layout import is_archive
from cms.transfer.archive.restoring import restore_archive
from cms.transfer.archive.writing import write_archive
from cms.transfer.exporting.entries import write_csv, write_json_lines
from cms.transfer.importers import importer_for
from cms.transfer.loading.checking import check_request
from cms.transfer.loading.loader import Loader
from cms.transfer.loading.media import find_files, keep_files
from cms.transfer.loading.report import Progress, Report
from cms.transfer.loading.site_types import define, known_definitions, site_with_locales
from cms.transfer.loading.spool import Spool
from cms.transfer.reading.source import Options, Source
from cms.transfer.reading.zipped import unpacked
from cms.wording import listed, quoted

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_TYPE_WRITERS = {".csv": write_csv, ".jsonl": write_json_lines}


class Exported(NamedTuple):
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
    check_request(path, options)
    try:
        if is_archive(path):
            report = Report(site_slug, "remit", dry_run)
            with _all_or_nothing(dry_run):
                restore_archive(actor, path, report, progress)
            return report
        with ExitStack() as stack:
            stack.enter_context(_collecting_seldom())
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="remit-import-")))
            source = Source(unpacked(path, scratch) if path.suffix.lower() == ".zip" else path, options)
            return _import(
                actor, site_slug, source, stack.enter_context(closing(Spool())), scratch, dry_run, progress
            )
    except OSError as error:
        raise Invalid.at(
            "", f"{quoted(error.filename or path.name)} cannot be read: {error.strerror}."
        ) from None


def _import(
    actor: Actor, slug: str, source: Source, spool: Spool, scratch: Path, dry_run: bool, progress: Progress
) -> Report:
    importer, site = importer_for(source.path, source.options.format), load_site(slug)
    report = Report(slug, importer.name, dry_run, new_site=site is None)
    # The file is read, and its media fetched, before the site is locked.
    source.known = known_definitions(actor, site) if site else {}
    reading = importer.read(source)
    for record in reading.records:
        spool.add(record)
        progress("reading", spool.count, None)
    find_files(actor, site, source, spool, None if dry_run else scratch, progress)
    with _all_or_nothing(dry_run):
        site = site_with_locales(actor, slug, reading.locales)
        site = define(actor, site, reading.definitions, report)
        Loader(actor, site, source, reading, spool, report).run(progress)
        if not dry_run:
            keep_files(spool)
    report.notes = source.notes.all()
    return report


@contextmanager
def _all_or_nothing(dry_run: bool) -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(dry_run)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A batch is many small objects and no cycles, which the collector would walk again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        # An import in another thread may have got here first.
        if usual[0] != _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(*usual)


def export_content(actor: Actor, site_slug: str, output: Path, type_name: str | None = None) -> Exported:
    """`output` is replaced only by a whole export."""
    actor.check(Action.EXPORT, Resource(site_slug))
    suffix = output.suffix.lower()
    if suffix not in (".zip", *_TYPE_WRITERS):
        raise Invalid.at("--output", f"The name must end in one of {listed(['.zip', *_TYPE_WRITERS])}.")
    if (suffix == ".zip") != (type_name is None):
        raise Invalid.at(
            "--type",
            "A `.zip` holds the whole site, and a `.csv` or `.jsonl` the one type that --type names.",
        )
    missing: list[str] = []
    try:
        with TemporaryDirectory(dir=output.parent, prefix=".remit-export-") as folder, transaction.atomic():
            site, partial = lock_site(actor, site_slug, exclusive=True), Path(folder, output.name)
            with partial.open("wb") as file:
                if type_name is None:
                    count, missing = write_archive(actor, site, file)
                else:
                    count = _TYPE_WRITERS[suffix](actor, site, open_type(actor, site, type_name), file)
            os.replace(partial, output)
    except OSError as error:
        raise Invalid.at("--output", f"{quoted(output)} cannot be written: {error.strerror}.") from None
    return Exported(count, missing)
