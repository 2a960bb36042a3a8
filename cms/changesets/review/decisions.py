"""Review moves that publish nothing. People only."""

from collections.abc import Sequence

from django.db import transaction

from cms.changesets import workflow
from cms.changesets.models import ChangeSet, ChangeSetStatus
from cms.changesets.proposals.actions import check_digest, comment_on_change_set
from cms.changesets.proposals.fresh_simulations import offer_simulation
from cms.changesets.proposals.simulation import simulate_change_set
from cms.changesets.review.approvals import record_approvals
from cms.changesets.review.end_rights import check_may_move_end
from cms.changesets.review.rights import check_may_decide
from cms.changesets.schedule_storage import clear_schedule
from cms.changesets.workflow import begin_transition, finish_transition
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.locks.restartable import restartable
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


@restartable
@transaction.atomic
def approve_change_set(
    actor: Actor, site: SiteSchema, change_set_id: str, digest: str, comment: str = ""
) -> ChangeSet:
    site, change_set = begin_transition(actor, site, change_set_id, "approve")
    simulation = simulate_change_set(actor, site, change_set)
    check_may_decide(actor, simulation, Action.APPROVE)
    check_digest(actor, simulation, digest)
    if comment.strip():
        comment_on_change_set(actor, site, change_set_id, comment)
    record_approvals(simulation, actor.author, digest)
    status = None if change_set.status == ChangeSetStatus.SCHEDULED else ChangeSetStatus.APPROVED
    finish_transition(actor, change_set, workflow.APPROVED, status, digest=digest)
    offer_simulation(simulation)
    return change_set


@transaction.atomic
def request_changes(
    actor: Actor,
    site: SiteSchema,
    change_set_id: str,
    comment: str = "",
    digest: str | None = None,
    entries: Sequence[str] = (),
) -> ChangeSet:
    """`entries` are those of the set that the comment is about."""
    change_set = _begin_review(actor, site, change_set_id, "request-changes", digest, comment)
    about = {"entries": list(dict.fromkeys(entries))} if entries else {}
    held = set(change_set.operations.values_list("entry_id", flat=True)) if entries else set()
    if unknown := [each for each in entries if each not in held]:
        raise Invalid.at("entries", f"This change set does not change an entry {quoted(unknown[0])}.")
    finish_transition(
        actor, change_set, workflow.CHANGES_REQUESTED, ChangeSetStatus.CHANGES_REQUESTED, **about
    )
    return change_set


@transaction.atomic
def reject_change_set(
    actor: Actor, site: SiteSchema, change_set_id: str, comment: str = "", digest: str | None = None
) -> ChangeSet:
    change_set = _begin_review(actor, site, change_set_id, "reject", digest, comment)
    finish_transition(actor, change_set, workflow.REJECTED, ChangeSetStatus.REJECTED)
    return change_set


@transaction.atomic
def unschedule_change_set(actor: Actor, site: SiteSchema, change_set_id: str) -> ChangeSet:
    """For one that is already published, this cancels its end."""
    _, change_set = begin_transition(actor, site, change_set_id, "unschedule")
    check_may_move_end(actor, site, change_set)
    clear_schedule(change_set)
    finish_transition(
        actor,
        change_set,
        workflow.UNSCHEDULED,
        ChangeSetStatus.APPROVED if change_set.status == ChangeSetStatus.SCHEDULED else None,
    )
    return change_set


def _begin_review(
    actor: Actor, site: SiteSchema, change_set_id: str, move: str, digest: str | None, comment: str
) -> ChangeSet:
    site, change_set = begin_transition(actor, site, change_set_id, move)
    if digest is not None:
        check_digest(actor, simulate_change_set(actor, site, change_set), digest)
    if comment.strip():
        comment_on_change_set(actor, site, change_set_id, comment)
    return change_set
