from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.runner.queries import find_run, list_runs, run_document
from cms.admin.decorators import page
from cms.admin.forms import get_paging
from cms.admin.navigation import SidebarSection, sidebar_link
from cms.core.actor import Actor, Role
from cms.core.paging import KeysetPaginator, paginate

sidebar_link(SidebarSection.AGENTS, "Runs", "admin:runs", "terminal", order=20)


@page("runs/", "runs", role=Role.OPERATOR)
def runs(request: HttpRequest, actor: Actor) -> HttpResponse:
    found = paginate(
        KeysetPaginator(list_runs(actor), descending=True), get_paging(request), list, name="runs"
    )
    return render(request, "runs/list.html", {"page": found})


@page("runs/<run_id>/", "run", role=Role.OPERATOR)
def transcript(request: HttpRequest, actor: Actor, run_id: str) -> HttpResponse:
    run = find_run(actor, run_id)
    lines = paginate(KeysetPaginator(run.lines.all()), get_paging(request, 100), list, name=f"run/{run.id}")
    context = {"run": run_document(actor, run), "credential_id": run.credential_id, "page": lines}
    return render(request, "runs/transcript.html", context)
