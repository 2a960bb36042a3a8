"""Checking that an installation's pointers, versions, indexes and files agree. It changes nothing."""

import hashlib
from collections.abc import Iterator, Sequence

from django.core.files.storage import default_storage
from django.db.models import Count, Max, OuterRef, Subquery

from cms.core.actor import System
from cms.core.locks.read_snapshots import read_snapshot
from cms.entries.derived.registry import verify_derived_data, verify_derived_storage
from cms.entries.models import Entry, Publication, Version, version_number
from cms.entries.reading.chunks import next_chunk
from cms.entries.stored_versions import long_value_faults
from cms.media.storage import original_name
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, get_site
from cms.sites.queries import list_sites

VERIFIER = System("verify")


def find_faults() -> Iterator[str]:
    files: set[str] = set()
    for each in list_sites(VERIFIER):
        last = ""
        while True:
            # Each stretch is read from one snapshot, so a running service causes no false alarm.
            with read_snapshot():
                site = get_site(VERIFIER, each.slug)
                ids = next_chunk(Entry.objects.filter(site_id=site.id), last)
                damaged = dict(long_value_faults(ids))
                whole = [entry_id for entry_id in ids if entry_id not in damaged]
                faults = [*damaged.items(), *_pointers(ids), *verify_derived_data(site, whole)]
                files |= _files_named(site, whole)
            yield from (f"{site.slug}: entry {entry_id}: {fault}" for entry_id, fault in faults)
            if not ids:
                break
            last = ids[-1]
    yield from verify_derived_storage()
    yield from filter(None, map(_file_fault, sorted(files)))


def _pointers(ids: Sequence[str]) -> Iterator[tuple[str, str]]:
    published = Publication.objects.filter(entry_id=OuterRef("id")).order_by("-at", "-id").values("after")[:1]
    rows = Entry.objects.filter(id__in=ids).annotate(
        count=Count("versions"), newest=Max("versions__number"), published=Subquery(published)
    )
    entries = list(rows.values("id", "draft_id", "live_id", "deleted", "count", "newest", "published"))
    pointed_at = [entry[key] for entry in entries for key in ("draft_id", "live_id") if entry[key]]
    deleted = dict(Version.objects.filter(id__in=pointed_at).values_list("id", "deleted"))
    for entry in entries:
        for is_wrong, fault in (
            (entry["count"] != entry["newest"], "a version is missing."),
            (version_number(entry["draft_id"]) != entry["newest"], "the draft is not the newest version."),
            (
                deleted.get(entry["draft_id"]) != entry["deleted"],
                "it disagrees with its draft on being deleted.",
            ),
            (
                entry["live_id"] and deleted.get(entry["live_id"], True),
                "the live version is deleted or missing.",
            ),
            (version_number(entry["live_id"]) != entry["published"], "live is not what was last published."),
        ):
            if is_wrong:
                yield entry["id"], fault


def _files_named(site: SiteSchema, ids: Sequence[str]) -> set[str]:
    if ASSET_TYPE not in site.types:
        return set()
    asset = site.types[ASSET_TYPE]
    versions = Version.objects.filter(entry_id__in=ids, entry__content_type_id=asset.id)
    return {
        found
        for data in versions.values_list("data", flat=True)
        if (found := data.get(asset.by_name["sha256"].id))
    }


def _file_fault(sha256: str) -> str | None:
    name = original_name(sha256)
    if not default_storage.exists(name):
        return f"The file {name} is missing."
    digest = hashlib.sha256()
    with default_storage.open(name, "rb") as stored:
        for chunk in stored.chunks():
            digest.update(chunk)
    return None if digest.hexdigest() == sha256 else f"The file {name} is damaged."
