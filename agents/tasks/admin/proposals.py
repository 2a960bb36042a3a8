"""What a task has proposed for one entry, to accept into the draft or discard."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from agents.tasks.entry_proposals import accept_into_draft, discard_proposal, waiting_proposals
from agents.tasks.models import Task
from agents.tasks.queries import find_task, find_task_run
from agents.tasks.task_change_set import lock_task
from cms.admin.decorators import action, redirect_back
from cms.admin.entry_titles import titles_of
from cms.changesets.models import ChangeOperation
from cms.changesets.proposals.stored_operations import write_from_stored
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem, VersionConflict
from cms.core.ids import ids_in
from cms.entries.actions import simulate_writes
from cms.entries.reading.changed_parts import changed_parts
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.entries.writes import Update
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, get_site, lock_site

_MOST_SHOWN = 3


def shown_proposals(
    actor: Actor, site: SiteSchema, entry_id: str, task: Task | None = None
) -> list[dict[str, Any]]:
    if (entry := load_snapshots(actor, site, [entry_id]).get(entry_id)) is None:
        return []
    runs = waiting_proposals(actor, site, entry_id)
    return [
        {"run": run, "task": run.task} | _difference(actor, site, entry, run.id)
        for run in (runs.filter(task=task) if task else runs)[:_MOST_SHOWN]
    ]


def _difference(actor: Actor, site: SiteSchema, entry: Snapshot, run_id: str) -> dict[str, Any]:
    """What accepting would do to the draft as it is now. Without `parts`, it cannot be accepted here."""
    operations = ChangeOperation.objects.filter(entry_id=entry.id, run_id=run_id).order_by("position")
    try:
        writes = [write_from_stored(site, each) for each in operations]
    except Problem:
        return {}
    updates = [replace(each, target="draft") for each in writes if isinstance(each, Update)]
    batch = simulate_writes(actor, site, updates)
    if len(updates) < len(writes) or batch.problems or entry.id not in batch.states:
        return {}
    parts = changed_parts(actor, site, entry.content_type, entry.data, batch.states[entry.id].draft.data)
    named = ids_in(str([(each.before, each.after) for each in parts]))
    return {"parts": parts, "titles": titles_of(actor, site, named)}


@action("sites/<slug:site>/tasks/<id>/proposals/<run>/", "decide-proposal")
@transaction.atomic
def decide(request: HttpRequest, actor: Actor, site: str, id: str, run: str) -> HttpResponse:
    schema = get_site(actor, site)
    actor.check(Action.PROPOSE, schema.resource)
    entry_id = find_task_run(actor, schema, find_task(actor, schema, id), run).entry_id or ""
    schema = lock_site(actor, site)
    lock_task(id)
    # Another try may have replaced what the page showed.
    if not waiting_proposals(actor, schema, entry_id).filter(id=run).exists():
        raise VersionConflict("That proposal has since been decided or replaced, so nothing was done.")
    match request.POST.get("do"):
        case "accept":
            accept_into_draft(actor, schema, id, entry_id)
            messages.success(request, "The proposal is in the draft. Nothing is live until it is published.")
        case "discard":
            discard_proposal(actor, schema, id, entry_id)
            messages.success(request, "The proposal is discarded.")
        case _:
            raise Invalid.at("", "Press Accept or Discard.")
    return redirect_back(request)
