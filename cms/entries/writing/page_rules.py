"""Singletons, trees and paths, judged on how the whole batch leaves them."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from cms.core.db.compiled_queries import compiled_query
from cms.core.db.sql import on_postgresql
from cms.core.errors import Invalid, Problem
from cms.core.locks.process_locks import transaction_lock
from cms.entries.models import DRAFT, LIVE, Entry
from cms.entries.paths.planning import PathFault, Placement, placement_of, plan_paths
from cms.entries.reading.path_faults import EntryNames, Known, path_problem, second_singleton
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.entry_state import EntryState
from cms.schema.site_schema import SiteSchema
from cms.wording import listed

_PAGE_LOCKS = 0x52454D50
Refusals = Iterator[tuple[EntryState, Problem]]


def page_problems(batch: WriteBatch, touched: Sequence[EntryState], view: str, *, lock: bool) -> Refusals:
    """With `lock`, writes that move pages take turns: two moves that are each fine could make a cycle."""
    changed = changed_placements(batch.site, touched, view)
    arriving = [each for each in touched if each.content_type.singleton and _arrives(each, view)]
    if not (changed or arriving):
        return
    if lock:
        lock_pages(batch.site)
    unstored = {
        each.id: (each.content_type, data)
        for each in touched
        if (data := each.before_and_after(view)[1]) is not None
    }
    yield from _second_singletons(batch, arriving, view, unstored)
    if changed:
        yield from _misplaced(batch, changed, view, unstored)
    if view == LIVE:
        yield from _without_path(batch, changed)


def lock_pages(site: SiteSchema) -> None:
    if on_postgresql():
        transaction_lock(_PAGE_LOCKS, site.slug, exclusive=True)


def changed_placements(
    site: SiteSchema, states: Sequence[EntryState], view: str
) -> dict[str, Placement | None]:
    """In the order of their writes, so that of two that want one path the later is refused."""
    changed = {}
    for state in sorted(
        (each for each in states if each.content_type.is_placed), key=lambda each: each.index
    ):
        was, now = (
            placement_of(site, state.content_type, view, data) for data in state.before_and_after(view)
        )
        if was != now:
            changed[state.id] = now
    return changed


def _arrives(state: EntryState, view: str) -> bool:
    before, after = state.before_and_after(view)
    return before is None and after is not None


def _second_singletons(batch: WriteBatch, arriving: list[EntryState], view: str, unstored: Known) -> Refusals:
    holders: dict[int, str] = {}
    for state in sorted(arriving, key=lambda each: each.index):
        type_id = state.content_type.id
        if type_id not in holders:
            stored = [key for (key,) in (_drafts_of if view == DRAFT else _live_of)(type_id)]
            staying = (key for key in stored if not (key in batch.states and batch.states[key].leaves(view)))
            holders[type_id] = next(staying, state.id)
        if (holder := holders[type_id]) != state.id:
            names = EntryNames(batch.actor, batch.site, view, [holder], unstored)
            yield state, second_singleton(names, state.content_type, holder, view)


def _misplaced(
    batch: WriteBatch, changed: dict[str, Placement | None], view: str, unstored: Known
) -> Refusals:
    plan = plan_paths(batch.site, view, changed)
    # A fault below a moved entry is that entry's.
    blamed: dict[str, PathFault] = {}
    for fault in plan.faults:
        above = plan.after[fault.entry].ancestors if fault.entry in plan.after else ()
        if culprit := next((key for key in (fault.entry, *reversed(above)) if key in changed), None):
            blamed.setdefault(culprit, fault)
    if plan.faults and not blamed:
        blamed[next(iter(changed))] = plan.faults[0]
    named = {key for fault in blamed.values() for key in (fault.entry, fault.other) if key}
    names = EntryNames(batch.actor, batch.site, view, named, unstored)
    for culprit, fault in blamed.items():
        yield batch.states[culprit], path_problem(batch.actor, batch.site, plan, fault, names)


def _without_path(batch: WriteBatch, changed: dict[str, Placement | None]) -> Refusals:
    for entry_id, placement in changed.items():
        state = batch.states[entry_id]
        if placement and state.content_type.path and not any(placement.own_paths.values()):
            seen = state.content_type.seen_by(batch.actor).path
            needed = [each.name for each in seen.fields.values()] if seen else []
            what = listed(needed, empty="a field that you cannot read")
            where = f"data.{needed[-1]}" if needed else "data"
            yield state, Invalid.at(where, f"A live entry needs a path, which is made from {what}.")


@compiled_query
def _drafts_of(type_id: int) -> QuerySet[Any, Any]:
    return Entry.objects.filter(content_type=type_id, deleted=False).values_list("id")


@compiled_query
def _live_of(type_id: int) -> QuerySet[Any, Any]:
    return Entry.objects.filter(content_type=type_id, live__isnull=False).values_list("id")
