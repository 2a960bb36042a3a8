from typing import Any

from django import template

from agents.tasks.queries import list_task_runs, list_tasks
from cms.admin.entry_titles import titles_of
from cms.admin.forms import choice_options
from cms.changesets.models import ChangeSet
from cms.core.actor import Actor
from cms.schema.site_schema import SiteSchema

register = template.Library()
_MOST_OFFERED = 500


@register.simple_tag
def task_of(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> Any:
    return list_tasks(actor, site).filter(id=change_set.token_id).first() if change_set.token_id else None


@register.simple_tag
def entries_to_redo(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> list[dict[str, Any]]:
    """For a reviewer to say which entries a comment is about."""
    if (task := task_of(actor, site, change_set)) is None:
        return []
    runs = list_task_runs(actor, site, task).filter(entry__in=change_set.operations.values("entry_id"))
    ids = runs.order_by("-denied", "-reported_incident", "id").values_list("entry_id", flat=True)
    return choice_options(titles_of(actor, site, list(ids[:_MOST_OFFERED])), [])


@register.filter
def dollars(amount: float) -> str:
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"
