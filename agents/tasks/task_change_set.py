"""The one change set in which a task gathers what its runs propose.

A run adds to it in a time that does not grow with the set, since the set is simulated only when the task ends.
"""

from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from agents.permissions.agent import Agent
from agents.tasks.models import Task
from cms.changesets import workflow
from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus
from cms.changesets.proposals.actions import create_change_set, refresh_digest
from cms.changesets.proposals.new_operations import NewOperations
from cms.core import limits
from cms.core.actor import Actor
from cms.core.db.compiled_queries import compiled_query
from cms.core.db.plain_writes import update_where
from cms.core.db.sql import dump_json
from cms.core.errors import CredentialRefused, TooLarge
from cms.schema.site_schema import SiteSchema

_WITH_ITS_PROPOSER = (ChangeSetStatus.OPEN, ChangeSetStatus.CHANGES_REQUESTED)
_SET_COLUMNS = [field.attname for field in ChangeSet._meta.concrete_fields]


def lock_task(task_id: str) -> Task:
    """With its change set, which is locked first, as a reviewer's move does. Lock the site before either."""
    sets = ChangeSet.objects.select_for_update(no_key=True, of=["self"])
    change_set = sets.filter(id__in=Task.objects.filter(id=task_id).values("change_set")).first()
    task = Task.objects.select_for_update(no_key=True).get(id=task_id)
    if task.change_set_id:
        is_same = change_set is not None and change_set.id == task.change_set_id
        task.change_set = change_set if is_same else sets.get(id=task.change_set_id)
    return task


def lock_growing_set(task: Task) -> ChangeSet | None:
    """The set that this copy of the task knows of, if runs may add to it as it is. Cancelling waits for that lock."""
    rows = _locked_set(task.change_set_id) if task.change_set_id else []
    found = (ChangeSet.from_db("default", _SET_COLUMNS, row) for row in rows)
    return next((each for each in found if each.status in _WITH_ITS_PROPOSER), None)


def add_to_change_set(change_set: ChangeSet, entry_id: str | None, new: NewOperations) -> None:
    """In place of what an earlier try at the entry proposed. The set is locked."""
    if entry_id is None or _operation_on(change_set.id, entry_id):
        drop_operations(change_set, entry_id)
    if change_set.operation_count + len(new.checked) > (limit := limits.OPERATIONS_PER_CHANGE_SET):
        raise TooLarge(f"The task's change set is full, with {limit:,} operations.", limit=limit)
    [(last,)] = _last_position(change_set.id) or [(0,)]
    new.store(change_set, after=last)
    changed = {name: getattr(change_set, name) for name in ("operation_count", "size", "rules")}
    update_where(ChangeSet, {"id": change_set.id}, **changed)


def drop_operations(change_set: ChangeSet, entry_id: str | None) -> None:
    """The entry's, or with None all of them. The caller saves the set."""
    operations = ChangeOperation.objects.filter(change_set=change_set)
    if entry_id is None:
        change_set.rules = []
    else:
        operations = operations.filter(entry_id=entry_id)
    if payloads := list(operations.values_list("payload", flat=True)):
        operations.delete()
        change_set.operation_count -= len(payloads)
        change_set.size -= sum(len(dump_json(each).encode()) for each in payloads)


def close_change_set(site: SiteSchema, task: Task) -> None:
    """Gives the set its digest, and sends it for review. A credential that was stopped leaves it open."""
    change_set = task.change_set
    if change_set is not None and change_set.status in _WITH_ITS_PROPOSER:
        with suppress(CredentialRefused), transaction.atomic():
            submit = task.submits and not change_set.is_empty
            refresh_digest(Agent(task.credential), site, change_set, submit=submit)


def reopen_or_open_set(agent: Actor, site: SiteSchema, task: Task) -> ChangeSet:
    """The task is locked."""
    change_set = task.change_set
    if change_set is not None and change_set.status == ChangeSetStatus.SUBMITTED:
        # Nobody should review a set that is still growing.
        workflow.finish_transition(agent, change_set, workflow.CHANGED, ChangeSetStatus.OPEN)
    if change_set is not None and change_set.status in _WITH_ITS_PROPOSER:
        return change_set
    # What has been approved or has ended stays as it is, and the rest goes into another set.
    opener = agent.narrowed([])
    opener.token_id = task.id
    started = f"the automation “{task.automation}”" if task.automation else task.author_name
    description = f"A task started by {started}:\n\n{task.instruction[:2000]}"
    nothing = NewOperations(opener, site, [], [])
    task.change_set = create_change_set(opener, site, task.title, description, nothing, submit=False)
    task.save(update_fields=["change_set"])
    return task.change_set


@compiled_query
def _locked_set(change_set_id: str) -> QuerySet[Any, Any]:
    return (
        ChangeSet.objects.select_for_update(no_key=True).filter(id=change_set_id).values_list(*_SET_COLUMNS)
    )


@compiled_query
def _operation_on(change_set_id: str, entry_id: str) -> QuerySet[Any, Any]:
    return ChangeOperation.objects.filter(entry_id=entry_id, change_set_id=change_set_id).values_list("id")


@compiled_query
def _last_position(change_set_id: str) -> QuerySet[Any, Any]:
    return (
        ChangeOperation.objects.filter(change_set_id=change_set_id)
        .order_by("-position")
        .values_list("position")[:1]
    )
