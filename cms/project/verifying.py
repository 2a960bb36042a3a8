"""Checking that an installation's pointers, versions, indexes and files agree. It changes nothing."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

from django.core.files.storage import default_storage
from django.db import DatabaseError, transaction
from django.db.models import Count, Exists, Max, OuterRef, Subquery

from cms.core.actor import System
from cms.core.sql import execute_many, on_postgresql
from cms.entries.index import LINK_COLUMNS, VALUE_COLUMNS, IndexUpdate
from cms.entries.models import Entry, Link, Publication, Value, Version, View, version_number
from cms.entries.reading.portions import next_portion
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.media.storage import original_name
from cms.schema.definition import Data, Definition
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, lock_site
from cms.search.indexing import passage_rows
from cms.search.models import Passage
from cms.search.words import is_searched
from cms.sites.queries import list_sites

VERIFIER = System("verify")
_PASSAGE_COLUMNS = ("entry_id", "view", "field", "words")


def find_faults() -> Iterator[str]:
    files: set[str] = set()
    for each in list_sites(VERIFIER):
        last = ""
        while True:
            # Each stretch is read under the site's lock, so a running service causes no false alarm.
            with transaction.atomic():
                site = lock_site(VERIFIER, each.slug, exclusive=True)
                ids = next_portion(Entry.objects.filter(site_id=site.id), last)
                faults = [*_pointers(ids), *_indexes(site, ids)]
                files |= _files_named(site, ids)
            yield from (f"{site.slug}: entry {entry_id}: {fault}" for entry_id, fault in faults)
            if not ids:
                break
            last = ids[-1]
    for model in (Value, Link, Passage):
        if model.objects.filter(~Exists(Entry.objects.filter(id=OuterRef("entry_id")))).exists():
            yield f"{model.__name__} rows name an entry that does not exist."
    if not _full_text_agrees():
        yield "The full-text index does not match the search index."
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


def _in_view(site: SiteSchema, ids: Sequence[str], view: str) -> list[Snapshot]:
    return [each for each in load_snapshots(site, ids, view).values() if not each.deleted]


def _indexes(site: SiteSchema, ids: Sequence[str]) -> Iterator[tuple[str, str]]:
    expected = IndexUpdate(site.locales)
    types: dict[str, Definition] = {}
    data: dict[tuple[str, str], Data] = {}
    for view in View.values:
        for each in _in_view(site, ids, view):
            types[each.id], data[each.id, view] = each.content_type, each.data
            expected.add(each.content_type, each.id, view, each.content_type.fields, data[each.id, view])
    passages = [
        row
        for entry_id, content_type in types.items()
        for row in passage_rows(
            entry_id,
            filter(is_searched, content_type.fields),
            *(data.get((entry_id, view)) for view in View.values),
        )
    ]
    for name, rows, stored in (
        ("filter", expected.value_rows(), Value.objects.filter(entry_id__in=ids).values_list(*VALUE_COLUMNS)),
        (
            "where-used",
            expected.link_rows(),
            Link.objects.filter(entry_id__in=ids).values_list(*LINK_COLUMNS),
        ),
        ("search", passages, Passage.objects.filter(entry_id__in=ids).values_list(*_PASSAGE_COLUMNS)),
    ):
        wanted, found = Counter(rows), Counter(stored)
        for entry_id in sorted({row[0] for row in (wanted - found) + (found - wanted)}):
            yield entry_id, f"the {name} index does not match its data."


def _full_text_agrees() -> bool:
    """SQLite's is a table that Remit fills itself. PostgreSQL's is an ordinary index."""
    if on_postgresql():
        return True
    try:
        with transaction.atomic():
            execute_many(
                "INSERT INTO search_words (search_words, rank) VALUES ('integrity-check', %s)", [[1]]
            )
    except DatabaseError as error:
        if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
            raise
        return False
    return True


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
