"""Which moves each status allows, and what every move does alike."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from cms.changesets.models import WITH_APPROVALS, ChangeSet, Status
from cms.changesets.schedules.storage import clear_schedule
from cms.core.actor import Actor
from cms.core.errors import NotFound, WrongStatus
from cms.core.events import NewEvent, event_name, record
from cms.core.ids import is_id
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, lock_site
from cms.wording import listed, quoted

OPENED = event_name("change_set.opened", "opened")
CHANGED = event_name("change_set.changed", "amended")
COMMENTED = event_name("change_set.commented", "commented on")
SUBMITTED = event_name("change_set.submitted", "submitted")
WITHDRAWN = event_name("change_set.withdrawn", "withdrew")
CHANGES_REQUESTED = event_name("change_set.changes_requested", "requested changes to")
APPROVED = event_name("change_set.approved", "approved")
REJECTED = event_name("change_set.rejected", "rejected")
SCHEDULED = event_name("change_set.scheduled", "scheduled")
UNSCHEDULED = event_name("change_set.unscheduled", "cancelled the schedule of")
SCHEDULE_FAILED = event_name("change_set.schedule_failed", "could not keep the schedule of")
PUBLISHED = event_name("change_set.published", "published")

_ANY_UNFINISHED = ("edit", "withdraw", "reject")
MOVES: dict[str, tuple[str, ...]] = {
    Status.OPEN: ("submit", *_ANY_UNFINISHED),
    Status.CHANGES_REQUESTED: ("submit", *_ANY_UNFINISHED),
    Status.SUBMITTED: ("approve", "publish", "request-changes", *_ANY_UNFINISHED),
    Status.APPROVED: ("publish", "approve", "request-changes", *_ANY_UNFINISHED),
    Status.SCHEDULED: ("unschedule", "publish", "request-changes", *_ANY_UNFINISHED),
    Status.PUBLISHED: ("revert",),
    Status.REJECTED: (),
    Status.WITHDRAWN: (),
}
_PROPOSER_MOVES = ("submit", "edit", "withdraw")


def moves_of(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> list[str]:
    """What its status allows, whoever may make the move."""
    moves = list(MOVES[change_set.status])
    if (
        change_set.status == Status.OPEN
        and change_set.author_id == actor.author.id
        and actor.can(Action.PUBLISH, site.resource)
    ):
        moves.append("publish")
    if change_set.status == Status.PUBLISHED and change_set.revert_at:
        moves.append("unschedule")
    return moves


def own_moves(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> list[str]:
    return [
        move
        for move in moves_of(actor, site, change_set)
        if move in _PROPOSER_MOVES or actor.can(Action(move), site.resource)
    ]


def visible_change_sets(actor: Actor, site: SiteSchema) -> QuerySet[ChangeSet]:
    actor.check_site(site.slug)
    change_sets = ChangeSet.objects.filter(site_id=site.id)
    if actor.token_id:
        change_sets = change_sets.filter(token_id=actor.token_id)
    if actor.can(Action.REVIEW, site.resource):
        return change_sets
    return change_sets.filter(author_id=actor.author.id)


def with_summaries(change_sets: QuerySet[ChangeSet]) -> QuerySet[ChangeSet]:
    """Loads what `summary_document` shows, in the same statements for any number of sets."""
    return (
        change_sets.select_related("schedule", "reversal")
        .defer("reversal__kept")
        .prefetch_related("approvals")
    )


def find_change_set(actor: Actor, site: SiteSchema, change_set_id: str, *, lock: bool = False) -> ChangeSet:
    found = visible_change_sets(actor, site).select_related("reversal")
    # A joined row is not read again after a wait for the lock, so a locked set loads its schedule afterwards.
    found = found.select_for_update(no_key=True, of=["self"]) if lock else found.select_related("schedule")
    if is_id(change_set_id) and (change_set := found.filter(id=change_set_id).first()):
        return change_set
    raise NotFound(f"The site {quoted(site.slug)} has no change set {quoted(change_set_id)}.")


def begin_move(actor: Actor, site: SiteSchema, change_set_id: str, move: str) -> tuple[SiteSchema, ChangeSet]:
    """Checks the actor and the status, and holds the site and the set until the transaction ends."""
    if move not in _PROPOSER_MOVES:
        actor.check(Action(move), site.resource)
    site = lock_site(actor, site.slug, exclusive=move == "publish")
    change_set = find_change_set(actor, site, change_set_id, lock=True)
    if move not in (moves := moves_of(actor, site, change_set)):
        raise WrongStatus(
            f"This change set is {quoted(change_set.status)}, which does not allow {quoted(move)}. "
            f"It allows: {listed(moves, empty='no move')}.",
            current_status=change_set.status,
            allowed=moves,
        )
    return site, change_set


def end_move(
    actor: Actor, change_set: ChangeSet, event: str, status: Status | None = None, **details: Any
) -> None:
    """A status that does not rest on approvals, or on a schedule, removes them."""
    actor.check_active()
    if status is not None:
        if change_set.status in WITH_APPROVALS and status not in WITH_APPROVALS:
            change_set.approvals.all().delete()
        if status not in (Status.SCHEDULED, Status.PUBLISHED) and event != SCHEDULE_FAILED:
            clear_schedule(change_set)
        change_set.status = status
    change_set.updated_at = timezone.now()
    change_set.save()
    record(
        NewEvent(
            event,
            actor.author,
            change_set.site_id,
            change_set_id=change_set.id,
            owner_id=change_set.author_id,
            details=details,
        )
    )
