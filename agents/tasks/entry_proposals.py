"""What a task's run has proposed for one entry, to accept into its draft or to discard."""

from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet

from agents.permissions.token_lookup import get_agent_by_id
from agents.tasks.confinement import on_behalf_of
from agents.tasks.models import Task, TaskRun
from agents.tasks.queries import find_task, find_task_run, list_tasks
from agents.tasks.task_change_set import drop_operations, lock_task
from cms.changesets import workflow
from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus
from cms.changesets.proposals.actions import refresh_digest
from cms.changesets.proposals.stored_operations import write_from_stored
from cms.core.actor import Actor, Operation
from cms.core.errors import VersionConflict, WrongStatus
from cms.entries.actions import write_entries
from cms.entries.reading.snapshots import find_entry
from cms.entries.writes import Update
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, lock_site

# Once a set is approved, only a reviewer's move changes it.
_UNDECIDED = (ChangeSetStatus.OPEN, ChangeSetStatus.CHANGES_REQUESTED, ChangeSetStatus.SUBMITTED)


def waiting_proposals(actor: Actor, site: SiteSchema, entry_id: str) -> QuerySet[TaskRun]:
    """The runs whose proposal for the entry is undecided, newest first. The entry is one that the actor has found."""
    operations = ChangeOperation.objects.filter(entry_id=entry_id, change_set__status__in=_UNDECIDED)
    runs = TaskRun.objects.filter(id__in=operations.values("run_id"), task__in=list_tasks(actor, site))
    return runs.select_related("task__credential").order_by("-id")


def draft_updates(site: SiteSchema, run: TaskRun) -> list[Update]:
    """The run's proposal, as writes to the draft alone."""
    writes = [write_from_stored(site, each) for each in _operations_of(run)]
    updates = [replace(each, target="draft") for each in writes if isinstance(each, Update)]
    if len(updates) < len(writes):
        raise WrongStatus("This proposal does more than edit the entry. Review it in its change set.")
    return updates


@transaction.atomic
def accept_into_draft(actor: Actor, site: SiteSchema, task_id: str, run_id: str) -> None:
    """It is written as the agent's work, so that undoing the agent covers it, and within what the actor may write."""
    site, task, change_set, run = _lock_proposal(actor, site, task_id, run_id)
    agent = on_behalf_of(get_agent_by_id(task.credential_id), actor, site.slug)
    agent.run_id, agent.started_by = run.id, task.author
    write_entries(agent, site, draft_updates(site, run))
    _take_out(actor, site, task, change_set, run)


@transaction.atomic
def discard_proposal(actor: Actor, site: SiteSchema, task_id: str, run_id: str) -> None:
    _take_out(actor, *_lock_proposal(actor, site, task_id, run_id))


def _operations_of(run: TaskRun) -> QuerySet[ChangeOperation]:
    return ChangeOperation.objects.filter(entry_id=run.entry_id, run_id=run.id).order_by("position")


def _lock_proposal(
    actor: Actor, site: SiteSchema, task_id: str, run_id: str
) -> tuple[SiteSchema, Task, ChangeSet, TaskRun]:
    actor.check(Action.PROPOSE, site.resource)
    task = find_task(actor, site, task_id)
    run = find_task_run(actor, site, task, run_id)
    content_type = find_entry(actor, site, run.entry_id or "", Operation.UPDATE).content_type
    actor.check_write(content_type, Operation.UPDATE)
    if task.author_id != actor.author.id:
        # As for changing anyone else's change set.
        actor.check(Action.PUBLISH, content_type.resource)
    site, task = lock_site(actor, site.slug), lock_task(task_id)
    change_set = task.change_set
    if change_set and change_set.status in _UNDECIDED and _operations_of(run).filter(change_set=change_set):
        return site, task, change_set, run
    raise VersionConflict("That proposal has since been decided or replaced, so nothing was done.")


def _take_out(actor: Actor, site: SiteSchema, task: Task, change_set: ChangeSet, run: TaskRun) -> None:
    drop_operations(change_set, run.entry_id)
    if change_set.is_empty and not task.is_active:
        workflow.finish_transition(actor, change_set, workflow.WITHDRAWN, ChangeSetStatus.WITHDRAWN)
    else:
        workflow.finish_transition(actor, change_set, workflow.CHANGED, added=0, dropped=run.operation_count)
        refresh_digest(actor, site, change_set, submit=False)
