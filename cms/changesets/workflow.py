"""A change set's state machine: the transitions that each status allows, and the steps that they all share.

The API calls a transition a *move*.
"""

from functools import cache
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from cms.changesets.models import WITH_APPROVALS, ChangeSet, ChangeSetStatus
from cms.changesets.schedule_storage import clear_schedule, set_failure
from cms.changesets.visibility import check_each_type, may_on_each_type, visible_change_sets
from cms.core.actor import Actor
from cms.core.errors import NotFound, WrongStatus
from cms.core.events import NewEvent, record_events, register_event
from cms.core.ids import is_id
from cms.core.locks.read_snapshots import in_read_snapshot
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, lock_site
from cms.wording import listed, quoted

OPENED = register_event("change_set.opened", "opened")
CHANGED = register_event("change_set.changed", "amended")
COMMENTED = register_event("change_set.commented", "commented on")
SUBMITTED = register_event("change_set.submitted", "submitted")
WITHDRAWN = register_event("change_set.withdrawn", "withdrew")
CHANGES_REQUESTED = register_event("change_set.changes_requested", "requested changes to")
APPROVED = register_event("change_set.approved", "approved")
REJECTED = register_event("change_set.rejected", "rejected")
SCHEDULED = register_event("change_set.scheduled", "scheduled")
RESCHEDULED = register_event("change_set.rescheduled", "rescheduled")
END_APPROVED = register_event("change_set.end_approved", "approved the end of")
ENDED = register_event("change_set.ended", "ended")
UNSCHEDULED = register_event("change_set.unscheduled", "cancelled the schedule of")
SCHEDULE_FAILED = register_event("change_set.schedule_failed", "could not keep the schedule of")
PUBLISHED = register_event("change_set.published", "published")

_ANY_UNFINISHED = ("edit", "withdraw", "reject")
TRANSITIONS: dict[str, tuple[str, ...]] = {
    ChangeSetStatus.OPEN: ("submit", *_ANY_UNFINISHED),
    ChangeSetStatus.CHANGES_REQUESTED: ("submit", *_ANY_UNFINISHED),
    ChangeSetStatus.SUBMITTED: ("approve", "publish", "request-changes", *_ANY_UNFINISHED),
    ChangeSetStatus.APPROVED: ("publish", "approve", "request-changes", *_ANY_UNFINISHED),
    ChangeSetStatus.SCHEDULED: ("unschedule", "publish", "request-changes", *_ANY_UNFINISHED),
    ChangeSetStatus.PUBLISHED: ("revert",),
    ChangeSetStatus.REJECTED: (),
    ChangeSetStatus.WITHDRAWN: (),
}
_PROPOSER_TRANSITIONS = ("submit", "edit", "withdraw")


def transitions_from_status(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> list[str]:
    """What its status allows, whoever may make the move."""
    moves = list(TRANSITIONS[change_set.status])
    if (
        change_set.status == ChangeSetStatus.OPEN
        and change_set.author_id == actor.author.id
        and actor.can(Action.PUBLISH, site.resource)
    ):
        moves.append("publish")
    if change_set.status == ChangeSetStatus.SCHEDULED and site.approval_rules:
        # A later rule, or an approver's leaving, may have left it short.
        moves.append("approve")
    if change_set.status == ChangeSetStatus.PUBLISHED and change_set.revert_at:
        moves.append("unschedule")
    return moves


def transitions_for_actor(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> list[str]:
    @cache
    def may(action: Action) -> bool:
        return actor.can(action, site.resource) and may_on_each_type(actor, site, change_set, action)

    is_own = change_set.author_id == actor.author.id
    return [
        move
        for move in transitions_from_status(actor, site, change_set)
        if (
            is_own or (actor.can(Action.PROPOSE, site.resource) and may(Action.PUBLISH))
            if move in _PROPOSER_TRANSITIONS
            else may(Action(move))
        )
    ]


def with_summaries(change_sets: QuerySet[ChangeSet]) -> QuerySet[ChangeSet]:
    """Loads what `summary_document` shows, in the same statements for any number of sets."""
    return (
        change_sets.select_related("schedule", "reversal")
        .defer("reversal__kept", "rules")
        .prefetch_related("approvals")
    )


def find_change_set(actor: Actor, site: SiteSchema, change_set_id: str, *, lock: bool = False) -> ChangeSet:
    found = visible_change_sets(actor, site).select_related("reversal")
    lock = lock and not in_read_snapshot()
    # A joined row is not read again after a wait for the lock, so a locked set loads its schedule afterwards.
    found = found.select_for_update(no_key=True, of=["self"]) if lock else found.select_related("schedule")
    if is_id(change_set_id) and (change_set := found.filter(id=change_set_id).first()):
        return change_set
    raise NotFound(f"The site {quoted(site.slug)} has no change set {quoted(change_set_id)}.")


def hold_change_set(
    actor: Actor, site: SiteSchema, change_set_id: str, move: str, *, in_turn: bool = False
) -> tuple[SiteSchema, ChangeSet]:
    """Checks that the actor may make the move, and holds the site and the set until the transaction ends."""
    if move not in _PROPOSER_TRANSITIONS:
        actor.check(Action(move), site.resource)
    site = lock_site(actor, site.slug, in_turn=in_turn)
    change_set = find_change_set(actor, site, change_set_id, lock=True)
    if move not in _PROPOSER_TRANSITIONS:
        check_each_type(actor, site, change_set, Action(move))
    elif change_set.author_id != actor.author.id:
        # Changing or withdrawing another's set is for those who could put it live.
        check_each_type(actor, site, change_set, Action.PUBLISH)
    return site, change_set


def begin_transition(
    actor: Actor, site: SiteSchema, change_set_id: str, move: str
) -> tuple[SiteSchema, ChangeSet]:
    """`hold_change_set`, for a move that the set's status must allow."""
    site, change_set = hold_change_set(
        actor, site, change_set_id, move, in_turn=move in ("publish", "revert")
    )
    if move not in (moves := transitions_from_status(actor, site, change_set)):
        raise WrongStatus(
            f"This change set is {quoted(change_set.status)}, which does not allow {quoted(move)}. "
            f"It allows: {listed(moves, empty='no move')}.",
            current_status=change_set.status,
            allowed=moves,
        )
    return site, change_set


def finish_transition(
    actor: Actor, change_set: ChangeSet, event: str, status: ChangeSetStatus | None = None, **details: Any
) -> None:
    """A status that does not rest on approvals, or on a schedule, removes them."""
    actor.check_active()
    if status is not None:
        if change_set.status in WITH_APPROVALS and status not in WITH_APPROVALS:
            change_set.approvals.all().delete()
        if change_set.publish_at and (event, status) == (CHANGED, ChangeSetStatus.SUBMITTED):
            # Whoever scheduled it may not be the one who changed it, and must find out.
            problem = WrongStatus(f"“{actor.author.name}” changed what it holds, so it needs a new review.")
            set_failure(change_set, change_set.schedule.author, problem)
        elif (
            status not in (ChangeSetStatus.SCHEDULED, ChangeSetStatus.PUBLISHED) and event != SCHEDULE_FAILED
        ):
            clear_schedule(change_set)
        change_set.status = status
    change_set.updated_at = timezone.now()
    change_set.save()
    record_events(
        NewEvent(
            event,
            actor.author,
            change_set.site_id,
            change_set_id=change_set.id,
            owner_id=change_set.author_id,
            details=details,
        )
    )
