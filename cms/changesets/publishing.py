"""Publishing a change set, all or nothing, or scheduling that."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from cms.changesets import workflow
from cms.changesets.models import WITH_APPROVALS, ChangeSet, ChangeSetStatus
from cms.changesets.proposals.actions import check_digest
from cms.changesets.proposals.simulation import Simulation, simulate_change_set
from cms.changesets.review.approvals import approved_digest, record_approvals
from cms.changesets.schedules.overrides import check_no_new_findings, fingerprint_findings
from cms.changesets.schedules.storage import clear_schedule, set_schedule
from cms.changesets.workflow import begin_transition, finish_transition
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem, WrongStatus
from cms.core.prepare_and_retry import prepare_and_retry
from cms.definitions.actions import publish_revision
from cms.definitions.planning import plan_revision
from cms.entries.actions import write_reviewed_entries
from cms.entries.writing.batch_errors import raise_problems
from cms.entries.writing.publish_checks import Finding
from cms.entries.writing.publish_gate import PublishRequest
from cms.jobs.decorator import enqueue_by_path
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

# By path, since these jobs call `publish_change_set`.
_START_JOB = "cms.changesets.jobs.publish_when_due"
_END_JOB = "cms.changesets.jobs.revert_when_due"
# Clocks differ, so an instant that has only just passed still counts as due.
_JUST_PASSED = timedelta(minutes=1)


@prepare_and_retry
@transaction.atomic
def publish_change_set(
    actor: Actor,
    site: SiteSchema,
    change_set_id: str,
    *,
    digest: str | None = None,
    at: datetime | None = None,
    revert_at: datetime | None = None,
    override: str | None = None,
    automatic: bool = False,
    foreseen: Collection[str] | None = None,
) -> ChangeSet:
    """A `digest` approves at once. With `at`, the set is only scheduled, once it is clear that it could go live.

    `foreseen` are the fingerprints of the only findings that `override` may pass.
    """
    site, change_set = begin_transition(actor, site, change_set_id, "publish")
    _check_times(at, revert_at)
    if digest is None and change_set.status not in WITH_APPROVALS:
        raise WrongStatus(
            f"This change set is {quoted(change_set.status)}. Approve it first, or send the `digest` that you reviewed.",
            current_status=change_set.status,
            allowed=["approve", "request-changes", "reject"],
        )
    if not change_set.operation_count:
        raise Invalid.at("operations", "This change set has no operations to publish.")
    simulation = simulate_change_set(actor, site, change_set)
    check_digest(simulation, approved_digest(simulation) if digest is None else digest)
    # Publishing a scheduled sale early keeps its end.
    revert_at = revert_at or (None if at else change_set.revert_at)
    # Before the gate, where approval rules count the approval that a `digest` gives.
    record_approvals(simulation, None if digest is None else actor.author, simulation.digest)
    with transaction.atomic():
        overridden = _go_live(actor, site, simulation, override, automatic)
        if foreseen is not None:
            check_no_new_findings(overridden, foreseen)
        transaction.set_rollback(at is not None)
    if at is not None:
        set_schedule(
            change_set,
            actor.author,
            publish_at=at,
            revert_at=revert_at,
            override=override or "",
            overridden=fingerprint_findings(overridden),
        )
        finish_transition(
            actor,
            change_set,
            workflow.SCHEDULED,
            ChangeSetStatus.SCHEDULED,
            publish_at=at,
            revert_at=revert_at,
        )
        enqueue_by_path(_START_JOB, at, site.slug, change_set.id)
        return change_set
    if revert_at:
        set_schedule(change_set, actor.author, revert_at=revert_at)
        enqueue_by_path(_END_JOB, revert_at, site.slug, change_set.id)
    else:
        clear_schedule(change_set)
    change_set.published_at, change_set.automatic = timezone.now(), automatic
    reason = {"override": override} if override else {}
    finish_transition(
        actor,
        change_set,
        workflow.PUBLISHED,
        ChangeSetStatus.PUBLISHED,
        digest=simulation.digest,
        automatic=automatic,
        **reason,
    )
    return change_set


def _go_live(
    actor: Actor, site: SiteSchema, simulation: Simulation, override: str | None, automatic: bool
) -> list[Finding]:
    """Returns the findings that the override passed."""
    plan, operations, change_set = simulation.plan, simulation.operations, simulation.change_set
    try:
        raise_problems(plan.problems, lambda index: f"operations.{index}")
    except Problem as problem:
        problem.members["operation_id"] = operations[problem.members["index"]].id
        raise
    for index, revised in plan.revisions.items():
        again = plan_revision(site, revised.new.stored)
        site = publish_revision(actor, site, again, author=operations[index].author, change_set=change_set.id)
    indexes = list(plan.writes)
    defined = [each.new for each in plan.revisions.values()]
    return write_reviewed_entries(
        actor,
        site,
        list(plan.writes.values()),
        PublishRequest(override, change_set.id, automatic, defined),
        label=lambda place: f"operations.{indexes[place]}",
        authors=[operations[index].author for index in indexes],
        runs=[operations[index].run for index in indexes],
    )


def _check_times(at: datetime | None, revert_at: datetime | None) -> None:
    now = timezone.now()
    if at and at < now - _JUST_PASSED:
        raise Invalid.at("at", "That has passed. Leave it out to publish now.")
    if revert_at and revert_at <= (at or now):
        raise Invalid.at("revert_at", "The end must come after the start.")
