"""One entry, and its versions."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.paging import KeysetPaginator, Page, Paging, paginate
from cms.core.strict_json import same_json
from cms.entries.diff import describe_changed
from cms.entries.models import DraftOrLive, Version
from cms.entries.readable import check_reads_drafts, get_read_limit
from cms.entries.reading.serializing import (
    DEFAULT_READ_OPTIONS,
    ReadOptions,
    serialize_data,
    serialize_entries,
    serialize_entry,
    view_for,
)
from cms.entries.reading.snapshots import Snapshot, load_versions
from cms.schema.definition import Definition
from cms.schema.models import Revision
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

# What other features add to one entry's draft, given its id.
DRAFT_MEMBERS: list[Callable[[Actor, SiteSchema, str], dict[str, Any]]] = []


def get_entry(
    actor: Actor, site: SiteSchema, entry: Snapshot, read_options: ReadOptions = DEFAULT_READ_OPTIONS
) -> dict[str, Any]:
    """`entry` is from `find_entry`. The version shown is the one that `read_options.view` names."""
    view = view_for(actor, entry.content_type, read_options.view)
    if view == DraftOrLive.LIVE:
        number = entry.live_version
        live = _load_version(actor, site, entry, number) if number else None
        if live is None:
            raise NotFound(f"The entry {quoted(entry.id)} is not live. Read it with `view` set to `draft`.")
        entry = live
    document = serialize_entry(actor, site, entry, replace(read_options, view=view))
    for more in DRAFT_MEMBERS if view == DraftOrLive.DRAFT else ():
        document |= more(actor, site, entry.id)
    return document


def find_version(actor: Actor, site: SiteSchema, entry: Snapshot, number: int) -> Snapshot:
    if number != entry.live_version:
        check_reads_drafts(actor, entry.content_type)
    if snapshot := _load_version(actor, site, entry, number):
        return snapshot
    raise NotFound(f"This entry has no version {quoted(number)}. Its newest is {entry.draft_version}.")


def _load_version(actor: Actor, site: SiteSchema, entry: Snapshot, number: int) -> Snapshot | None:
    if number == entry.version:
        return entry
    return load_versions(actor, site, [(entry.id, number)]).get((entry.id, number))


def get_version(
    actor: Actor,
    site: SiteSchema,
    entry: Snapshot,
    number: int,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> dict[str, Any]:
    check_reads_drafts(actor, entry.content_type)
    snapshot = find_version(actor, site, entry, number)
    row = Version.objects.defer("data").get(entry_id=entry.id, number=number)
    document = serialize_entry(actor, site, snapshot, read_options) | version_metadata(
        actor, entry.content_type, row
    )
    if dropped := _dropped_values(actor, site, snapshot):
        document["dropped"] = dropped
    return document


def list_versions(actor: Actor, site: SiteSchema, entry: Snapshot, paging: Paging) -> Page:
    def show(rows: list[Version]) -> Iterator[dict[str, Any] | None]:
        keys = [(entry.id, row.number) for row in rows]
        found = load_versions(actor, site, keys)
        documents = serialize_entries(actor, site, [found[key] for key in keys if key in found])
        for key, row in zip(keys, rows, strict=True):
            yield (
                next(documents) | version_metadata(actor, entry.content_type, row) if key in found else None
            )

    versions = KeysetPaginator(readable_versions(actor, entry).defer("data"), ("number",), descending=True)
    return paginate(versions, paging, show, name=f"versions/{entry.id}")


def describe_versions(actor: Actor, entry: Snapshot, numbers: Collection[int]) -> dict[int, dict[str, Any]]:
    """By number, each version's parent, message and the like, without its data."""
    rows = readable_versions(actor, entry).filter(number__in=numbers).defer("data")
    return {row.number: version_metadata(actor, entry.content_type, row) for row in rows}


def version_authors(actor: Actor, entry: Snapshot) -> list[tuple[int, str, datetime]]:
    """Every version's number, author's name and time, newest first."""
    return list(
        readable_versions(actor, entry).order_by("-number").values_list("number", "author_name", "at")
    )


def readable_versions(actor: Actor, entry: Snapshot) -> QuerySet[Version]:
    check_reads_drafts(actor, entry.content_type)
    versions = Version.objects.filter(entry_id=entry.id)
    # The entry was loaded for this actor, so only `read_where` can hide more.
    limit = get_read_limit(actor, entry.content_type)
    return versions.readable_by(actor) if limit and limit.where else versions


def version_metadata(actor: Actor, content_type: Definition, version: Version) -> dict[str, Any]:
    seen = content_type.seen_by(actor)
    return {
        "parent": version.parent,
        "operation": version.operation,
        **describe_changed(seen, list(content_type.upgrade_paths(version.changed, version.revision))),
        # Someone else's message may well quote a hidden value.
        "message": "" if seen.has_hidden_fields and version.author_id != actor.author.id else version.message,
        "revision": version.revision,
        "change_set": version.change_set_id,
        "call": version.call_id,
    }


def _dropped_values(actor: Actor, site: SiteSchema, snapshot: Snapshot) -> dict[str, Any]:
    """Values that a revision has since dropped or converted, as they were written and named."""
    current = snapshot.content_type
    stored, data = snapshot.stored, snapshot.data
    lost = {key: value for key, value in stored.items() if not same_json(value, data.get(key))}
    if not lost or current.seen_by(actor).has_hidden_fields:
        return {}
    definition = Revision.objects.get(content_type_id=current.id, number=snapshot.revision).definition
    then = Definition(current.id, current.site, snapshot.revision, definition)
    for field in then.fields.present_in(lost):
        if field.localized and field.id in data and current.by_id[field.id].localized:
            # A locale that was only renamed has lost nothing.
            rows = [(field.id, locale, locale) for locale in stored[field.id]]
            now = {old: data[field.id].get(new) for _, new, old in current.upgrade_paths(rows, then.revision)}
            lost[field.id] = {
                locale: part
                for locale, part in stored[field.id].items()
                if not same_json(part, now.get(locale))
            }
    return serialize_data(actor, site, then, {key: value for key, value in lost.items() if value != {}})
