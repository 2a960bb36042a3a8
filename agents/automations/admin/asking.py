"""“Ask an agent”: about one entry, the ticked rows, a list's filters, or what Content health found."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from agents.automations.queries import buttons_for_type
from agents.permissions.agent import Agent
from agents.tasks.actions import start_task
from agents.tasks.admin.estimates import estimate_to_show
from agents.tasks.admin.proposals import shown_proposals
from agents.tasks.admin.task_form import TaskForm, fillable_fields
from agents.tasks.models import TaskRun
from agents.tasks.planning import MOST_ENTRIES, agent_to_ask, plan_task
from agents.tasks.queries import credentials_open_to, list_tasks, task_run_documents
from cms.admin.decorators import page
from cms.admin.entry_titles import titles_of
from cms.admin.forms import problems_as_form_errors
from cms.audit.queries import audit_entries
from cms.core.actor import Actor, Operation
from cms.core.errors import Invalid, WrongStatus
from cms.core.ids import first_id_at, ids_in
from cms.core.paging import Paging
from cms.editing.entry_cards import cards_of
from cms.editing.listing.filters import active_filters, filters_in
from cms.entries.models import Entry
from cms.entries.reading.lists import list_entries
from cms.entries.reading.snapshots import find_entry
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema, get_content_type, get_site
from cms.wording import counted

_AUDIT_PAGES = 25
_TRANSLATE = "Translate from the site's default language. Keep the meaning and the tone, and add nothing."
_SUGGESTED = {
    "missing_translation": _TRANSLATE,
    "stale_translation": _TRANSLATE,
    "missing_alt": "Write the missing alt text: one plain sentence that says what the picture shows.",
    "dead_link": "Remove each link that leads nowhere, and keep its words.",
}


@dataclass
class AskedEntries:
    """What the person is asking about."""

    words: str
    back: str
    types: list[Definition]
    # A task's `entries`, or its `type` and `filter`.
    selection: dict[str, Any]
    # Whether to pass over those that the chosen agent cannot change, rather than refuse.
    is_loose: bool = False
    suggested: dict[str, Any] = field(default_factory=dict)
    # Its proposal is shown beside its form, and is not sent for review.
    is_one_entry: bool = False


@page("sites/<slug:site>/entries/<id>/ask/", "ask-about-entry")
def ask_about_entry(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    schema = get_site(actor, site)
    entry = find_entry(actor, schema, id, Operation.UPDATE)
    words, back = (
        f"“{titles_of(actor, schema, [id]).get(id, 'Untitled')}”",
        reverse("admin:entry", args=[site, id]),
    )
    return _ask(
        request,
        actor,
        schema,
        AskedEntries(words, back, [entry.content_type], {"entries": [id]}, is_one_entry=True),
    )


@page("sites/<slug:site>/content/<type>/ask/", "ask-about-list")
def ask_about_list(request: HttpRequest, actor: Actor, site: str, type: str) -> HttpResponse:
    schema = get_site(actor, site)
    content_type = get_content_type(actor, schema, type, Operation.UPDATE)
    seen = content_type.seen_by(actor)
    back = f"{reverse('admin:entries', args=[site, type])}?{request.GET.urlencode()}".rstrip("?")
    selection: dict[str, Any]
    if ticked := request.POST.getlist("entry"):
        words, selection = counted(len(ticked), "ticked entry", "ticked entries"), {"entries": ticked}
    else:
        filters = {name: value for name, value in filters_in(request.GET).items() if name != "sort"}
        count = list_entries(actor, schema, content_type, filters, Paging(limit=1, count=True)).count or 0
        chips = active_filters(seen, request.GET, cards_of(actor, schema, ids_in(str(filters))))
        tests = [each.label for each in chips] + [
            f"“{filters[key]}”" for key in ("status", "q") if key in filters
        ]
        words = f"{counted(count, 'entry', 'entries')} of {seen.label}" + (
            f": {', '.join(tests)}" if tests else ""
        )
        selection = {"type": type, "filter": filters}
    return _ask(request, actor, schema, AskedEntries(words, back, [content_type], selection))


@page("sites/<slug:site>/health/ask/", "ask-about-health")
def ask_about_health(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema, problem = get_site(actor, site), request.GET.get("problem", "")
    actor.check(Action.PROPOSE, schema.resource)
    rows, has_more = _audit(actor, schema, request.GET.get("type", ""), problem)
    ids = list(dict.fromkeys(row["entry"] for row in rows))
    types = [schema.types[name] for name in sorted({row["type"] for row in rows})]
    suggested: dict[str, Any] = {"instruction": _SUGGESTED.get(problem, "")}
    is_empty_field = problem.endswith("_translation") or (
        problem == "missing_alt" and not any(row["excerpt"] for row in rows)
    )
    if is_empty_field and len(types) == 1:
        suggested |= {"fill": sorted({row["field"] for row in rows}), "only_missing": True}
    words = (
        f"{'the first ' if has_more else ''}{counted(len(ids), 'entry', 'entries')} that Content health lists"
    )
    back = f"{reverse('admin:content-health', args=[site])}?{request.GET.urlencode()}".rstrip("?")
    return _ask(request, actor, schema, AskedEntries(words, back, types, {"entries": ids}, True, suggested))


def _audit(actor: Actor, site: SiteSchema, type_name: str, problem: str) -> tuple[list[dict[str, Any]], bool]:
    content_type = get_content_type(actor, site, type_name) if type_name else None
    rows, cursor = [], None
    for _ in range(_AUDIT_PAGES):
        paging = Paging(limit=MOST_ENTRIES // _AUDIT_PAGES, cursor=cursor)
        found = audit_entries(
            actor, site, paging, content_type=content_type, problems=[problem] if problem else []
        )
        rows += found.results
        if not (cursor := found.cursor):
            break
    return rows, bool(cursor)


def _ask(request: HttpRequest, actor: Actor, site: SiteSchema, asked: AskedEntries) -> HttpResponse:
    actor.check(Action.PROPOSE, site.resource)
    credentials = [
        each
        for each in credentials_open_to(actor, site)
        if any(Agent(each).can(Action.UPDATE, content_type.resource) for content_type in asked.types)
    ]
    has_one_type, step = len(asked.types) == 1, request.POST.get("do")
    buttons = buttons_for_type(actor, site, asked.types[0].name) if has_one_type else []
    pressed = next((each for each in buttons if each[0].name == request.POST.get("button")), None)
    form = TaskForm(request.POST if step else None, initial=asked.suggested)
    form.offer(credentials, fillable_fields(actor, site, asked.types) if has_one_type else {})
    context: dict[str, Any] = {"site": site, "asked": asked, "form": form, "has_agents": bool(credentials)}
    context |= {"ticked": request.POST.getlist("entry"), "buttons": [each for each, _ in buttons]}
    if pressed:
        # It is shown as it is stored, so nothing typed beside it counts.
        automation, selection = pressed
        form = context["form"] = TaskForm({})
        form.errors.clear()
        context["pressed"] = automation
    if pressed or form.is_valid():
        with problems_as_form_errors(form, form.paths):
            if pressed:
                own = {"credential": automation.credential.name, "instruction": "-"}
                among = plan_task(
                    actor, site, own | _selection(actor, site, asked, own["credential"])
                ).entry_ids
                if not (fitting := selection.entry_ids(among)):
                    raise WrongStatus(
                        "There is nothing to do: none of these fits that button and still needs it."
                    )
                document = selection.request_for(fitting)
            else:
                document = form.task_request() | _selection(
                    actor, site, asked, form.cleaned_data["credential"]
                )
            estimate = estimate_to_show(actor, site, document)
            if step == "start" and request.POST.get("estimated") == estimate["fingerprint"]:
                name = automation.name if pressed else ""
                task = start_task(actor, site, document, automation=name, submit=not asked.is_one_entry)
                return (
                    redirect(asked.back) if asked.is_one_entry else redirect("admin:task", site.slug, task.id)
                )
            context |= {"estimate": estimate, "has_changed": step == "start"}
    return render(request, "tasks/ask.html", context)


def _selection(actor: Actor, site: SiteSchema, asked: AskedEntries, credential: str) -> dict[str, Any]:
    if not asked.is_loose:
        return asked.selection
    agent = agent_to_ask(actor, site, credential)
    types = [each.id for each in asked.types if agent.can(Action.UPDATE, each.resource)]
    entries = Entry.objects.readable_by(agent, site).filter(
        id__in_list=asked.selection["entries"], content_type__in=types
    )
    if not (ids := list(entries.order_by("id").values_list("id", flat=True))):
        raise Invalid.at("credential", "This agent may change none of these entries.")
    return {"entries": ids}


@page("sites/<slug:site>/entries/<id>/agents/", "entry-agents")
def entry_panel(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    """The part beside an entry's form. It is fetched, so that a proposal can arrive while somebody types."""
    schema = get_site(actor, site)
    entry = find_entry(actor, schema, id)
    recent = first_id_at(timezone.now() - timedelta(hours=1))
    own = list_tasks(actor, schema).filter(author_id=actor.author.id, submits=False, id__gte=recent)
    run = (
        TaskRun.objects.filter(entry_id=id, task__in=own, is_latest=True)
        .select_related("task__credential")
        .last()
    )
    context = {
        "site": schema,
        "entry_id": id,
        "proposals": shown_proposals(actor, schema, id),
        "buttons": [each for each, _ in buttons_for_type(actor, schema, entry.content_type.name)],
    }
    if run and (run.task.is_active or not run.operation_count):
        context |= {"task": run.task, "run": task_run_documents(actor, schema, run.task, [run])[0]}
    return render(request, "tasks/entry_panel.html", context)
