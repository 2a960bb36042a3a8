"""The live addresses that a change set would change, with those of all that is below a moved page."""

from collections.abc import Collection, Mapping, Set
from typing import Any

from cms.changesets.proposals.simulation import Simulation
from cms.core.actor import Actor
from cms.entries.derived.path_index import stored_placements
from cms.entries.models import LIVE, Entry
from cms.entries.paths.planning import Placement, placement_of, plan_paths
from cms.entries.reading.places import reads_paths, without_hidden
from cms.entries.writing.page_rules import changed_placements
from cms.schema.revision_diff import moves_paths
from cms.schema.site_schema import SiteSchema


def moved_paths(actor: Actor, simulation: Simulation, shown: Collection[str]) -> list[dict[str, Any]]:
    """`shown` are the set's entries whose changes the actor may read. `to` is None for a page that goes down."""
    before, after, touched = simulation.site_before, simulation.plan.site, simulation.batch.touched
    changed = proposed_placements(simulation, LIVE)
    return readable_moves(actor, before, after, changed, {state.id for state in touched} - set(shown))


def proposed_placements(simulation: Simulation, view: str) -> dict[str, Placement | None]:
    after, touched = simulation.plan.site, simulation.batch.touched
    revised = [
        each.new
        for each in simulation.plan.revisions.values()
        if each.old and moves_paths(each.old, each.new)
    ]
    changed = stored_placements(after, revised, view) | changed_placements(after, touched, view)
    for state in (each for each in touched if each.id in changed):
        changed[state.id] = placement_of(after, state.content_type, view, state.before_and_after(view)[1])
    return changed


def readable_moves(
    actor: Actor,
    before: SiteSchema,
    after: SiteSchema,
    changed: Mapping[str, Placement | None],
    unseen: Set[str] = frozenset(),
) -> list[dict[str, Any]]:
    """Were these placements live. `unseen` are the entries whose changes the actor may not read."""
    if not changed or not (plan := plan_paths(after, LIVE, changed)).before:
        return []
    type_ids = Entry.objects.filter(id__in_list=plan.before).values_list("id", "content_type_id")
    types = {entry_id: before.types_by_id[type_id] for entry_id, type_id in type_ids}
    readable = {
        each
        for each in set(types.values())
        if reads_paths(actor, each)
        and ((new := after.types[each.name]).path is None or reads_paths(actor, new))
    }
    told = {entry_id for entry_id, each in types.items() if each in readable}
    for places in (plan.before, plan.after):
        own = {entry_id: places[entry_id] for entry_id in told & places.keys()}
        visible = without_hidden(actor, before, own, types, LIVE)
        told -= {key for key, place in own.items() if key not in visible or unseen & {key, *place.ancestors}}
    at_fault = {fault.entry for fault in plan.faults}
    moves = [
        {"entry": entry_id, "type": types[entry_id].name, "locale": locale, "from": was, "to": now}
        for entry_id, locale, was, now in plan.moves()
        if entry_id in told
        and not (entry_id in plan.after and at_fault & {entry_id, *plan.after[entry_id].ancestors})
    ]
    return sorted(moves, key=lambda each: (after.locales.index(each["locale"]), each["from"].split("/")))
