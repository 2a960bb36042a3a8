"""Starting and ending schedules. One that was moved or cancelled leaves its job behind, which finds nothing to do."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from cms.changesets import workflow
from cms.changesets.models import ChangeSet, ChangeSetStatus
from cms.changesets.proposals.proposers import current_person
from cms.changesets.publishing import publish_change_set
from cms.changesets.reverts.actions import revert_change_set
from cms.changesets.schedules.storage import clear_schedule, set_schedule
from cms.changesets.workflow import find_change_set, finish_transition
from cms.core.actor import Actor, Author, System
from cms.core.errors import Forbidden, Problem, WrongStatus
from cms.jobs.decorator import job
from cms.schema.site_schema import lock_site
from cms.wording import quoted

SCHEDULE = System("schedule")


@job()
def publish_when_due(slug: str, change_set_id: str) -> None:
    with transaction.atomic():
        site = lock_site(SCHEDULE, slug, exclusive=True)
        change_set = find_change_set(SCHEDULE, site, change_set_id, lock=True)
        if change_set.status != ChangeSetStatus.SCHEDULED or not _is_due(change_set.publish_at):
            return
        schedule = change_set.schedule
        try:
            publish_change_set(
                _scheduler(schedule.author),
                site,
                change_set.id,
                override=schedule.override or None,
                foreseen=schedule.overridden,
            )
        except Problem as problem:
            _fail(change_set, schedule.author, problem)


@job()
def revert_when_due(slug: str, change_set_id: str) -> None:
    with transaction.atomic():
        site = lock_site(SCHEDULE, slug, exclusive=True)
        change_set = find_change_set(SCHEDULE, site, change_set_id, lock=True)
        if change_set.status != ChangeSetStatus.PUBLISHED or not _is_due(change_set.revert_at):
            return
        author = change_set.schedule.author
        clear_schedule(change_set)
        try:
            revert = revert_change_set(SCHEDULE, site, change_set.id)
        except WrongStatus:
            return  # People have already changed all of it.
        try:
            # It only puts back what was live before, which no check should hold up.
            reason = "The end that was set when the change set was published."
            publish_change_set(_scheduler(author), site, revert.id, digest=revert.digest, override=reason)
        except Problem as problem:
            _fail(revert, author, problem)


def _is_due(instant: datetime | None) -> bool:
    return instant is not None and instant <= timezone.now()


def _scheduler(author: Author) -> Actor:
    """A schedule acts in the name of whoever set it, for as long as they could do it themselves."""
    if author.kind != "person":
        return SCHEDULE
    if person := current_person(author):
        return person
    raise Forbidden(f"{quoted(author.name)}, who scheduled this, has since been disabled or lost their role.")


def _fail(change_set: ChangeSet, author: Author, problem: Problem) -> None:
    set_schedule(change_set, author, failure=problem.document() | {"at": timezone.now()})
    finish_transition(
        SCHEDULE, change_set, workflow.SCHEDULE_FAILED, ChangeSetStatus.SUBMITTED, code=problem.code
    )
