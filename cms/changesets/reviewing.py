"""Review moves that publish nothing. People only."""

from django.db import transaction

from cms.changesets import life_cycle
from cms.changesets.actions import check_digest, comment_on_change_set
from cms.changesets.life_cycle import begin_move, end_move
from cms.changesets.models import ChangeSet, Status
from cms.changesets.rehearsal import rehearse_change_set
from cms.changesets.review.approvals import record_approvals
from cms.changesets.schedules.storage import clear_schedule
from cms.core.actor import Actor
from cms.schema.site_schema import SiteSchema


@transaction.atomic
def approve_change_set(
    actor: Actor, site: SiteSchema, change_set_id: str, digest: str, comment: str = ""
) -> ChangeSet:
    site, change_set = begin_move(actor, site, change_set_id, "approve")
    rehearsal = rehearse_change_set(actor, site, change_set)
    check_digest(rehearsal, digest)
    if comment.strip():
        comment_on_change_set(actor, site, change_set_id, comment)
    record_approvals(rehearsal, actor.author, digest)
    end_move(actor, change_set, life_cycle.APPROVED, Status.APPROVED, digest=digest)
    return change_set


@transaction.atomic
def request_changes(
    actor: Actor, site: SiteSchema, change_set_id: str, comment: str = "", digest: str | None = None
) -> ChangeSet:
    change_set = _judge(actor, site, change_set_id, "request-changes", digest, comment)
    end_move(actor, change_set, life_cycle.CHANGES_REQUESTED, Status.CHANGES_REQUESTED)
    return change_set


@transaction.atomic
def reject_change_set(
    actor: Actor, site: SiteSchema, change_set_id: str, comment: str = "", digest: str | None = None
) -> ChangeSet:
    change_set = _judge(actor, site, change_set_id, "reject", digest, comment)
    end_move(actor, change_set, life_cycle.REJECTED, Status.REJECTED)
    return change_set


@transaction.atomic
def unschedule_change_set(actor: Actor, site: SiteSchema, change_set_id: str) -> ChangeSet:
    """For one that is already published, this cancels its end."""
    _, change_set = begin_move(actor, site, change_set_id, "unschedule")
    clear_schedule(change_set)
    end_move(
        actor,
        change_set,
        life_cycle.UNSCHEDULED,
        Status.APPROVED if change_set.status == Status.SCHEDULED else None,
    )
    return change_set


def _judge(
    actor: Actor, site: SiteSchema, change_set_id: str, move: str, digest: str | None, comment: str
) -> ChangeSet:
    site, change_set = begin_move(actor, site, change_set_id, move)
    if digest is not None:
        check_digest(rehearse_change_set(actor, site, change_set), digest)
    if comment.strip():
        comment_on_change_set(actor, site, change_set_id, comment)
    return change_set
