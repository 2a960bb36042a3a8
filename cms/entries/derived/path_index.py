"""The path index: an `EntryPlace` row for each entry of a type with a `path` or a `tree`, by view and locale."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from django.db.models import QuerySet

from cms.core.actor import Actor, System
from cms.core.errors import BreakingChange, Invalid
from cms.entries.derived.base import DerivedData, EntryData
from cms.entries.models import DRAFT, LIVE, Entry
from cms.entries.paths.models import EntryPlace, path_hash
from cms.entries.paths.planning import (
    PathFault,
    PathPlan,
    Placement,
    load_places,
    place_under,
    placement_of,
    plan_paths,
)
from cms.entries.paths.storing import store_plan
from cms.entries.reading.path_faults import EntryNames, path_problem
from cms.entries.reading.snapshots import iter_snapshots
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

_INDEXER = System("paths")


class PathIndex(DerivedData):
    """A path comes from several fields and entries, so a change of types or locales calls `move_paths`."""

    name = "path index"
    model = EntryPlace

    def update(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        changed: dict[str, dict[str, Placement | None]] = {}
        for entry in entries:
            for views, before, after in entry.changed_views() if entry.content_type.is_placed else ():
                for view in views:
                    was, now = (
                        placement_of(site, entry.content_type, view, each) for each in (before, after)
                    )
                    if was != now:
                        changed.setdefault(view, {})[entry.id] = now
        for view, placements in changed.items():
            store_plan(site.id, plan_paths(site, view, placements))

    def rebuild(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        """An erasure must not fail, so an entry at fault is left with no path. Callers check for that."""
        whole = [
            each
            for each in entries
            if each.content_type.is_placed and not each.content_type.has_hidden_fields
        ]
        for view in (DRAFT, LIVE) if whole else ():
            store_plan(site.id, plan_paths(site, view, _placements(site, whole, view)), keep_former=False)

    def verify(self, site: SiteSchema, entries: Sequence[EntryData]) -> set[str]:
        wrong = set()
        for view in (DRAFT, LIVE):
            placements = _placements(site, entries, view)
            parents = {each.parent for each in placements.values() if each and each.parent}
            stored = load_places(view, placements.keys() | parents)
            for entry_id, placement in placements.items():
                wanted = placement and place_under(placement, stored.get(placement.parent or ""))
                if wanted != stored.get(entry_id):
                    wrong.add(entry_id)
        rows = EntryPlace.objects.filter(entry__in=[each.id for each in entries])
        for entry_id, site_id, path, digest in rows.values_list("entry_id", "site_id", "path", "path_hash"):
            if (site_id, digest) != (site.id, path and path_hash(path)):
                wrong.add(entry_id)
        return wrong

    def erase(self, entries: QuerySet[Entry], field_ids: Collection[str] | None = None) -> None:
        if field_ids is None:
            super().erase(entries)


def stored_placements(
    site: SiteSchema, types: Iterable[Definition], view: str
) -> dict[str, Placement | None]:
    """Of all the entries of these types, by the definitions and locales that `site` has."""
    return {
        each.id: placement_of(site, content_type, view, each.data)
        for content_type in types
        for each in iter_snapshots(_INDEXER, site, content_type, view)
    }


def check_pages_fit(
    actor: Actor, site: SiteSchema, types: Collection[Definition], *, all_need_paths: bool = True
) -> list[PathPlan]:
    """Refuses definitions or locales, as `site` has them, under which the entries of these types cannot stand."""
    plans = []
    for view in (LIVE, DRAFT) if types else ():
        for content_type in (each for each in types if each.singleton):
            _check_one_entry(actor, site, content_type, view)
        placements = {each: stored_placements(site, [each], view) for each in types}
        plan = plan_paths(site, view, {key: each for own in placements.values() for key, each in own.items()})
        pathless = [
            fault
            for content_type, own in placements.items()
            if all_need_paths and view == LIVE and content_type.path
            for fault in _without_paths(own)
        ]
        for fault in [*plan.faults, *pathless][:1]:
            names = EntryNames(actor, site, view, [fault.entry, fault.other], {})
            problem = path_problem(actor, site, plan, fault, names)
            reason = problem.field_errors[0].message if isinstance(problem, Invalid) else problem.detail
            raise BreakingChange(f"{reason} Change that entry first.")
        plans.append(plan)
    return plans


def _without_paths(of_a_type: Mapping[str, Placement | None]) -> Iterator[PathFault]:
    for entry_id, placement in of_a_type.items():
        if placement and not any(placement.own_paths.values()):
            yield PathFault("unfilled", entry_id)
        elif placement and placement.parent and not of_a_type.get(placement.parent):
            yield PathFault("orphaned", entry_id)


def move_paths(actor: Actor, site: SiteSchema, types: Collection[Definition]) -> None:
    """Follows a change of these types, or of the site's locales. The caller holds the site's lock alone."""
    for plan in check_pages_fit(actor, site, types):
        store_plan(site.id, plan)


def live_paths(entry_ids: Collection[str]) -> set[tuple[str, str]]:
    """The locales in which these entries have a live path, each with the entry's id."""
    return {(key, locale) for key, place in load_places(LIVE, entry_ids).items() for locale in place.paths}


def _check_one_entry(actor: Actor, site: SiteSchema, content_type: Definition, view: str) -> None:
    entries = Entry.objects.filter(content_type=content_type.id).order_by("id")
    in_view = entries.filter(deleted=False) if view == DRAFT else entries.filter(live__isnull=False)
    if len(two := list(in_view.values_list("id", flat=True)[:2])) > 1:
        first, second = map(EntryNames(actor, site, view, two, {}).of, two)
        raise BreakingChange(
            f"{quoted(content_type.name)} cannot be a singleton while it has both {first} and {second} ({view})."
        )


def _placements(site: SiteSchema, entries: Sequence[EntryData], view: str) -> dict[str, Placement | None]:
    return {
        each.id: placement_of(site, each.content_type, view, each.live if view == LIVE else each.draft)
        for each in entries
    }
