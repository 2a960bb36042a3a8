"""Reading tasks. People see those that they started, and whoever reviews a whole site sees all of its tasks."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from agents.calls.cap_enforcement import UNITS_PER_DOLLAR
from agents.credentials.models import Credential
from agents.gateway.models import ModelRequest
from agents.runner.models import Line
from agents.tasks.confinement import role_hash
from agents.tasks.models import Task, TaskRun, TaskStatus
from cms.core.actor import Actor, Person
from cms.core.errors import Forbidden, NotFound
from cms.core.ids import is_id
from cms.entries.models import Entry
from cms.entries.reading.serializing import entry_title
from cms.entries.reading.snapshots import load_snapshots
from cms.permissions.resources import INSTALLATION, Action
from cms.permissions.roles import AUDITOR
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

_COUNTS = {
    "total": Count("id"),
    **{each.value: Count("id", filter=Q(status=each)) for each in TaskStatus},
    "marked": Count("id", filter=Q(denied=True) | Q(reported_incident=True)),
    "proposed": Count("id", filter=Q(operation_count__gt=0)),
}


def credentials_open_to(actor: Actor, site: SiteSchema, *, active_only: bool = True) -> list[Credential]:
    """Those that the actor may give a task in the site. An operator may ask any."""
    if not actor.can(Action.PROPOSE, site.resource):
        return []
    return [
        each
        for each in Credential.objects.order_by("name")
        if is_open_to(actor, each, site.slug) and (each.status == "active" or not active_only)
    ]


def is_open_to(actor: Actor, credential: Credential, slug: str) -> bool:
    role = actor.role_in(slug) if isinstance(actor, Person) else None
    # `open_to` can only mean a site's own role of that name.
    role = None if role is AUDITOR else role
    return credential.covers_site(slug) and (
        actor.can(Action.ADMINISTER, INSTALLATION) or (role is not None and role.name in credential.open_to)
    )


def list_tasks(actor: Actor, site: SiteSchema) -> QuerySet[Task]:
    actor.check_site(site.slug)
    tasks = Task.objects.filter(site_id=site.id).select_related("credential")
    return tasks if actor.can(Action.REVIEW, site.resource) else tasks.filter(author_id=actor.author.id)


def find_task(actor: Actor, site: SiteSchema, task_id: str) -> Task:
    if is_id(task_id) and (task := list_tasks(actor, site).filter(id=task_id).first()):
        return task
    raise NotFound(f"The site {quoted(site.slug)} has no task {quoted(task_id)}.")


def task_document(actor: Actor, site: SiteSchema, task: Task) -> dict[str, Any]:
    return task_documents(actor, site, [task])[0]


def task_documents(actor: Actor, site: SiteSchema, tasks: Sequence[Task]) -> list[dict[str, Any]]:
    """The tasks are from `list_tasks`."""
    runs = TaskRun.objects.filter(task__in=tasks, is_latest=True)
    counts = {row["task"]: row for row in runs.values("task").annotate(**_COUNTS)}
    return [
        {
            "id": task.id,
            "status": task.status,
            "ending": task.ending,
            "credential": task.credential.name,
            "instruction": task.instruction,
            "fields": task.fields,
            "only_missing": task.only_missing,
            "may_read": task.may_read,
            "started_by": task.author.document(),
            "automation": task.automation or None,
            **{name: counts.get(task.id, {}).get(name, 0) for name in _COUNTS},
            "spend": task_spend(task),
            "change_set": task.change_set_id,
            "created_at": task.created_at,
            "finished_at": task.finished_at,
        }
        for task in tasks
    ]


def task_spend(task: Task) -> float:
    """Dollars, over every try. A request that is under way counts at the most that it could cost."""
    requests = ModelRequest.objects.filter(run_id__in=task.runs.values("id"))
    return float(requests.aggregate(units=Sum("cost", default=0))["units"]) / UNITS_PER_DOLLAR


def list_task_runs(
    actor: Actor, site: SiteSchema, task: Task, *, every_try: bool = False
) -> QuerySet[TaskRun]:
    """Those on entries that the actor may read."""
    runs = task.runs.all() if every_try else task.runs.filter(is_latest=True)
    if actor.can(Action.REVIEW, site.resource):
        return runs
    return runs.filter(Q(entry=None) | Q(entry__in=Entry.objects.readable_by(actor, site)))


def find_task_run(actor: Actor, site: SiteSchema, task: Task, run_id: str) -> TaskRun:
    if is_id(run_id) and (run := list_task_runs(actor, site, task, every_try=True).filter(id=run_id).first()):
        return run
    raise NotFound(f"This task has no run {quoted(run_id)}.")


def task_run_documents(
    actor: Actor, site: SiteSchema, task: Task, runs: Sequence[TaskRun]
) -> list[dict[str, Any]]:
    entries = load_snapshots(actor, site, [run.entry_id for run in runs if run.entry_id])
    titles = {key: entry_title(actor, site, each.content_type, each.data) for key, each in entries.items()}
    return [
        {
            "id": run.id,
            "entry": run.entry_id,
            "title": titles.get(run.entry_id or ""),
            "status": run.status,
            "ending": run.ending if may_read_transcript(actor, site, task, run) else None,
            "denied": run.denied,
            "reported_incident": run.reported_incident,
            "operation_count": run.operation_count,
        }
        for run in runs
    ]


def may_read_transcript(actor: Actor, site: SiteSchema, task: Task, run: TaskRun) -> bool:
    """It holds whatever the run read, which is no more than its starter could read then."""
    if actor.can(Action.REVIEW, site.resource):
        return True
    return actor.author.id == task.author_id and run.role_hash in ("", role_hash(actor, site.slug))


def transcript_lines(actor: Actor, site: SiteSchema, task: Task, run: TaskRun) -> QuerySet[Line]:
    if not may_read_transcript(actor, site, task, run):
        raise Forbidden("Your role has changed since this run, so it may hold what you can no longer read.")
    return Line.objects.filter(run_id=run.id).order_by("id")
