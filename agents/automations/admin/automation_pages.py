"""Operators' pages for a site's automations."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from agents.automations import actions
from agents.automations.admin.automation_form import AutomationForm
from agents.automations.models import Automation
from agents.automations.queries import automation_document, find_automation, list_automations
from agents.automations.ready_made import READY_MADE, add_ready_made
from agents.automations.selection import Selection, selects_entries
from agents.automations.triggers import trigger_in_words
from agents.tasks.admin.estimates import estimate_to_show
from agents.tasks.admin.task_form import fillable_fields
from agents.tasks.queries import list_tasks, task_documents
from cms.admin.decorators import action, page
from cms.admin.entry_titles import titles_of
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.navigation import get_frame
from cms.core.actor import Actor, Role
from cms.core.errors import Invalid, Problem
from cms.schema.site_schema import SiteSchema, get_site

_OFFERED_FOR_A_TRIAL, _RECENT_TASKS = 25, 10


@page("sites/<slug:site>/automations/", "automations", role=Role.OPERATOR)
def automations(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    if request.method == "POST":
        added = add_ready_made(actor, schema, request.POST.get("kind", ""), request.POST.get("offer", ""))
        messages.success(
            request, "It is ready, with an agent of its own. Try it on one entry, then switch it on."
        )
        return redirect("admin:automation", site, added.name)
    context = {
        "automations": [_shown(schema, each) for each in list_automations(actor, schema)],
        "ready_made": [(kind, each, list(each.offers(schema))) for kind, each in READY_MADE.items()],
    }
    return _render(request, schema, "list", context)


@page("sites/<slug:site>/new-automation/", "new-automation", role=Role.OPERATOR)
def new_automation(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    form = AutomationForm(post_data(request), actor, schema, None)
    if form.is_valid():
        with problems_as_form_errors(form, form.paths):
            added = actions.create_automation(actor, schema, form.document() | {"enabled": False})
            messages.success(request, "It is saved. Try it on one entry, then switch it on.")
            return redirect("admin:automation", site, added.name)
    return _render(request, schema, "form", {"form": form})


@page("sites/<slug:site>/automations/<name>/edit/", "edit-automation", role=Role.OPERATOR)
def edit_automation(request: HttpRequest, actor: Actor, site: str, name: str) -> HttpResponse:
    schema = get_site(actor, site)
    form = AutomationForm(post_data(request), actor, schema, find_automation(actor, schema, name))
    if form.is_valid():
        with problems_as_form_errors(form, form.paths):
            actions.update_automation(actor, schema, name, form.document())
            messages.success(request, "The automation is saved.")
            return redirect("admin:automation", site, name)
    return _render(request, schema, "form", {"form": form, "name": name})


@page("sites/<slug:site>/automations/<name>/", "automation", role=Role.OPERATOR)
def automation_page(request: HttpRequest, actor: Actor, site: str, name: str) -> HttpResponse:
    schema = get_site(actor, site)
    found = find_automation(actor, schema, name)
    recent = list(list_tasks(actor, schema).filter(automation=name).order_by("-id")[:_RECENT_TASKS])
    context: dict[str, Any] = {
        "automation": _shown(schema, found),
        "tasks": task_documents(actor, schema, recent),
    }
    try:
        selection = Selection(actor, schema, found)
    except Problem as problem:
        context["trouble"] = (
            problem.field_errors[0].message if isinstance(problem, Invalid) else problem.detail
        )
    else:
        ids, labels = selection.entry_ids(), fillable_fields(actor, schema, selection.types)
        context |= {
            "trial_entries": titles_of(actor, schema, ids[-_OFFERED_FOR_A_TRIAL:]),
            "count": len(ids) if selects_entries(found) else 0,
            "types": [each.label for each in selection.types],
            "fills": [labels.get(each, each) for each in selection.new.fields],
        }
    return _render(request, schema, "automation", context)


@action("sites/<slug:site>/automations/<name>/do/", "automation-button", role=Role.OPERATOR)
def press(request: HttpRequest, actor: Actor, site: str, name: str) -> HttpResponse:
    on = actor, get_site(actor, site), name
    if run := request.POST.get("run"):
        return _run_at_agreed_cost(request, *on, run)
    match step := request.POST.get("do", ""):
        case "on" | "off":
            actions.update_automation(*on, {"enabled": step == "on"})
            messages.success(request, f"It is switched {step}.")
        case "dismiss":
            actions.dismiss_waiting(*on)
            messages.success(request, "Those entries are left as they are.")
        case "remove":
            actions.delete_automation(*on)
            messages.success(request, "The automation is removed. Its agent stays until you revoke it.")
            return redirect("admin:automations", site)
        case "try":
            trial = {"trial": True, "entries": [request.POST.get("entry", "")]}
            return redirect("admin:task", site, actions.run_automation(*on, trial).id)
        case _:
            raise Invalid.at("", "Press one of the page's buttons.")
    return redirect("admin:automation", site, name)


def _run_at_agreed_cost(
    request: HttpRequest, actor: Actor, site: SiteSchema, name: str, run: str
) -> HttpResponse:
    document, agreed = {"waiting": run == "waiting"}, request.POST.get("estimated")
    estimate = estimate_to_show(actor, site, actions.task_to_run(actor, site, name, document))
    if agreed == estimate["fingerprint"]:
        return redirect("admin:task", site.slug, actions.run_automation(actor, site, name, document).id)
    context = {"name": name, "run": run, "estimate": estimate, "has_changed": bool(agreed)}
    return _render(request, site, "run", context)


def _shown(site: SiteSchema, automation: Automation) -> dict[str, Any]:
    return automation_document(site, automation) | {
        "starts": trigger_in_words(automation.trigger, site.timezone),
        "credential_id": automation.credential_id,
    }


def _render(request: HttpRequest, site: SiteSchema, template: str, context: dict[str, Any]) -> HttpResponse:
    get_frame(request).highlight_link(reverse("admin:tasks", args=[site.slug]))
    return render(request, f"automations/{template}.html", {"site": site} | context)
