"""Publishing a change set, all or nothing, or scheduling that."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from cms.changesets import life_cycle
from cms.changesets.actions import check_digest
from cms.changesets.life_cycle import begin_move, end_move
from cms.changesets.models import WITH_APPROVALS, ChangeSet, Status
from cms.changesets.overriding import check_foreseen, marks_of
from cms.changesets.rehearsal import Rehearsal, rehearse_change_set
from cms.changesets.review.approvals import approved_digest, record_approvals
from cms.changesets.schedules.storage import clear_schedule, set_schedule
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem, WrongStatus
from cms.core.preparing import prepares
from cms.definitions.actions import publish_revision
from cms.definitions.planning import revision_to
from cms.entries.actions import write_reviewed_entries
from cms.entries.writing.gate import PublishRequest
from cms.entries.writing.going_live import Finding
from cms.entries.writing.problems import raise_problems
from cms.jobs.declaring import enqueue_by_path
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

# By path, since these jobs call `publish_change_set`.
_START_JOB = "cms.changesets.schedules.jobs.publish_when_due"
_END_JOB = "cms.changesets.schedules.jobs.revert_when_due"
# Clocks differ, so an instant that has only just passed still counts as due.
_JUST_PASSED = timedelta(minutes=1)


@prepares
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

    `foreseen` are the marks of the only findings that `override` may pass.
    """
    site, change_set = begin_move(actor, site, change_set_id, "publish")
    _check_times(at, revert_at)
    if digest is None and change_set.status not in WITH_APPROVALS:
        raise WrongStatus(
            f"This change set is {quoted(change_set.status)}. Approve it first, or send the `digest` that you reviewed.",
            current_status=change_set.status,
            allowed=["approve", "request-changes", "reject"],
        )
    if not change_set.operation_count:
        raise Invalid.at("operations", "This change set has no operations to publish.")
    rehearsal = rehearse_change_set(actor, site, change_set)
    check_digest(rehearsal, approved_digest(rehearsal) if digest is None else digest)
    # Publishing a scheduled sale early keeps its end.
    revert_at = revert_at or (None if at else change_set.revert_at)
    # Before the gate, where approval rules count the approval that a `digest` gives.
    record_approvals(rehearsal, None if digest is None else actor.author, rehearsal.digest)
    with transaction.atomic():
        overridden = _go_live(actor, site, rehearsal, override, automatic)
        if foreseen is not None:
            check_foreseen(overridden, foreseen)
        transaction.set_rollback(at is not None)
    if at is not None:
        set_schedule(
            change_set,
            actor.author,
            publish_at=at,
            revert_at=revert_at,
            override=override or "",
            overridden=marks_of(overridden),
        )
        end_move(
            actor, change_set, life_cycle.SCHEDULED, Status.SCHEDULED, publish_at=at, revert_at=revert_at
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
    end_move(
        actor,
        change_set,
        life_cycle.PUBLISHED,
        Status.PUBLISHED,
        digest=rehearsal.digest,
        automatic=automatic,
        **reason,
    )
    return change_set


def _go_live(
    actor: Actor, site: SiteSchema, rehearsal: Rehearsal, override: str | None, automatic: bool
) -> list[Finding]:
    """Returns the findings that the override passed."""
    plan, operations, change_set = rehearsal.plan, rehearsal.operations, rehearsal.change_set
    try:
        raise_problems(plan.problems, lambda index: f"operations.{index}")
    except Problem as problem:
        problem.members["operation_id"] = operations[problem.members["index"]].id
        raise
    for index, revised in plan.revisions.items():
        again = revision_to(site, revised.new.stored)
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
