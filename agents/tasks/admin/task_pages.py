"""The list of tasks, a task's page, and a run's transcript."""

from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from agents.tasks import queries
from agents.tasks.actions import cancel_task, retry_task
from agents.tasks.admin.proposals import shown_proposals
from agents.tasks.models import TaskStatus
from cms.admin.decorators import action, page
from cms.admin.forms import get_paging
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.changesets.visibility import visible_change_sets
from cms.core.actor import Actor
from cms.core.paging import KeysetPaginator, paginate
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, get_site

_SHOWN = {
    "failed": Q(status=TaskStatus.FAILED),
    "marked": Q(denied=True) | Q(reported_incident=True),
    "running": Q(status=TaskStatus.RUNNING),
}


@sidebar
def tasks_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site and actor.can(Action.PROPOSE, site.resource):
        url = reverse("admin:tasks", args=[site.slug])
        yield SidebarLink(SidebarSection.TOOLS, "Tasks", url, "smart_toy", order=75)


@page("sites/<slug:site>/tasks/", "tasks")
def tasks(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    found = paginate(
        KeysetPaginator(queries.list_tasks(actor, schema), descending=True),
        get_paging(request, 25),
        lambda rows: queries.task_documents(actor, schema, rows),
        name=f"tasks/{schema.id}",
    )
    is_active = any(each["status"] in (TaskStatus.QUEUED, TaskStatus.RUNNING) for each in found.results)
    return render(request, "tasks/list.html", {"site": schema, "page": found, "is_active": is_active})


@page("sites/<slug:site>/tasks/<id>/", "task")
def task_page(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    schema = get_site(actor, site)
    task = queries.find_task(actor, schema, id)
    document, shown = queries.task_document(actor, schema, task), request.GET.get("show", "")
    runs = paginate(
        KeysetPaginator(queries.list_task_runs(actor, schema, task).filter(_SHOWN.get(shown, Q()))),
        get_paging(request),
        lambda rows: queries.task_run_documents(actor, schema, task, rows),
        name=f"task/{task.id}",
    )
    context: dict[str, Any] = {
        "site": schema,
        "task": task,
        "counts": document,
        "done": document["finished"] + document["failed"],
        "page": runs,
        "shown": shown if shown in _SHOWN else "",
        "change_set": visible_change_sets(actor, schema).filter(id=task.change_set_id or "").first(),
    }
    if not task.submits and runs.results and (entry_id := runs.results[0]["entry"]):
        context["proposals"] = shown_proposals(actor, schema, entry_id, task)
    return render(request, "tasks/task.html", context)


@page("sites/<slug:site>/tasks/<id>/runs/<run>/", "task-run")
def run_page(request: HttpRequest, actor: Actor, site: str, id: str, run: str) -> HttpResponse:
    schema = get_site(actor, site)
    task = queries.find_task(actor, schema, id)
    found = queries.find_task_run(actor, schema, task, run)
    lines = KeysetPaginator(queries.transcript_lines(actor, schema, task, found))
    tries = queries.list_task_runs(actor, schema, task, every_try=True).filter(entry_id=found.entry_id)
    context = {
        "site": schema,
        "task": task,
        "run": queries.task_run_documents(actor, schema, task, [found])[0],
        "tries": tries.order_by("id").values_list("id", flat=True),
        "page": paginate(lines, get_paging(request, 100), list, name=f"run/{found.id}"),
    }
    return render(request, "tasks/run.html", context)


@action("sites/<slug:site>/tasks/<id>/cancel/", "cancel-task")
def cancel(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    cancel_task(actor, get_site(actor, site), id)
    messages.success(request, "The task is cancelled. What it had finished is kept.")
    return redirect("admin:task", site, id)


@action("sites/<slug:site>/tasks/<id>/retry/", "retry-task")
def retry(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    retry_task(actor, get_site(actor, site), id)
    return redirect("admin:task", site, id)
