"""Starting, stopping and retrying tasks. The job worker does their runs."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.gateway.config import configured_model
from agents.runner.models import Line
from agents.tasks.models import ACTIVE, Task, TaskRun, TaskStatus
from agents.tasks.planning import agent_to_ask, plan_task
from agents.tasks.queries import find_task
from agents.tasks.task_change_set import close_change_set, lock_task
from cms.core.actor import Actor, System
from cms.core.errors import Invalid, WrongStatus
from cms.core.events import NewEvent, record_events, register_event
from cms.jobs.decorator import enqueue_by_path
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, lock_site

STARTED = register_event("task.started", "started a task")
RESTARTED = register_event("task.restarted", "started a task again")
FINISHED = register_event("task.finished", "ended a task")
TASKS = System("tasks")
_ONLY_WORDS = (
    "Nothing was proposed: the model called no tool, and only answered in words. "
    "If you expected changes, ask again with fields to fill, which needs no tools."
)


@transaction.atomic
def start_task(
    actor: Actor,
    site: SiteSchema,
    document: Any,
    *,
    automation: str = "",
    chain: Sequence[str] = (),
    submit: bool = True,
) -> Task:
    """`document` is a `NewTask`. Without `submit`, its change set stays open when it ends."""
    plan = plan_task(actor, site, document)
    if plan.entry_ids == []:
        raise Invalid.at("filter", "It matches no entry that the agent may read, so there is nothing to do.")
    configured_model()
    task = Task.objects.create(
        site_id=site.id,
        credential=plan.agent.credential,
        **plan.new.model_dump(include={"instruction", "fields", "only_missing", "may_read", "max_steps"}),
        submits=submit,
        automation=automation,
        chain=list(chain),
        **actor.author.columns(),
    )
    entry_ids: Sequence[str | None] = [None] if plan.entry_ids is None else plan.entry_ids
    TaskRun.objects.bulk_create((TaskRun(task=task, entry_id=each) for each in entry_ids), batch_size=500)
    _record(STARTED, actor, task, total=len(entry_ids))
    wake_worker()
    return task


@transaction.atomic
def cancel_task(actor: Actor, site: SiteSchema, task_id: str) -> Task:
    """What its finished runs proposed is kept."""
    site, task = _lock(actor, site, task_id)
    if task.is_active:
        end_task(actor, site, task, TaskStatus.CANCELLED, f"Cancelled by {actor.author.name}.")
    elif task.status != TaskStatus.CANCELLED:
        raise WrongStatus("This task has already ended.", current_status=task.status)
    return task


@transaction.atomic
def retry_task(actor: Actor, site: SiteSchema, task_id: str) -> Task:
    """Runs again each entry whose run failed or was never made. The runs still act for whoever started the task."""
    site, task = _lock(actor, site, task_id)
    if task.is_active:
        raise WrongStatus(
            "This task is still running. Retry it when it has ended.", current_status=task.status
        )
    agent_to_ask(actor, site, task.credential.name)
    configured_model()
    unfinished = task.runs.filter(is_latest=True).exclude(status=TaskStatus.FINISHED)
    if not restart_task(actor, task, unfinished):
        raise WrongStatus(
            "Every run of this task finished, so none is left to retry.", current_status=task.status
        )
    return task


def restart_task(actor: Actor, task: Task, runs: QuerySet[TaskRun], comments: Sequence[str] = ()) -> int:
    """Queues another try in place of each of these runs, and returns how many. The task is locked."""
    if count := queue_again(runs, comments):
        task.status, task.ending, task.finished_at = TaskStatus.QUEUED, "", None
        task.save()
        _record(RESTARTED, actor, task, total=count)
        wake_worker()
    return count


def queue_again(runs: Iterable[TaskRun], comments: Sequence[str] = (), *, crashed: bool = False) -> int:
    old = list(runs)
    replaced = TaskRun.objects.filter(id__in_list=[each.id for each in old])
    replaced.update(is_latest=False)
    replaced.filter(status__in=ACTIVE).update(status=TaskStatus.CANCELLED)
    new = (
        TaskRun(
            task_id=each.task_id,
            entry_id=each.entry_id,
            comments=[*each.comments, *comments],
            crashes=each.crashes + 1 if crashed else 0,
        )
        for each in old
    )
    return len(TaskRun.objects.bulk_create(new, batch_size=500))


@transaction.atomic
def end_task_if_done(slug: str, task_id: str) -> None:
    site, task = lock_site(TASKS, slug), lock_task(task_id)
    statuses = set(task.runs.filter(is_latest=True).values_list("status", flat=True).distinct())
    if task.is_active and statuses.isdisjoint(ACTIVE):
        if TaskStatus.FAILED in statuses and TaskStatus.FINISHED not in statuses:
            end_task(TASKS, site, task, TaskStatus.FAILED, "No run finished. Each says why.")
        else:
            end_task(TASKS, site, task, TaskStatus.FINISHED, _ONLY_WORDS if _only_talked(task) else "")


def _only_talked(task: Task) -> bool:
    """One run may rightly find nothing to do. When all do so, the model may be unable to use tools."""
    return not (task.fields or Line.objects.filter(run__in=task.runs.values("id")).exclude(tool="").exists())


@transaction.atomic
def stop_task(slug: str, task_id: str, reason: str) -> None:
    """For what would fail every run alike, such as a cap or a paused credential."""
    site, task = lock_site(TASKS, slug), lock_task(task_id)
    if task.is_active:
        end_task(TASKS, site, task, TaskStatus.FAILED, reason)


def end_task(actor: Actor, site: SiteSchema, task: Task, status: TaskStatus, ending: str = "") -> None:
    """The site and the task are locked."""
    task.runs.filter(status__in=ACTIVE).update(status=TaskStatus.CANCELLED)
    task.status, task.ending, task.finished_at = status, ending, timezone.now()
    task.save()
    close_change_set(site, task)
    _record(FINISHED, actor, task, status=str(status), change_set=task.change_set_id)


def wake_worker() -> None:
    enqueue_by_path("agents.tasks.jobs.run_tasks", timezone.now())


def _lock(actor: Actor, site: SiteSchema, task_id: str) -> tuple[SiteSchema, Task]:
    actor.check(Action.PROPOSE, site.resource)
    found = find_task(actor, site, task_id)
    return lock_site(actor, site.slug), lock_task(found.id)


def _record(name: str, actor: Actor, task: Task, **details: Any) -> None:
    details = {"task": task.id, "automation": task.automation or None} | details
    record_events(NewEvent(name, actor.author, task.site_id, owner_id=task.author_id, details=details))
