"""What a preview lays over the live site, and delivery's lookups with that taken into account."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.utils import timezone

from cms.core.actor import Author
from cms.core.db.sql import from_db_datetime
from cms.entries.derived.filter_index import unique_hashes
from cms.entries.derived.path_index import stored_placements
from cms.entries.links import find_links
from cms.entries.models import LIVE, Entry
from cms.entries.paths import lookups
from cms.entries.paths.models import path_hash
from cms.entries.paths.planning import PREVIEWED_PLACES, PagePlace, PathFault, placement_of, plan_paths
from cms.entries.reading.snapshots import PREVIEWED_SNAPSHOTS, Snapshot
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema

_AUTHOR = Author("system", "system:preview", "preview")


class PreviewedChange(NamedTuple):
    """What an entry has live, and would have. None is not live."""

    id: str
    content_type: Definition
    before: Data | None
    after: Data | None
    created_at: datetime | None = None
    first_published_at: datetime | None = None


class SitemapRow(NamedTuple):
    entry_id: str
    locale: str
    path: str
    type_id: int
    published_at: datetime | None


@dataclass(eq=False)
class Overlay:
    """Threads share it, so only what is worked out from it is ever added. An empty one is the live site."""

    # With the definitions that are previewed.
    site: SiteSchema | None = None
    revised_types: frozenset[int] = frozenset()
    changes: Mapping[str, PreviewedChange] = field(default_factory=dict)
    # Both are by entry id, with None for what leaves.
    entries: Mapping[str, Snapshot | None] = field(default_factory=dict)
    places: Mapping[str, PagePlace | None] = field(default_factory=dict)
    # The type's id and the time of publishing, for each of `places`.
    placed: Mapping[str, tuple[int, datetime | None]] = field(default_factory=dict)
    # By a path's hash and then by locale, the entry that leaves it.
    left_paths: Mapping[str, dict[str, str]] = field(default_factory=dict)
    faults: Sequence[PathFault] = ()
    # The labels of the fields whose typed values are not shown, since they are not valid.
    left_out: Sequence[str] = ()
    # By a list's query, its matches among `entries`.
    matches: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        site: SiteSchema,
        changes: Iterable[PreviewedChange],
        revised: Collection[Definition] = (),
        moved: Collection[Definition] = (),
    ) -> "Overlay":
        """`moved` are those of the `revised` types whose entries may all stand elsewhere."""
        now, by_id = timezone.now(), {each.id: each for each in changes}
        entries = {key: _snapshot(each, now) for key, each in by_id.items()}
        placements = stored_placements(site, moved, LIVE)
        for key, each in by_id.items():
            was, placement = (placement_of(site, each.content_type, LIVE, data) for data in each[2:4])
            if was != placement or key in placements:
                placements[key] = placement
        overlay = cls(site, frozenset(each.id for each in revised), by_id, entries)
        if not placements:
            return overlay
        plan = plan_paths(site, LIVE, placements)
        left: dict[str, dict[str, str]] = defaultdict(dict)
        for entry_id, locale, path, _ in plan.moves():
            left[path_hash(path)][locale] = entry_id
        stored = Entry.objects.filter(id__in_list=plan.after.keys() - by_id.keys())
        overlay.places = dict.fromkeys(plan.before) | plan.after
        overlay.placed = {key: (each.content_type.id, now) for key, each in by_id.items()} | {
            key: (type_id, at)
            for key, type_id, at in stored.values_list("id", "content_type", "published_at")
        }
        overlay.left_paths, overlay.faults = dict(left), plan.faults
        return overlay

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Meanwhile, whatever loads live versions or their places gets the overlay's."""
        entries, places = PREVIEWED_SNAPSHOTS.set(self.entries), PREVIEWED_PLACES.set(self.places)
        try:
            yield
        finally:
            PREVIEWED_SNAPSHOTS.reset(entries)
            PREVIEWED_PLACES.reset(places)

    def places_at(self, site_id: int, path: str) -> dict[str, tuple[str, PagePlace]]:
        stored = lookups.places_at(site_id, path)
        if not self.places:
            return stored
        staying = {locale: each for locale, each in stored.items() if each[0] not in self.places}
        return staying | self._by_path.get(path.lower(), {})

    def former_holders(self, site_id: int, path: str) -> dict[str, str]:
        return lookups.former_holders(site_id, path) | self.left_paths.get(path_hash(path), {})

    def child_ids(self, type_id: int, parents: Collection[str], *, most: int) -> list[str]:
        stored = lookups.child_ids(type_id, LIVE, parents, most=most + len(self.places))
        above: list[str | None] = [*parents] or [None]
        arriving = (each for parent in above for each in self._children.get((type_id, parent), ()))
        return sorted([*(each for each in stored if each not in self.places), *arriving])[:most]

    @cached_property
    def sitemap(self) -> list[SitemapRow]:
        return sorted(
            SitemapRow(key, locale, path, *self.placed[key])
            for key, place in self.places.items()
            for locale, path in (place.paths.items() if place else ())
        )

    @cached_property
    def moving(self) -> dict[str, set[str]]:
        """By entry id, the locales in which it leaves a path."""
        found = defaultdict(set)
        for by_locale in self.left_paths.values():
            for locale, key in by_locale.items():
                found[key].add(locale)
        return dict(found)

    @cached_property
    def ids_by_type(self) -> dict[int, list[str]]:
        """Also of the entries that leave."""
        found = defaultdict(list)
        for key, each in self.changes.items():
            found[each.content_type.id].append(key)
        return dict(found)

    @cached_property
    def by_key_claim(self) -> dict[str, str]:
        """Entries' ids, by the unique hash of their key."""
        return {
            claim: each.id
            for each in self.entries.values()
            if each and (key := each.content_type.key_field)
            for claim in unique_hashes(key, LIVE, each.data.get(key.id)).values()
        }

    @cached_property
    def uses(self) -> dict[str, set[tuple[Definition, str]]]:
        """By target, the types and ids of the fields that refer to it or embed it."""
        found = defaultdict(set)
        for each in filter(None, self.entries.values()):
            for link in find_links(each.content_type.fields, each.data):
                if not link.target_field:
                    found[link.target].add((each.content_type, link.field))
        return dict(found)

    @cached_property
    def _by_path(self) -> dict[str, dict[str, tuple[str, PagePlace]]]:
        found: dict[str, dict[str, tuple[str, PagePlace]]] = defaultdict(dict)
        for key, place in self.places.items():
            if place:
                for locale, path in place.paths.items():
                    found[path.lower()][locale] = key, place
        return dict(found)

    @cached_property
    def _children(self) -> dict[tuple[int, str | None], list[str]]:
        found = defaultdict(list)
        for key, place in self.places.items():
            if place:
                found[self.placed[key][0], place.placement.parent].append(key)
        return dict(found)


NO_OVERLAY = Overlay()


def _snapshot(change: PreviewedChange, now: datetime) -> Snapshot | None:
    if change.after is None:
        return None
    return Snapshot(
        change.id,
        change.content_type,
        draft_version=1,
        live_version=1,
        created_at=from_db_datetime(change.created_at or now),
        published_at=now,
        version=1,
        revision=change.content_type.revision,
        deleted=False,
        author=_AUTHOR,
        at=now,
        _stored=change.after,
        first_published_at=from_db_datetime(change.first_published_at or now),
    )
