"""The overlay of a change set."""

from functools import partial
from typing import Any

from django.db.models import QuerySet

from cms.changesets.models import UNFINISHED, ChangeSet, ChangeSetStatus
from cms.changesets.proposals.simulation import REVIEWER, Simulation, simulate_change_set
from cms.changesets.visibility import reads_all_of
from cms.changesets.workflow import find_change_set
from cms.core.actor import Actor
from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import CredentialRefused, Problem, WrongStatus
from cms.core.heavy_requests import Lane, in_lane
from cms.definitions.impact import check_fit
from cms.delivery.previews.cache import BuiltOverlay, cached_overlay
from cms.delivery.previews.overlay import NO_OVERLAY, Overlay, PreviewedChange
from cms.entries.models import LIVE
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

# A problem's own words may name what is not delivered.
_STUCK = "This change set cannot be published as it stands. Its review says why."


def change_set_overlay(maker: Actor, site: SiteSchema, change_set_id: str) -> Overlay | Problem:
    rows = _status_and_time(site.id, change_set_id)
    status, updated_at = rows[0] if rows else ("removed", None)
    if status == ChangeSetStatus.PUBLISHED:
        return NO_OVERLAY
    if status not in UNFINISHED:
        return CredentialRefused(f"This preview has ended: its change set was {status}.")
    # Reviewers read everything, so they share one overlay.
    narrow = None if maker.can(Action.REVIEW, site.resource) else maker
    return cached_overlay(
        site,
        (change_set_id, narrow and narrow.author.id),
        (status, updated_at, narrow and narrow.scopes),
        partial(_build, narrow, site, change_set_id),
    )


@in_lane(Lane.PREVIEWS)
def _build(narrow: Actor | None, site: SiteSchema, change_set_id: str) -> BuiltOverlay:
    change_set = find_change_set(REVIEWER, site, change_set_id)
    simulation = simulate_change_set(REVIEWER, site, change_set)
    sources = set(simulation.batch.states)
    if narrow and not reads_all_of(narrow, site, change_set):
        ended = "This preview has ended: whoever made it may not read all of its change set."
        return BuiltOverlay(CredentialRefused(ended), sources)
    if simulation.plan.problems or not _definitions_fit(simulation):
        return BuiltOverlay(WrongStatus(_STUCK), sources)
    changes = [
        PreviewedChange(
            each.id, each.content_type, *each.before_and_after(LIVE), each.created_at, each.first_published_at
        )
        for each in simulation.batch.touched
        if each.publications
    ]
    revised = [(each.old, each.new) for each in simulation.plan.revisions.values() if each.old]
    moved = [new for old, new in revised if old.is_placed or new.is_placed]
    return BuiltOverlay(
        Overlay.of(simulation.plan.site, changes, [new for _, new in revised], moved), sources
    )


def _definitions_fit(simulation: Simulation) -> bool:
    site = simulation.site_before
    try:
        for revised in simulation.plan.revisions.values():
            check_fit(REVIEWER, site, revised)
            site = site.with_types([revised.new])
    except Problem:
        return False
    return True


@compiled_query
def _status_and_time(site_id: int, change_set_id: str) -> QuerySet[Any, Any]:
    return ChangeSet.objects.filter(site=site_id, id=change_set_id).values_list("status", "updated_at")
