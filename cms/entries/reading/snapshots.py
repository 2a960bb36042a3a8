"""An entry together with one of its versions. A loader takes the actor, and leaves out what it may not read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from cms.core.actor import Actor, Author, Operation
from cms.core.db.compiled_queries import compiled_query
from cms.core.db.sql import fetch_all, from_db_datetime, in_clause
from cms.core.heavy_requests import move_to_a_heavy_process
from cms.core.ids import is_id
from cms.entries.locales import is_translated, locale_statuses
from cms.entries.long_values import load_data, with_pieces
from cms.entries.models import DraftOrLive, Entry, Version, version_id, version_number
from cms.entries.readable import get_read_limit, is_live_only, matches_clauses, no_such_entry
from cms.permissions.resources import Action, Resource
from cms.permissions.scope import Clause
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema

# Larger data is fetched only when it is used, so that a page of big entries is never in memory whole.
_EAGER_BYTES = 100_000
# Whether the draft of the entry `e` is a later version that holds just what is live, as after an undo.
DRAFT_REPEATS_LIVE = """EXISTS (
    SELECT 1 FROM entries_version later, entries_version shown WHERE later.id = e.draft_id AND shown.id = e.live_id
    AND NOT later.deleted AND later.size = shown.size AND later.data = shown.data
)"""
_COLUMNS = f"""
    SELECT e.id, e.content_type_id, e.draft_id, e.live_id, e.created_at, e.published_at, v.number, v.revision,
           v.deleted, v.author_kind, v.author_id, v.author_name, v.at,
           CASE WHEN v.size <= %s THEN {with_pieces("v.data")} END,
           CASE WHEN e.live_id <> e.draft_id THEN {DRAFT_REPEATS_LIVE} END, e.first_published_at,
           e.published_by_locale
"""
# Beside a draft that is not live as it stands, what is live, for the status of each locale.
_LIVE_BESIDE_DRAFT = "".join(
    f""", CASE WHEN v.id = e.draft_id AND e.live_id <> e.draft_id THEN
    (SELECT {column} FROM entries_version shown WHERE shown.id = e.live_id) END"""
    for column in (
        f"CASE WHEN shown.size <= {_EAGER_BYTES} THEN {with_pieces('shown.data')} END",
        "shown.revision",
    )
)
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
    draft_repeats_live: bool = False
    first_published_at: datetime | None = None
    published_by_locale: bool = False
    # Beside a changed draft in a site of several locales: live's data, unless it is large, and its revision.
    _live: tuple[Data | str | None, int] | None = field(default=None, compare=False)

    @property
    def status(self) -> str:
        if self.live_version is None:
            return "draft"
        return "live" if self.live_version == self.draft_version or self.draft_repeats_live else "changed"

    @property
    def resource(self) -> Resource:
        """For asking what may be done to the entry as it is in this version."""
        versions = [self.content_type.comparable(self.data)]
        return self.content_type.resource._replace(entry=self.id, versions=versions)

    @property
    def is_current(self) -> bool:
        return self.version in (self.draft_version, self.live_version)

    @property
    def stored(self) -> Data:
        if self._stored is not None:
            return self._stored
        [(data,)] = version_data(version_id(self.id, self.version))
        return dict(data)

    @property
    def data(self) -> Data:
        """Whole, and keyed by field id."""
        return self.content_type.upgrade(self.stored, self.revision)

    def locale_statuses(self, site: SiteSchema, seen: Definition) -> dict[str, str] | None:
        """None unless this is the draft of a type that is translated."""
        if self.version != self.draft_version or not is_translated(site, seen):
            return None
        draft = self.data
        if self.status != "changed":
            return locale_statuses(site, seen, draft, draft if self.live_version else None)
        if self._live is None:
            return None
        stored, revision = self._live
        if stored is None:
            [(stored,)] = version_data(version_id(self.id, self.live_version or 0))
        live = load_data(stored) if isinstance(stored, str) else stored
        return locale_statuses(site, seen, draft, self.content_type.upgrade(live, revision))


# While a preview is read: by entry id, what stands in for the live version, or None if nothing does.
PREVIEWED_SNAPSHOTS: ContextVar[Mapping[str, Snapshot | None] | None] = ContextVar("previewed", default=None)


def find_entry(
    actor: Actor, site: SiteSchema, entry_id: str, operation: Operation = Operation.READ
) -> Snapshot:
    """Its draft, or its live version for a live-only reader. A type that it may not read is refused by name."""
    found = load_snapshots_unchecked(site, [entry_id] if is_id(entry_id) else [])
    for snapshot in _within_limits(actor, site, found.values(), or_live=True):
        if not _reads_type(actor, snapshot.content_type):
            actor.check_write(snapshot.content_type, operation, about=snapshot.id)
            break
        actor.entries_read.add(snapshot.id)
        return snapshot
    raise no_such_entry(site, entry_id)


def load_snapshots(
    actor: Actor, site: SiteSchema, entry_ids: Collection[str], view: str = DraftOrLive.DRAFT
) -> dict[str, Snapshot]:
    """By entry id. A live-only reader gets the live version in either view."""
    if not entry_ids:
        return {}
    found = load_snapshots_unchecked(site, entry_ids, view).values()
    return {each.id: each for each in _readable(actor, site, found, or_live=True)}


def load_versions(
    actor: Actor, site: SiteSchema, wanted: Collection[tuple[str, int]]
) -> dict[tuple[str, int], Snapshot]:
    """By entry id and version number."""
    found = load_versions_unchecked(site, wanted).values()
    return {(each.id, each.version): each for each in _readable(actor, site, found)}


def load_fact_sources(
    actor: Actor, site: SiteSchema, entry_ids: Collection[str], view: str
) -> dict[str, Snapshot]:
    """A cited fact is part of the text that cites it, so an entry of an unreadable type lends its live values."""
    if not entry_ids:
        return {}
    found = load_snapshots_unchecked(site, entry_ids, view)
    readable = {each.id for each in _of_readable_types(actor, found.values())}
    if view != DraftOrLive.LIVE and (closed := found.keys() - readable):
        found = {key: found[key] for key in readable} | load_snapshots_unchecked(
            site, closed, DraftOrLive.LIVE
        )
    return {each.id: each for each in _within_limits(actor, site, found.values(), or_live=True)}


def load_live_by_unique_value(actor: Actor, site: SiteSchema, unique_hash: str) -> Snapshot | None:
    """The entry whose live version holds a unique value."""
    tables = (
        "entries_value u JOIN entries_entry e ON e.id = u.entry_id JOIN entries_version v ON v.id = e.live_id"
    )
    return next(iter(_readable(actor, site, _load(site, tables, "u.live_hash", [unique_hash]))), None)


def iter_snapshots(actor: Actor, site: SiteSchema, content_type: Definition, view: str) -> Iterator[Snapshot]:
    """All of a type's entries that are in the view, a few hundred at a time."""
    in_view = (
        Q(live__isnull=False)
        if view == DraftOrLive.LIVE or is_live_only(actor, content_type)
        else Q(deleted=False)
    )
    entries = Entry.objects.filter(in_view, content_type_id=content_type.id).order_by("id")
    last = ""
    while ids := list(entries.filter(id__gt=last).values_list("id", flat=True)[:_CHUNK]):
        if len(ids) == _CHUNK:
            move_to_a_heavy_process()
        found = load_snapshots(actor, site, ids, view)
        yield from (found[each] for each in ids if each in found)
        last = ids[-1]


def hidden_entry_ids(
    actor: Actor,
    site: SiteSchema,
    types: Mapping[str, Definition],
    view: str = DraftOrLive.DRAFT,
    *,
    or_live: bool = False,
) -> set[str]:
    """Of these entries, each with its type, those that a read limit hides in the view. With no limit it runs no query.

    With `or_live`, an entry is not hidden from a live-only reader who may read its live version.
    """
    limits = {each: get_read_limit(actor, each) for each in set(types.values())}
    limited = {key: limit for key, each in types.items() if (limit := limits[each])}
    found = load_snapshots_unchecked(site, limited, view)
    shown = {each.id for each in _within_limits(actor, site, found.values(), or_live=True)}
    if view != DraftOrLive.LIVE and not or_live:
        shown = {key for key in shown if not limited[key].live_only}
    # One that is only proposed is not stored yet.
    return {
        key
        for key, limit in limited.items()
        if key not in shown and (key in found or not limit.allows_id(key))
    }


def load_snapshots_unchecked(
    site: SiteSchema, entry_ids: Collection[str], view: str = DraftOrLive.DRAFT
) -> dict[str, Snapshot]:
    """For code that must see everything. One that is of another site, or not in that view, is left out."""
    pointer = "live_id" if view == DraftOrLive.LIVE else "draft_id"
    own: dict[str, Snapshot] = {}
    if view == DraftOrLive.LIVE and (previewed := PREVIEWED_SNAPSHOTS.get()):
        own = {key: each for key in entry_ids if (each := previewed.get(key))}
        entry_ids = [key for key in entry_ids if key not in previewed]
    found = _load(site, f"entries_entry e JOIN entries_version v ON v.id = e.{pointer}", "e.id", entry_ids)
    return {snapshot.id: snapshot for snapshot in found} | own


def load_versions_unchecked(
    site: SiteSchema, wanted: Collection[tuple[str, int]]
) -> dict[tuple[str, int], Snapshot]:
    """For code that must see everything."""
    tables = "entries_version v JOIN entries_entry e ON e.id = v.entry_id"
    found = _load(site, tables, "v.id", [version_id(*pair) for pair in wanted])
    return {(snapshot.id, snapshot.version): snapshot for snapshot in found}


def _readable(
    actor: Actor, site: SiteSchema, snapshots: Collection[Snapshot], *, or_live: bool = False
) -> list[Snapshot]:
    return _within_limits(actor, site, _of_readable_types(actor, snapshots), or_live=or_live)


def _of_readable_types(actor: Actor, snapshots: Collection[Snapshot]) -> list[Snapshot]:
    types = {each for each in {snapshot.content_type for snapshot in snapshots} if _reads_type(actor, each)}
    return [each for each in snapshots if each.content_type in types]


def _reads_type(actor: Actor, content_type: Definition) -> bool:
    if allowed := actor.can(Action.READ, content_type.resource):
        actor.types_read.add(content_type.id)
    return allowed


def _within_limits(
    actor: Actor, site: SiteSchema, snapshots: Collection[Snapshot], *, or_live: bool
) -> list[Snapshot]:
    """With `or_live`, a live-only reader gets the live version in place of any other."""
    limits = {each: get_read_limit(actor, each) for each in {snapshot.content_type for snapshot in snapshots}}
    if not any(limits.values()):
        return list(snapshots)
    kept, limited = [], []
    for each in snapshots:
        if (limit := limits[each.content_type]) is None:
            kept.append(each)
        elif limit.allows_id(each.id):
            limited.append((each, limit))
    not_live = {each.id for each, limit in limited if limit.live_only and each.version != each.live_version}
    not_draft = {
        each.id for each, limit in limited if limit.draft_where and each.version != each.draft_version
    }
    live = load_snapshots_unchecked(site, not_live, DraftOrLive.LIVE) if or_live and not_live else {}
    drafts = load_snapshots_unchecked(site, not_draft) if not_draft else {}
    for each, limit in limited:
        draft = drafts.get(each.id, each)
        shown = live.get(each.id) if limit.live_only and each.version != each.live_version else each
        # `where` holds all of `draft_where`.
        if shown and _matches(shown, limit.where) and (draft is shown or _matches(draft, limit.draft_where)):
            kept.append(_without_draft(shown) if limit.live_only else shown)
    return kept


def _matches(snapshot: Snapshot, clauses: Sequence[Clause]) -> bool:
    return not clauses or matches_clauses(snapshot.content_type, clauses, snapshot.data)


def _without_draft(live: Snapshot) -> Snapshot:
    """As if it had been written when it was published, and never since. In place, since delivery passes here."""
    live.draft_version, live.at = live.version, live.published_at or live.at
    return live


@compiled_query
def version_data(pointer: str) -> QuerySet[Any, Any]:
    return Version.objects.filter(id=pointer).values_list("data")


def _load(site: SiteSchema, tables: str, column: str, keys: Collection[str]) -> list[Snapshot]:
    if not keys:
        return []
    condition, values = in_clause(column, keys)
    eager = _EAGER_BYTES if len(keys) > 1 else 2**31 - 1
    columns = _COLUMNS + _LIVE_BESIDE_DRAFT * (len(site.locales) > 1)
    rows = fetch_all(f"{columns} FROM {tables} WHERE {condition}", [eager, values])
    # A type belongs to one site, so this also leaves out the entries of others.
    return [_snapshot(site.types_by_id[row[1]], row) for row in rows if row[1] in site.types_by_id]


def _snapshot(content_type: Definition, row: tuple[Any, ...]) -> Snapshot:
    entry_id, _, draft, live, created_at, published_at, number, revision, deleted, *author, at, data = row[
        :14
    ]
    repeats_live, first_published_at, by_locale, *beside = row[14:]
    return Snapshot(
        entry_id,
        content_type,
        version_number(draft) or 0,
        version_number(live),
        from_db_datetime(created_at),
        from_db_datetime(published_at) if live and published_at else None,
        number,
        revision,
        bool(deleted),
        Author(*author),
        from_db_datetime(at),
        None if data is None else load_data(data),
        bool(repeats_live),
        from_db_datetime(first_published_at) if first_published_at else None,
        bool(by_locale),
        (beside[0], beside[1]) if beside and beside[1] else None,
    )
