"""An entry together with one of its versions. Loading checks nothing: `present` does."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from cms.core.actor import Author
from cms.core.errors import NotFound
from cms.core.ids import is_id
from cms.core.sql import among, fetch_all, from_instant
from cms.entries.models import View, version_id, version_number
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

# Larger data is fetched only when it is used, so that a page of big entries is never in memory whole.
_EAGER_BYTES = 100_000
_COLUMNS = """
    SELECT e.id, e.content_type_id, e.draft_id, e.live_id, e.created_at, e.published_at, v.number, v.revision,
           v.deleted, v.author_kind, v.author_id, v.author_name, v.at, CASE WHEN v.size <= %s THEN v.data END
"""
_CHUNK = 500


@dataclass(slots=True)
class Snapshot:
    id: str
    content_type: Definition
    draft_version: int
    live_version: int | None
    created_at: datetime
    published_at: datetime | None
    version: int
    revision: int
    deleted: bool
    author: Author
    at: datetime
    # As written, under `revision`. None until it is needed.
    _stored: Data | None

    @property
    def status(self) -> str:
        if self.live_version is None:
            return "draft"
        return "live" if self.live_version == self.draft_version else "changed"

    @property
    def is_current(self) -> bool:
        return self.version in (self.draft_version, self.live_version)

    @property
    def stored(self) -> Data:
        if self._stored is not None:
            return self._stored
        rows = fetch_all(
            "SELECT data FROM entries_version WHERE id = %s", [version_id(self.id, self.version)]
        )
        return dict(orjson.loads(rows[0][0]))

    @property
    def data(self) -> Data:
        """Whole, and keyed by field id."""
        return self.content_type.upgrade(self.stored, self.revision)


def load_snapshots(
    site: SiteSchema, entry_ids: Collection[str], view: str = View.DRAFT
) -> dict[str, Snapshot]:
    """By entry id. One that is of another site, or not in that view, is left out."""
    pointer = "live_id" if view == View.LIVE else "draft_id"
    found = _load(site, f"entries_entry e JOIN entries_version v ON v.id = e.{pointer}", "e.id", entry_ids)
    return {snapshot.id: snapshot for snapshot in found}


def load_versions(site: SiteSchema, wanted: Collection[tuple[str, int]]) -> dict[tuple[str, int], Snapshot]:
    """By entry id and version number."""
    tables = "entries_version v JOIN entries_entry e ON e.id = v.entry_id"
    found = _load(site, tables, "v.id", [version_id(*pair) for pair in wanted])
    return {(snapshot.id, snapshot.version): snapshot for snapshot in found}


def load_live_holder(site: SiteSchema, unique_hash: str) -> Snapshot | None:
    """The entry whose live version holds a unique value."""
    tables = (
        "entries_value u JOIN entries_entry e ON e.id = u.entry_id JOIN entries_version v ON v.id = e.live_id"
    )
    return next(iter(_load(site, tables, "u.unique_hash", [unique_hash])), None)


def find_entry(site: SiteSchema, entry_id: str) -> Snapshot:
    if is_id(entry_id) and (snapshot := load_snapshots(site, [entry_id]).get(entry_id)):
        return snapshot
    hint = "" if is_id(entry_id) else " That is not an entry id."
    raise NotFound(f"The site {quoted(site.slug)} has no entry {quoted(entry_id)}.{hint}")


def every_snapshot(site: SiteSchema, content_type: Definition, view: str) -> Iterator[Snapshot]:
    """All of a type's entries that are in the view, a few hundred at a time."""
    condition = "live_id IS NOT NULL" if view == View.LIVE else "NOT deleted"
    sql = f"SELECT id FROM entries_entry WHERE content_type_id = %s AND {condition} AND id > %s ORDER BY id LIMIT %s"
    last = ""
    while ids := [row[0] for row in fetch_all(sql, [content_type.id, last, _CHUNK])]:
        found = load_snapshots(site, ids, view)
        yield from (found[each] for each in ids if each in found)
        last = ids[-1]


def _load(site: SiteSchema, tables: str, column: str, keys: Collection[str]) -> list[Snapshot]:
    if not keys:
        return []
    condition, values = among(column, keys)
    eager = _EAGER_BYTES if len(keys) > 1 else 2**31 - 1
    rows = fetch_all(f"{_COLUMNS} FROM {tables} WHERE {condition}", [eager, values])
    # A type belongs to one site, so this also leaves out the entries of others.
    return [_snapshot(site.types_by_id[row[1]], row) for row in rows if row[1] in site.types_by_id]


def _snapshot(content_type: Definition, row: tuple[Any, ...]) -> Snapshot:
    entry_id, _, draft, live, created_at, published_at, number, revision, deleted, *author, at, data = row
    return Snapshot(
        entry_id,
        content_type,
        version_number(draft) or 0,
        version_number(live),
        from_instant(created_at),
        from_instant(published_at) if live and published_at else None,
        number,
        revision,
        bool(deleted),
        Author(*author),
        from_instant(at),
        None if data is None else orjson.loads(data),
    )
