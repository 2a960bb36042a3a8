"""A schedule's start and end: checking them, queueing their jobs, and moving them."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from cms.changesets import workflow
from cms.changesets.models import ChangeSet
from cms.changesets.review.end_rights import check_may_move_end
from cms.changesets.schedule_storage import clear_schedule, set_schedule
from cms.changesets.workflow import finish_transition
from cms.core.actor import Actor
from cms.core.errors import Invalid, WrongStatus
from cms.jobs.decorator import enqueue_by_path
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

# By path, since these jobs import this module.
_START_JOB = "cms.changesets.jobs.publish_when_due"
_END_JOB = "cms.changesets.jobs.revert_when_due"
# Clocks differ, so an instant that has only just passed still counts as due.
_JUST_PASSED = timedelta(minutes=1)


def check_times(at: datetime | None, revert_at: datetime | None) -> None:
    now = timezone.now()
    if at and at < now - _JUST_PASSED:
        raise Invalid.at("at", "That start has passed. Give a later one, or publish now.")
    if revert_at and revert_at <= (at or now):
        raise Invalid.at("revert_at", "The end must come after the start." if at else "That end has passed.")


def enqueue_next_step(site: SiteSchema, change_set: ChangeSet) -> None:
    if change_set.publish_at:
        enqueue_by_path(_START_JOB, change_set.publish_at, site.slug, change_set.id)
    elif change_set.revert_at:
        enqueue_by_path(_END_JOB, change_set.revert_at, site.slug, change_set.id)


@transaction.atomic
def reschedule_change_set(
    actor: Actor, site: SiteSchema, change_set_id: str, times: Mapping[str, datetime | None]
) -> ChangeSet:
    """Moves `at`, `revert_at` or both. One that `times` leaves out stays, and a `revert_at` of None removes the end.

    The schedule then acts in this actor's name.
    """
    site, change_set = workflow.hold_change_set(actor, site, change_set_id, Action.PUBLISH)
    if not (change_set.publish_at or change_set.revert_at):
        raise WrongStatus(
            "This change set has no start or end ahead, so there is no time to move.",
            current_status=change_set.status,
            allowed=workflow.transitions_from_status(actor, site, change_set),
        )
    at, revert_at = times.get("at", change_set.publish_at), times.get("revert_at", change_set.revert_at)
    if at and not change_set.publish_at:
        raise Invalid.at("at", "It has already started, so only its end can be moved.")
    if change_set.publish_at and not at:
        raise Invalid.at("at", "Give a start. To put it live now, publish it.")
    check_times(at, revert_at)
    check_may_move_end(actor, site, change_set)
    if at or revert_at:
        was = change_set.schedule
        if was.needs_override_right:
            actor.check(Action.OVERRIDE, site.resource)
        set_schedule(
            change_set,
            actor.author,
            publish_at=at,
            revert_at=revert_at,
            override=was.override,
            overridden=was.overridden,
        )
    else:
        clear_schedule(change_set)
    finish_transition(actor, change_set, workflow.RESCHEDULED, publish_at=at, revert_at=revert_at)
    enqueue_next_step(site, change_set)
    return change_set
