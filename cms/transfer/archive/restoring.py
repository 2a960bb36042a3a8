"""Reading a site's zip into an empty site.

History cannot be made again through `write_entries`, which would date and sign it anew, so its rows are
copied. What is derived from them is built as any write builds it.
"""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError
from django.db.models import Count, Exists, OuterRef, Q

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.events import NewEvent, record_events
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.models import Event, Site
from cms.entries.derived.path_index import check_pages_fit
from cms.entries.derived.registry import rebuild_derived_data
from cms.entries.models import Entry, Version
from cms.entries.stored_versions import as_stored
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.definition import without_ids
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.models import ContentType, Revision
from cms.schema.parse_definition import parse_definition
from cms.schema.site_schema import SiteSchema, get_site, invalidate_site_cache, load_site_unchecked, lock_site
from cms.sites.actions import create_site
from cms.sites.old_delivery import with_raw_and_facts
from cms.transfer.archive import first_release, layout, schedules, settings
from cms.transfer.archive.files import restore_files
from cms.transfer.archive.layout import ENTRIES, FORMAT, MANIFEST, ArchiveTable
from cms.transfer.events import SITE_IMPORTED, import_details
from cms.transfer.loading.report import Progress, Report
from cms.transfer.reading.source import ImportNote
from cms.transfer.reading.unzip import ZIP_DAMAGE
from cms.wording import quoted

_ROWS_AT_A_TIME = 200
_DAMAGE = (*ZIP_DAMAGE, KeyError, TypeError, AttributeError, OverflowError, ValidationError)


@contextmanager
def _reading(where: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, DataError, IntegrityError) as error:
        raise Invalid.at(
            where, f"The export is damaged here ({type(error).__name__}: {str(error)[:200]})."
        ) from None


def restore_archive(actor: Actor, path: Path, report: Report, progress: Progress) -> None:
    actor.check(Action.ADMINISTER, INSTALLATION)
    with zipfile.ZipFile(path) as archive, _reading(MANIFEST):
        with archive.open(MANIFEST) as member:
            manifest = orjson.loads(member.read(limits.REQUEST_BYTES))
        if manifest["format"] != FORMAT:
            raise Invalid.at(
                MANIFEST, f"It has format {quoted(manifest['format'])}, and this Remit reads {FORMAT}."
            )
        expect_heavy_work(sum(manifest["rows"].values()))
        report.new_site = load_site_unchecked(report.site) is None
        if report.new_site:
            create_site(actor, {"slug": report.site})
        site = _without_unused_asset_type(actor, lock_site(actor, report.site, exclusive=True))
        if _is_already_imported(archive, site, report):
            return
        manifest = first_release.with_later_settings(manifest)
        settings.restore_general_settings(actor, site, manifest)
        _copy_history(archive, site, manifest, partial(progress, "trying" if report.dry_run else "writing"))
        site = get_site(actor, site.slug)
        _check_definitions(site, manifest["types"])
        _check_pointers(site)
        first_release.fill_first_published_at(site)
        settings.refuse_if_the_gate_would_be_skipped(site)
        with _reading(ENTRIES.member):
            rebuild_derived_data(site, Entry.objects.filter(site=site.id))
        # An erasure may have taken a value that a path needs.
        paged = [each for each in site.types.values() if each.is_placed or each.singleton]
        check_pages_fit(actor, site, paged, all_need_paths=False)
        delivery = with_raw_and_facts(apps, site.id, manifest["delivery"])
        site = settings.restore_delivery(actor, site, delivery, manifest["embed"])
        site = first_release.add_focal_fields(actor, site)
        _restore_checks_and_schedules(actor, site, archive, manifest["rows"], report)
        settings.restore_roles(site, manifest["roles"])
        settings.restore_approval_rules(actor, site, manifest["approval_rules"])
        with _reading("files"):
            restore_files(site, archive, manifest["missing_files"], dry_run=report.dry_run)
    record_events(NewEvent(SITE_IMPORTED, actor.author, site.id, details=import_details(actor, path.name)))
    live = Count("id", filter=Q(live__isnull=False))
    for name, content_type in site.types.items():
        about, entries = report.of(name), Entry.objects.filter(content_type=content_type.id)
        about.new, about.fields = True, content_type.document()["fields"]
        about.created, about.published = entries.count(), entries.aggregate(count=live)["count"]


def _without_unused_asset_type(actor: Actor, site: SiteSchema) -> SiteSchema:
    """A new site has the type `asset` already, and the export brings its own."""
    asset = site.types.get(ASSET_TYPE)
    if not asset or len(site.types) > 1 or asset.revision > 1 or Entry.objects.filter(site=site.id).exists():
        return site
    # The default managers refuse to remove history, and this type has none worth keeping.
    Event._base_manager.filter(site=site.id, type_id=asset.id).delete()
    Revision._base_manager.filter(content_type=asset.id).delete()
    ContentType.objects.filter(id=asset.id).delete()
    invalidate_site_cache(site.id)
    return get_site(actor, site.slug)


def _copy_history(
    archive: zipfile.ZipFile,
    site: SiteSchema,
    manifest: Mapping[str, Any],
    progress: Callable[[int, int], None],
) -> None:
    type_ids = {
        name: ContentType.objects.create(site_id=site.id, name=name, revision=revision).id
        for name, revision in manifest["types"].items()
    }
    counts, done = manifest["rows"], 0
    for table in layout.TABLES:
        if table.name in first_release.LATER_TABLES and table.name not in counts:
            continue
        for rows in _rows(archive, table):
            with _reading(table.member):
                table.model.objects.bulk_create([_instance(table, row, site, type_ids) for row in rows])
            progress(done := done + len(rows), sum(counts.values()))
        if (found := table.rows(site.id).count()) != counts[table.name]:
            raise Invalid.at(table.member, f"It has {found:,} of its {counts[table.name]:,} rows.")
    invalidate_site_cache(site.id)


def _restore_checks_and_schedules(
    actor: Actor, site: SiteSchema, archive: zipfile.ZipFile, counts: Mapping[str, int], report: Report
) -> None:
    def each_row(name: str, use: Callable[[dict[str, Any]], object]) -> None:
        if counts.get(name):
            with _reading(name), archive.open(name) as member:
                for _ in range(counts[name]):
                    use(orjson.loads(member.readline(limits.REQUEST_BYTES)))

    each_row(layout.CHECKS, lambda row: settings.restore_check(site, row))
    if count := counts.get(layout.CHECKS):
        report.notes.append(ImportNote("checks", "A check came with the site.", count))
    each_row(layout.CHANGE_SETS, lambda row: schedules.restore_set(actor, site, row))
    each_row(layout.OPERATIONS, lambda row: schedules.restore_operation(site, row))
    each_row(layout.STRIKES, lambda row: schedules.restore_strike(site, row))
    each_row(
        layout.CHANGE_SETS, lambda row: report.notes.extend(schedules.submit_for_review(actor, site, row))
    )


def _rows(archive: zipfile.ZipFile, table: ArchiveTable) -> Iterator[list[dict[str, Any]]]:
    rows: list[dict[str, Any]] = []
    size = number = 0
    with _reading(table.member), archive.open(table.member) as member:
        while line := member.readline(limits.REQUEST_BYTES):
            with _reading(f"{table.member}, line {(number := number + 1)}"):
                row = first_release.LATER_COLUMNS.get(table.model, {}) | orjson.loads(line)
                kept = ["change_set_id"] if table.names_change_sets and "change_set_id" in row else []
                rows.append({column: row[column] for column in (*table.columns, *kept)})
            if len(rows) == _ROWS_AT_A_TIME or (size := size + len(line)) > limits.ENTRY_BYTES:
                yield rows
                rows, size = [], 0
    if rows:
        yield rows


def _instance(table: ArchiveTable, row: dict[str, Any], site: SiteSchema, type_ids: Mapping[str, int]) -> Any:
    row |= {column: type_ids[row[column]] for column in layout.TYPE_COLUMNS if column in row}
    if table.model is Version:
        row["data"] = as_stored(row["entry_id"], row["data"])
    if table.name == "events":
        # History is no news to whoever follows the log.
        row["commit_key"] = 0
    return table.model(**row, **({"site_id": site.id} if table.site == "site" else {}))


def _is_already_imported(archive: zipfile.ZipFile, site: SiteSchema, report: Report) -> bool:
    """Whether the site has all of the export's entries. If not, it must be empty, and their ids free."""
    missing = False
    for rows in _rows(archive, ENTRIES):
        homes = dict(Entry.objects.filter(id__in=[row["id"] for row in rows]).values_list("id", "site__slug"))
        if others := set(homes.values()) - {site.slug}:
            raise _ids_taken_error(min(others))
        missing = missing or len(homes) < len(rows)
        for row in rows:
            if row["id"] in homes:
                report.of(row["content_type_id"]).unchanged += 1
    if site.types and (missing or not report.types):
        raise Invalid.at(
            "--site",
            f"{quoted(site.slug)} has content of its own. A whole site goes into a new or empty one.",
        )
    if site.types:
        report.notes.append(
            ImportNote("already_imported", "The site has these entries already, so none was touched.", 1)
        )
    return bool(site.types)


def _ids_taken_error(slug: str) -> Invalid:
    message = f"This export's ids belong to the site {quoted(slug)} here, and an id has one site."
    return Invalid.at("--site", f"{message} Import it into another installation.")


def _check_definitions(site: SiteSchema, revisions: Mapping[str, int]) -> None:
    if {name: each.revision for name, each in site.types.items()} != revisions:
        raise Invalid.at(MANIFEST, "Its types are not those of the revisions in the export.")
    for name, content_type in site.types.items():
        try:
            parse_definition(without_ids(content_type.stored), content_type.stored, site.locales)
        except Invalid as invalid:
            raise Invalid(invalid.under(name)) from None
    for slug in Site.objects.exclude(id=site.id).values_list("slug", flat=True):
        if (other := load_site_unchecked(slug)) and other.field_names.keys() & site.field_names.keys():
            raise _ids_taken_error(slug)


def _check_pointers(site: SiteSchema) -> None:
    for pointer in ("draft_id", "live_id"):
        own = Version.objects.filter(id=OuterRef(pointer), entry_id=OuterRef("id"))
        if entry := Entry.objects.filter(~Exists(own), site=site.id).exclude(**{pointer: None}).first():
            raise Invalid.at(
                ENTRIES.member, f"Entry {quoted(entry.id)} names a version that it does not have."
            )
