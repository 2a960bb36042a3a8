"""Working out where entries would stand after a change, with all that is below them. Nothing here writes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from django.db.models import QuerySet

from cms.core import limits
from cms.core.db.compiled_queries import compiled_query
from cms.entries.locales import live_locales, written_locales
from cms.entries.models import LIVE
from cms.entries.paths.models import EntryPlace, path_hash
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema

PLACE_COLUMNS = ("entry_id", "locale", "parent_id", "own_path", "ancestors", "path")


class Placement(NamedTuple):
    """What an entry's own data says of its place."""

    parent: str | None
    # By locale.
    own_paths: dict[str, str | None]


class PagePlace(NamedTuple):
    placement: Placement
    ancestors: tuple[str, ...]
    # By locale, and only where it has one.
    paths: dict[str, str]


# While a preview is read: by entry id, what stands in for its live place, or None if nothing does.
PREVIEWED_PLACES: ContextVar[Mapping[str, PagePlace | None] | None] = ContextVar("previewed", default=None)


class PathFault(NamedTuple):
    kind: Literal["cycle", "too_deep", "too_long", "taken", "stranded", "unfilled", "orphaned"]
    entry: str
    path: str = ""
    locale: str = ""
    # The entry that has the path, or the parent that closes the cycle or strands it.
    other: str = ""


@dataclass
class PathPlan:
    view: str
    # By entry id, for the entries whose place changes. An entry that has no place is absent.
    before: dict[str, PagePlace]
    after: dict[str, PagePlace]
    # An entry at fault has no path in `after`.
    faults: list[PathFault]

    def moves(self) -> Iterator[tuple[str, str, str, str | None]]:
        """Each path that an entry leaves: its id, the locale, that path, and its new one, if any."""
        for entry_id, was in self.before.items():
            paths = self.after[entry_id].paths if entry_id in self.after else {}
            for locale, path in was.paths.items():
                if path != paths.get(locale):
                    yield entry_id, locale, path, paths.get(locale)


def placement_of(
    site: SiteSchema, content_type: Definition, view: str, data: Data | None
) -> Placement | None:
    if data is None or not content_type.is_placed:
        return None
    pattern, parent = content_type.path, content_type.parent_field
    shown = locales_shown(site, content_type, data) if view == LIVE else site.locales

    def own_path(locale: str) -> str | None:
        def value_of(field: Field) -> Any:
            value = data.get(field.id)
            return (
                value.get(site.locale_shown(value, locale))
                if field.localized and value is not None
                else value
            )

        return pattern.fill(locale, value_of) if pattern and locale in shown else None

    return Placement(data.get(parent.id) if parent else None, {each: own_path(each) for each in site.locales})


def locales_shown(site: SiteSchema, content_type: Definition, live: Data) -> Collection[str]:
    """An entry with no localized value is alike in every locale, also after its type gains a localized field."""
    return live_locales(site, content_type, live) if written_locales(content_type, live) else site.locales


def plan_paths(site: SiteSchema, view: str, changed: Mapping[str, Placement | None]) -> PathPlan:
    """`changed` holds None for an entry that leaves the view. It takes a statement for each level below them."""
    parents = {each.parent for each in changed.values() if each and each.parent}
    stored = load_places(view, changed.keys() | parents)
    placements, level = dict(changed), set(changed)
    while level:
        below = places_from_rows(_rows_below(level, view))
        level = below.keys() - placements.keys()
        stored |= below
        placements |= {entry_id: below[entry_id].placement for entry_id in level}

    faults: list[PathFault] = []
    places = _resolve(placements, stored, faults)
    if view == LIVE:
        faults += _stranded(places, stored, placements, {each.entry for each in faults})
    _settle_claims(site, view, places, stored, placements, faults)
    moved = [entry_id for entry_id in placements if places.get(entry_id) != stored.get(entry_id)]
    return PathPlan(
        view,
        {entry_id: stored[entry_id] for entry_id in moved if entry_id in stored},
        {entry_id: places[entry_id] for entry_id in moved if entry_id in places},
        faults,
    )


def load_places(view: str, entry_ids: Collection[str]) -> dict[str, PagePlace]:
    own: dict[str, PagePlace] = {}
    if view == LIVE and (previewed := PREVIEWED_PLACES.get()):
        own = {key: each for key in entry_ids if (each := previewed.get(key))}
        entry_ids = [key for key in entry_ids if key not in previewed]
    return places_from_rows(_rows_of(entry_ids, view)) | own if entry_ids else own


def place_under(placement: Placement, above: PagePlace | None) -> PagePlace:
    """A child has a path only where its parent has one, so no path gives away the slug of a draft."""
    parent, own_paths = placement
    if parent is None:
        return PagePlace(placement, (), {locale: own for locale, own in own_paths.items() if own})
    if above is None:
        return PagePlace(placement, (parent,), {})
    paths = {
        locale: f"{above.paths[locale]}/{own.rpartition('/')[2]}"
        for locale, own in own_paths.items()
        if own and locale in above.paths
    }
    return PagePlace(placement, (*above.ancestors, parent), paths)


def _resolve(
    placements: Mapping[str, Placement | None], stored: Mapping[str, PagePlace], faults: list[PathFault]
) -> dict[str, PagePlace]:
    """Parents before their children."""
    places: dict[str, PagePlace] = {}
    for start in placements:
        waiting: dict[str, Placement] = {}
        step: str | None = start
        while step and step not in places and step not in waiting and (placement := placements.get(step)):
            waiting[step] = placement
            step = placement.parent
        if step in waiting:
            ids = list(waiting)
            for entry_id in ids[ids.index(step) :]:
                placement = waiting.pop(entry_id)
                faults.append(PathFault("cycle", entry_id, other=placement.parent or ""))
                places[entry_id] = place_under(placement, None)
        for entry_id, placement in reversed(waiting.items()):
            parent = placement.parent or ""
            place = place_under(placement, (places if parent in placements else stored).get(parent))
            if len(place.ancestors) >= limits.TREE_DEPTH:
                faults.append(PathFault("too_deep", entry_id))
                place = PagePlace(placement, place.ancestors[1 - limits.TREE_DEPTH :], {})
            elif any(len(path) > limits.PATH_LENGTH for path in place.paths.values()):
                faults.append(PathFault("too_long", entry_id))
                place = place._replace(paths={})
            places[entry_id] = place
    return places


def _stranded(
    places: Mapping[str, PagePlace],
    stored: Mapping[str, PagePlace],
    placements: Collection[str],
    at_fault: Collection[str],
) -> Iterator[PathFault]:
    """Those that are live in none of the locales in which their parent has a path."""
    for entry_id, ((parent, own_paths), _, paths) in places.items():
        if parent and not paths and any(own_paths.values()) and entry_id not in at_fault:
            above = (places if parent in placements else stored).get(parent)
            if above and above.paths:
                yield PathFault("stranded", entry_id, other=parent)


def _settle_claims(
    site: SiteSchema,
    view: str,
    places: Mapping[str, PagePlace],
    stored: Mapping[str, PagePlace],
    placements: Collection[str],
    faults: list[PathFault],
) -> None:
    """An entry that has a path already keeps it."""
    holders: dict[tuple[str, str], str] = {}
    claims = []
    for entry_id, place in places.items():
        had = stored[entry_id].paths if entry_id in stored else {}
        for locale, path in place.paths.items():
            if had.get(locale) == path:
                holders[locale, path_hash(path)] = entry_id
            else:
                claims.append((entry_id, locale, path_hash(path)))
    for locale, digest, holder in _holders({each[2] for each in claims}, site.id, view) if claims else ():
        if holder not in placements:
            holders[locale, digest] = holder
    lost: dict[str, set[str]] = defaultdict(set)
    for entry_id, locale, digest in claims:
        place = places[entry_id]
        if place.placement.parent in lost[locale]:
            del place.paths[locale]
        elif (holder := holders.setdefault((locale, digest), entry_id)) != entry_id:
            faults.append(PathFault("taken", entry_id, place.paths.pop(locale), locale, holder))
        else:
            continue
        lost[locale].add(entry_id)


def places_from_rows(rows: Iterable[tuple[Any, ...]]) -> dict[str, PagePlace]:
    places: dict[str, PagePlace] = {}
    for entry_id, locale, parent, own_path, ancestors, path in rows:
        if (place := places.get(entry_id)) is None:
            place = places[entry_id] = PagePlace(Placement(parent, {}), tuple(ancestors.split()), {})
        place.placement.own_paths[locale] = own_path
        if path:
            place.paths[locale] = path
    return places


@compiled_query
def _rows_of(entry_ids: Collection[str], view: str) -> QuerySet[Any, Any]:
    return EntryPlace.objects.filter(entry__id__in_list=entry_ids, view=view).values_list(*PLACE_COLUMNS)


@compiled_query
def _rows_below(entry_ids: Collection[str], view: str) -> QuerySet[Any, Any]:
    # The second condition lets SQLite use the partial index.
    rows = EntryPlace.objects.filter(parent_id__in_list=entry_ids, parent_id__isnull=False, view=view)
    return rows.values_list(*PLACE_COLUMNS)


@compiled_query
def _holders(digests: Collection[str], site_id: int, view: str) -> QuerySet[Any, Any]:
    rows = EntryPlace.objects.filter(path_hash__in_list=digests, site=site_id, view=view)
    return rows.values_list("locale", "path_hash", "entry_id")
