"""What a task has proposed for one entry, to accept into the draft or discard."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from agents.tasks.entry_proposals import accept_into_draft, discard_proposal, draft_updates, waiting_proposals
from agents.tasks.models import Task, TaskRun
from cms.admin.decorators import action, redirect_back
from cms.admin.entry_titles import titles_of
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem
from cms.core.ids import ids_in
from cms.entries.actions import simulate_writes
from cms.entries.reading.changed_parts import changed_parts
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, get_site

_MOST_SHOWN = 3


def shown_proposals(
    actor: Actor, site: SiteSchema, entry_id: str, task: Task | None = None
) -> list[dict[str, Any]]:
    if (entry := load_snapshots(actor, site, [entry_id]).get(entry_id)) is None:
        return []
    runs = waiting_proposals(actor, site, entry_id)
    return [
        {"run": run, "task": run.task} | _difference(actor, site, entry, run)
        for run in (runs.filter(task=task) if task else runs)[:_MOST_SHOWN]
    ]


def _difference(actor: Actor, site: SiteSchema, entry: Snapshot, run: TaskRun) -> dict[str, Any]:
    """What accepting would do to the draft as it is now. Without `parts`, it cannot be accepted here."""
    try:
        updates = draft_updates(site, run)
    except Problem:
        return {}
    batch = simulate_writes(actor, site, updates)
    if batch.problems or entry.id not in batch.states:
        return {}
    parts = changed_parts(actor, site, entry.content_type, entry.data, batch.states[entry.id].draft.data)
    named = ids_in(str([(each.before, each.after) for each in parts]))
    return {"parts": parts, "titles": titles_of(actor, site, named)}


@action("sites/<slug:site>/tasks/<id>/proposals/<run>/", "decide-proposal")
def decide(request: HttpRequest, actor: Actor, site: str, id: str, run: str) -> HttpResponse:
    schema = get_site(actor, site)
    actor.check(Action.PROPOSE, schema.resource)
    match request.POST.get("do"):
        case "accept":
            accept_into_draft(actor, schema, id, run)
            messages.success(request, "The proposal is in the draft. Nothing is live until it is published.")
        case "discard":
            discard_proposal(actor, schema, id, run)
            messages.success(request, "The proposal is discarded.")
        case _:
            raise Invalid.at("", "Press Accept or Discard.")
    return redirect_back(request)
