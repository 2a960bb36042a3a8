"""Importing into the test database, and looking at the result."""

from cms.core.actor import System
from cms.entries.actions import write_entries
from cms.entries.reading.serializing import serialize_entry
from cms.entries.reading.snapshots import iter_snapshots
from cms.entries.writes import Update
from cms.schema.site_schema import get_site
from cms.transfer.actions import import_content
from cms.transfer.reading.source import Options

OPERATOR = System("operator")


def run(path, site="shop", dry_run=False, **options):
    return import_content(OPERATOR, site, path, Options(**options), dry_run=dry_run)


def counts(report):
    return tuple(map(report.total, ("created", "updated", "unchanged")))


def noted(report):
    kinds = {note.kind for note in report.notes}
    return {kind: sum(note.count for note in report.notes if note.kind == kind) for kind in kinds}


def entries(type_name, by="id", view="draft", site="shop"):
    site = get_site(OPERATOR, site)
    documents = [
        serialize_entry(OPERATOR, site, each)
        for each in iter_snapshots(OPERATOR, site, site.types[type_name], view)
    ]
    return {each["id"] if by == "id" else each["data"].get(by): each for each in documents}


def data(type_name, by, view="draft"):
    return {key: each["data"] for key, each in entries(type_name, by, view).items()}


def write(*writes):
    return write_entries(OPERATOR, get_site(OPERATOR, "shop"), writes)


def edit(entry, **values):
    write(Update(entry["id"], None, values))
