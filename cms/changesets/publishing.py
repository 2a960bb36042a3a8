"""Publishing a change set, all or nothing, or scheduling that."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from cms.changesets import workflow
from cms.changesets.locks import lock_what_it_touches
from cms.changesets.models import WITH_APPROVALS, ChangeSet, ChangeSetStatus
from cms.changesets.proposals.actions import check_digest
from cms.changesets.proposals.simulation import Simulation, simulate_change_set
from cms.changesets.reverts.build_change_set import UPDATER, record_strikes
from cms.changesets.reverts.entry_operations import KeptChange
from cms.changesets.reverts.reverted_sets import mark_reverted
from cms.changesets.review.approvals import approved_digest, record_approvals
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.changesets.review.rights import check_may_decide
from cms.changesets.schedule_storage import clear_schedule, set_schedule
from cms.changesets.schedules.carry_over import carrying_other_schedules_over
from cms.changesets.schedules.running_sales import conflicts_only_with_running_sales
from cms.changesets.schedules.times import check_times, enqueue_next_step
from cms.changesets.workflow import begin_transition, finish_transition
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem, WrongStatus
from cms.core.locks.prepare_and_retry import prepare_and_retry
from cms.core.models import Event
from cms.definitions.actions import publish_revision
from cms.definitions.planning import plan_revision
from cms.entries.actions import write_reviewed_entries
from cms.entries.writing.approval_gate import check_approvals
from cms.entries.writing.batch_errors import raise_problems
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_checks import override_record
from cms.entries.writing.publish_gate import PublishRequest
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

_MOST_KEPT_NAMED = 100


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
    is_planned: bool = False,
) -> ChangeSet:
    """A `digest` approves at once. With `at`, the set is only scheduled, once it is clear that it could go live.

    `foreseen` are the ids of the only findings that `override` may pass. `is_planned` marks a sale's end.
    On a scheduled set, a time that is left out stays. With neither, it goes live now and keeps its end.
    """
    site, change_set = begin_transition(actor, site, change_set_id, "publish")
    if revert_at:
        at = at or change_set.publish_at
    revert_at = revert_at or change_set.revert_at
    check_times(at, revert_at)
    if digest is None and change_set.status not in WITH_APPROVALS:
        raise WrongStatus(
            f"This change set is {quoted(change_set.status)}. Approve it first, or send the `digest` that you reviewed.",
            current_status=change_set.status,
            allowed=["approve", "request-changes", "reject"],
        )
    if change_set.is_empty:
        raise Invalid.at("operations", "This change set has no operations to publish.")
    lock_what_it_touches(site, [change_set])
    simulation = simulate_change_set(actor, site, change_set)
    check_may_decide(actor, simulation, Action.PUBLISH)
    check_digest(actor, simulation, approved_digest(simulation) if digest is None else digest)
    if (at or revert_at) and conflicts_only_with_running_sales(site, simulation):
        seen_digests = simulation.valid_digests
        simulation = simulate_change_set(actor, site, change_set, as_scheduled=True)
        # An approval that was given earlier covered the same values.
        change_set.approvals.filter(digest__in=seen_digests).update(digest=simulation.digest)
    # Before the gate, where approval rules count the approval that a `digest` gives.
    record_approvals(simulation, None if digest is None else actor.author, simulation.digest)
    sale = change_set.ended_sale
    # An end that failed is still that end when a person publishes it.
    is_end = is_planned or sale or (change_set.is_reversal and change_set.failure)
    is_step = at is None and (is_end or revert_at or change_set.publish_at)
    with carrying_other_schedules_over(site, change_set) if is_step else nullcontext(), transaction.atomic():
        overridden = _go_live(actor, site, simulation, override, automatic, foreseen, is_planned)
        transaction.set_rollback(at is not None)
    if at is not None:
        set_schedule(
            change_set,
            actor.author,
            publish_at=at,
            revert_at=revert_at,
            override=override or "",
            overridden=sorted({each.id for each in overridden}),
        )
        finish_transition(
            actor,
            change_set,
            workflow.SCHEDULED,
            ChangeSetStatus.SCHEDULED,
            publish_at=at,
            revert_at=revert_at,
            **override_record(override, overridden),
        )
        enqueue_next_step(site, change_set)
        return change_set
    if revert_at:
        set_schedule(change_set, actor.author, revert_at=revert_at)
    else:
        clear_schedule(change_set)
    change_set.published_at, change_set.automatic = timezone.now(), automatic
    finish_transition(
        actor,
        change_set,
        workflow.PUBLISHED,
        ChangeSetStatus.PUBLISHED,
        digest=simulation.digest,
        automatic=automatic,
        **override_record(override, overridden),
    )
    if change_set.is_reversal:
        record_strikes(site, change_set)
        mark_reverted(change_set)
    enqueue_next_step(site, change_set)
    # What a person dropped from the revert is still on sale, and so keeps its end.
    if sale and not is_planned and not _was_edited(change_set):
        record_end(actor, sale, change_set, change_set.reversal.kept)
    return change_set


def _go_live(
    actor: Actor,
    site: SiteSchema,
    simulation: Simulation,
    override: str | None,
    automatic: bool,
    foreseen: Collection[str] | None,
    is_planned: bool,
) -> list[Finding]:
    """Returns the findings that the override passed."""
    plan, operations, change_set = simulation.plan, simulation.operations, simulation.change_set
    try:
        raise_problems(
            simulation.problems_for(actor) if plan.problems else {}, lambda index: f"operations.{index}"
        )
    except Problem as problem:
        problem.members["operation_id"] = operations[problem.members["index"]].id
        raise
    # Auto-publish acts in an operator's name, who has not looked at the set.
    required = RequiredApprovals(site, simulation, is_planned=is_planned)
    approvers = [] if automatic else required.approvers
    # The gate asks only about what moves.
    check_approvals(site, required.restated_types, approvers, in_change_set=True)
    for index, revised in plan.revisions.items():
        again = plan_revision(site, revised.new.stored)
        site = publish_revision(actor, site, again, author=operations[index].author, change_set=change_set.id)
    indexes = list(plan.writes)
    defined = [each.new for each in plan.revisions.values()]
    return write_reviewed_entries(
        actor.as_publisher(site.slug),
        site,
        list(plan.writes.values()),
        PublishRequest(override, change_set.id, automatic, defined, foreseen, approvers),
        label=lambda place: f"operations.{indexes[place]}",
        authors=[operations[index].author for index in indexes],
        runs=[operations[index].run for index in indexes],
        calls=[operations[index].call_id for index in indexes],
    )


def _was_edited(revert: ChangeSet) -> bool:
    edits = Event.objects.filter(change_set_id=revert.id, name=workflow.CHANGED)
    return edits.exclude(author_id=UPDATER.author.id).exists()


def record_end(actor: Actor, sale: ChangeSet, revert: ChangeSet | None, kept: Sequence[KeptChange]) -> None:
    """There is no `revert` if all that the sale set has to stay."""
    sale.refresh_from_db(fields=["reverted_at"])
    clear_schedule(sale)
    places = dict.fromkeys((each["entry"], each["field"]) for each in kept)
    entries = list(dict.fromkeys(entry for entry, _ in places if entry))[:_MOST_KEPT_NAMED]
    finish_transition(
        actor, sale, workflow.ENDED, revert=revert and revert.id, kept_count=len(places), kept_entries=entries
    )
