"""Starting and ending schedules.

Each start and end has a job, but whichever job runs takes all that is due on its site, in order. So the order does
not depend on the workers, and the job of a schedule that was moved or cancelled finds nothing to do.
"""

from contextlib import suppress
from copy import copy

from django.db import transaction
from django.db.models.functions import Coalesce
from django.utils import timezone

from cms.changesets import workflow
from cms.changesets.models import SCHEDULE, ChangeSet, ChangeSetStatus
from cms.changesets.proposals.simulation import simulate_change_set
from cms.changesets.publishing import publish_change_set, record_end
from cms.changesets.reverts.actions import revert_change_set
from cms.changesets.review.approvals import add_approvals
from cms.changesets.review.end_approvals import end_approvers
from cms.changesets.review.rights import check_may_decide
from cms.changesets.schedule_storage import clear_schedule, set_failure
from cms.changesets.schedules.queries import planned_change_sets
from cms.changesets.workflow import find_change_set, finish_transition
from cms.core.actor import Actor, Author
from cms.core.errors import Forbidden, Problem, WrongStatus
from cms.core.locks.prepare_and_retry import PreparationNeeded
from cms.core.locks.restartable import restartable
from cms.jobs.decorator import job
from cms.people.held_roles import current_person
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, lock_site
from cms.wording import quoted

_END_REASON = "The end that was set when the change set was published."


@job()
def publish_when_due(slug: str, change_set_id: str) -> None:
    _run_due_schedules(slug, change_set_id)


@job()
def revert_when_due(slug: str, change_set_id: str) -> None:
    _run_due_schedules(slug, change_set_id)


def _run_due_schedules(slug: str, own_id: str) -> None:
    crashed: list[str] = []
    prepared: set[str | None] = set()
    due: str | None = None

    @restartable
    @transaction.atomic
    def take_next_step() -> bool:
        nonlocal due
        site = lock_site(SCHEDULE, slug, in_turn=True)
        if (due := _next_due(site, but=crashed)) is None:
            return False
        change_set = find_change_set(SCHEDULE, site, due, lock=True)
        # Somebody may have cancelled or moved it while this waited for the set.
        if _next_due(site, but=crashed) != due:
            return True
        if change_set.publish_at:
            _start(site, change_set, may_prepare=due not in prepared)
        else:
            _end(site, change_set)
        return True

    while True:
        due = None
        try:
            if not take_next_step():
                return
        except PreparationNeeded as unprepared:
            # A slow check is asked with no lock held. If it reaches no verdict, the next try says so.
            prepared.add(due)
            with suppress(Problem):
                unprepared.prepare()
        except Exception:
            if due in (None, own_id):
                raise
            # Its own job reports that and tries again. It must not hold up the site's other schedules.
            crashed.append(str(due))


def _next_due(site: SiteSchema, but: list[str]) -> str | None:
    planned = planned_change_sets(site).annotate(due=Coalesce("schedule__publish_at", "schedule__revert_at"))
    due = planned.filter(due__lte=timezone.now()).exclude(id__in=but)
    # "published" sorts before "scheduled": at one instant, ends come before starts.
    return due.order_by("due", "status", "id").values_list("id", flat=True).first()


def _start(site: SiteSchema, change_set: ChangeSet, *, may_prepare: bool) -> None:
    """It acts as whoever set it, for as long as they could do it themselves."""
    schedule, author = change_set.schedule, change_set.schedule.author
    try:
        if schedule.revert_at and schedule.revert_at <= timezone.now():
            raise WrongStatus("Remit was not running between its start and its end, so it never went live.")
        actor: Actor | None = current_person(author) if author.kind == "person" else SCHEDULE
        if actor is None:
            name = quoted(author.name)
            raise Forbidden(f"{name}, who scheduled this, has since been disabled or lost their role.")
        if schedule.override and not schedule.needs_override_right:
            check_may_decide(actor, simulate_change_set(actor, site, change_set), Action.PUBLISH)
            actor = _in_the_name_of(author)
        publish_change_set(
            actor, site, change_set.id, override=schedule.override or None, foreseen=schedule.overridden
        )
    except Problem as problem:
        if may_prepare and isinstance(problem, PreparationNeeded):
            raise
        _fail(change_set, author, problem)


def _end(site: SiteSchema, sale: ChangeSet) -> None:
    """It only puts back what was live before, so neither a check nor its scheduler's role holds it up."""
    author = sale.schedule.author
    approvers = [each.author for each in end_approvers(sale.schedule)] if site.approval_rules else []
    clear_schedule(sale)
    try:
        revert = revert_change_set(SCHEDULE, site, sale.id)
    except WrongStatus as nothing_left:
        record_end(SCHEDULE, sale, None, nothing_left.members.get("kept", []))
        return
    actor = _in_the_name_of(author)
    # A person's revert that already waits to do the same is used, and may have had another digest.
    digest = (
        revert.digest if revert.author == SCHEDULE.author else simulate_change_set(actor, site, revert).digest
    )
    try:
        with transaction.atomic():
            add_approvals(revert, approvers, digest)
            publish_change_set(actor, site, revert.id, digest=digest, override=_END_REASON, is_planned=True)
    except Problem as problem:
        _fail(revert, author, problem)
    else:
        record_end(SCHEDULE, sale, revert, revert.reversal.kept)


def _in_the_name_of(scheduler: Author) -> Actor:
    """Remit with its own rights, on record as the scheduler unless they have left."""
    actor = copy(SCHEDULE)
    if scheduler.kind == "person" and current_person(scheduler):
        actor.author = scheduler
    return actor


def _fail(change_set: ChangeSet, author: Author, problem: Problem) -> None:
    set_failure(change_set, author, problem)
    finish_transition(
        SCHEDULE, change_set, workflow.SCHEDULE_FAILED, ChangeSetStatus.SUBMITTED, code=problem.code
    )
