from typing import Any

from django.db.models import QuerySet

from agents.gateway.queries import model_requests, totals
from agents.runner.models import Line, Run
from cms.changesets.queries import ChangeSetReader
from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import get_site
from cms.wording import quoted


def list_runs(actor: Actor) -> QuerySet[Run]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    return Run.objects.select_related("credential")


def find_run(actor: Actor, run_id: str) -> Run:
    if run := list_runs(actor).filter(id=run_id).first():
        return run
    raise NotFound(f"There is no run {quoted(run_id)}.")


def run_document(actor: Actor, run: Run) -> dict[str, Any]:
    return {
        "id": run.id,
        "credential": run.credential.name,
        "task": run.task,
        "model": run.model,
        "status": run.current_status,
        "ending": run.ending,
        "started_at": run.started_at,
        "spend": totals(model_requests(actor).filter(run_id=run.id)),
        "change_sets": [_change_set(actor, *each) for each in run.change_sets],
    }


def line_document(line: Line) -> dict[str, Any]:
    return {key: getattr(line, key) for key in ("step", "tool", "arguments", "text", "problem")}


def _change_set(actor: Actor, slug: str, change_set_id: str) -> dict[str, Any]:
    review = ChangeSetReader(actor, get_site(actor, slug), change_set_id)
    change_set = review.change_set
    return {
        key: getattr(change_set, key) for key in ("id", "title", "status", "automatic", "operation_count")
    } | {
        "site": slug,
        "checks": review.checks.status,
        "findings": [each.document() for each in review.checks.findings],
    }
