"""Reading automations. They are operators', but for a button, which serves whoever may ask its credential."""

from contextlib import suppress
from typing import Any

from django.db.models import Count, Q, QuerySet

from agents.automations.models import Automation
from agents.automations.selection import Selection
from agents.automations.triggers import next_time
from agents.tasks.planning import NewTask, agent_to_ask
from agents.tasks.queries import is_open_to
from cms.core.actor import Actor
from cms.core.errors import NotFound, Problem
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


def _of_site(site: SiteSchema) -> QuerySet[Automation]:
    return Automation.objects.filter(site_id=site.id).select_related("credential").order_by("name")


def list_automations(actor: Actor, site: SiteSchema) -> QuerySet[Automation]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    return _of_site(site).annotate(held_count=Count("waiting", filter=Q(waiting__is_held=True)))


def find_automation(actor: Actor, site: SiteSchema, name: str) -> Automation:
    if found := list_automations(actor, site).filter(name=name).first():
        return found
    raise NotFound(f"The site {quoted(site.slug)} has no automation {quoted(name)}.")


def list_buttons(actor: Actor, site: SiteSchema) -> list[Automation]:
    """Those that are switched on, and that the actor may press."""
    return [
        each
        for each in _of_site(site).filter(enabled=True).defer("seen_events")
        if "button" in each.trigger and is_open_to(actor, each.credential, site.slug)
    ]


def find_button(actor: Actor, site: SiteSchema, name: str) -> Automation:
    """One that could not work for this actor is not found, since the cause may name a hidden field or type."""
    if button := next((each for each in list_buttons(actor, site) if each.name == name), None):
        # That its agent is paused is no secret.
        agent_to_ask(actor, site, button.credential.name)
        with suppress(Problem):
            Selection(actor, site, button)
            return button
    raise NotFound(f"No button {quoted(name)} is open to your role.")


def buttons_for_type(actor: Actor, site: SiteSchema, type_name: str) -> list[tuple[Automation, Selection]]:
    """Those that could work on the type for this actor."""
    found = []
    for each in list_buttons(actor, site):
        try:
            selection = Selection(actor, site, each)
        except Problem:
            continue
        if site.types[type_name] in selection.types:
            found.append((each, selection))
    return found


def automation_document(site: SiteSchema, automation: Automation) -> dict[str, Any]:
    """The automation is from `list_automations`."""
    cron = automation.trigger.get("cron") if automation.enabled else None
    return {
        "name": automation.name,
        "enabled": automation.enabled,
        "trigger": automation.trigger,
        **NewTask.model_construct(**automation.task_request).model_dump(),
        "runs_per_hour": automation.runs_per_hour,
        "next_at": cron and next_time(cron, site.timezone, automation.checked_until),
        "waiting": automation.held_count,  # type: ignore[attr-defined]
        "paused_itself": automation.paused_itself,
        "failure": automation.failure or None,
    }


def automations_naming(site: str, type_name: str | None) -> list[str]:
    """A site's automations go with it, so only a type is held."""
    rows = Automation.objects.filter(site__slug=site).order_by("name")
    return [
        f"the automation {quoted(name)}"
        for name, task in rows.values_list("name", "task")
        if type_name and type_name in (task.get("type"), *task.get("may_read", ()))
    ]
