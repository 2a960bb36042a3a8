"""Publishing a change set, all or nothing, now or when it falls due."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from cms.changesets import life_cycle
from cms.changesets.actions import check_digest
from cms.changesets.life_cycle import begin_move, end_move, find_change_set
from cms.changesets.models import ChangeSet, Status
from cms.changesets.overriding import check_foreseen, marks_of
from cms.changesets.rehearsal import Rehearsal, rehearse_change_set
from cms.changesets.reverting import revert_change_set
from cms.changesets.reviewing import note_approval
from cms.core.actor import Actor, System
from cms.core.errors import Forbidden, Invalid, Problem, WrongStatus
from cms.core.preparing import prepares
from cms.definitions.actions import publish_revision
from cms.definitions.planning import revision_to
from cms.entries.actions import write_entries
from cms.entries.writing.going_live import Finding
from cms.entries.writing.problems import raise_problems
from cms.jobs.declaring import job
from cms.people.queries import person_for
from cms.schema.site_schema import SiteSchema, lock_site
from cms.wording import quoted

SCHEDULE = System("schedule")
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
    if digest is None and change_set.approval is None:
        raise WrongStatus(
            f"This change set is {quoted(change_set.status)}. Approve it first, or send the `digest` that you reviewed.",
            current_status=change_set.status,
            allowed=["approve", "request-changes", "reject"],
        )
    if not change_set.operation_count:
        raise Invalid.at("operations", "This change set has no operations to publish.")
    rehearsal = rehearse_change_set(actor, site, change_set)
    check_digest(rehearsal, change_set.approval["digest"] if digest is None else digest)
    # Publishing a scheduled sale early keeps its end.
    change_set.publish_at, change_set.revert_at = at, revert_at or (None if at else change_set.revert_at)
    with transaction.atomic():
        overridden = _go_live(actor, site, rehearsal, override, automatic)
        if foreseen is not None:
            check_foreseen(overridden, foreseen)
        transaction.set_rollback(at is not None)
    note_approval(actor, change_set, rehearsal.digest, override, marks_of(overridden) if at else [])
    if at is not None:
        end_move(
            actor, change_set, life_cycle.SCHEDULED, Status.SCHEDULED, publish_at=at, revert_at=revert_at
        )
        publish_when_due.enqueue_at(at, site.slug, change_set.id)
        return change_set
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
    if change_set.revert_at:
        revert_when_due.enqueue_at(change_set.revert_at, site.slug, change_set.id)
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
    overridden: list[Finding] = []
    write_entries(
        actor,
        site,
        list(plan.writes.values()),
        label=lambda place: f"operations.{indexes[place]}",
        override=override,
        on_overriding=overridden.extend,
        change_set=change_set.id,
        authors=[operations[index].author for index in indexes],
        automatic=automatic,
    )
    return overridden


def _check_times(at: datetime | None, revert_at: datetime | None) -> None:
    now = timezone.now()
    if at and at < now - _JUST_PASSED:
        raise Invalid.at("at", "That has passed. Leave it out to publish now.")
    if revert_at and revert_at <= (at or now):
        raise Invalid.at("revert_at", "The end must come after the start.")


@job()
def publish_when_due(slug: str, change_set_id: str) -> None:
    """A schedule that was moved or cancelled leaves its job behind, which then finds nothing to do."""
    with transaction.atomic():
        site = lock_site(SCHEDULE, slug, exclusive=True)
        change_set = find_change_set(SCHEDULE, site, change_set_id, lock=True)
        if change_set.status != Status.SCHEDULED or not _is_due(change_set.publish_at):
            return
        try:
            override, foreseen = change_set.approval["override"], change_set.approval.get("overridden", [])
            publish_change_set(
                _scheduler(change_set), site, change_set.id, override=override, foreseen=foreseen
            )
        except Problem as problem:
            _fail(change_set, problem)


@job()
def revert_when_due(slug: str, change_set_id: str) -> None:
    with transaction.atomic():
        site = lock_site(SCHEDULE, slug, exclusive=True)
        change_set = find_change_set(SCHEDULE, site, change_set_id, lock=True)
        if change_set.status != Status.PUBLISHED or not _is_due(change_set.revert_at):
            return
        ChangeSet.objects.filter(id=change_set.id).update(revert_at=None)
        try:
            revert = revert_change_set(SCHEDULE, site, change_set.id)
        except WrongStatus:
            return  # People have already changed all of it.
        try:
            # It only puts back what was live before, which no check should hold up.
            reason = "The end that was set when the change set was published."
            publish_change_set(_scheduler(change_set), site, revert.id, digest=revert.digest, override=reason)
        except Problem as problem:
            _fail(revert, problem)


def _is_due(instant: datetime | None) -> bool:
    return instant is not None and instant <= timezone.now()


def _scheduler(change_set: ChangeSet) -> Actor:
    """A schedule acts in the name of whoever set it, for as long as they could do it themselves."""
    approver = change_set.approver
    if approver is None or approver.kind != "person":
        return SCHEDULE
    user = User.objects.filter(id=int(approver.id.removeprefix("person:")), is_active=True).first()
    if user is None:
        raise Forbidden(f"{quoted(approver.name)}, who scheduled this, has since been disabled.")
    return person_for(user)


def _fail(change_set: ChangeSet, problem: Problem) -> None:
    change_set.failure = problem.document() | {"at": timezone.now()}
    end_move(SCHEDULE, change_set, life_cycle.SCHEDULE_FAILED, Status.SUBMITTED, code=problem.code)
