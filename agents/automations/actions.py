"""Making, changing and running automations."""

from typing import Annotated, Any

from django.db import IntegrityError, transaction
from django.utils import timezone
from pydantic import Field

from agents.automations.models import Automation
from agents.automations.queries import find_automation, find_button
from agents.automations.selection import Selection, selects_entries
from agents.automations.triggers import Trigger, is_about_entries
from agents.credentials.actions import Name
from agents.runner.actions import LONGEST_TASK
from agents.tasks.actions import start_task
from agents.tasks.models import Task
from agents.tasks.planning import MOST_ENTRIES, NewTask, agent_to_ask, plan_task
from cms.core.actor import Actor
from cms.core.errors import DuplicateValue, Invalid, TooLarge, WrongStatus
from cms.core.events import NewEvent, record_events, register_event
from cms.core.shapes import Label, SettingsShape, Shape, Storable, parse
from cms.entries.events import UPLOADED
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, lock_site
from cms.wording import quoted

CREATED = register_event("automation.created", "added an automation")
UPDATED = register_event("automation.updated", "changed an automation")
DELETED = register_event("automation.deleted", "removed an automation")
HELD = register_event("automation.held", "left many entries waiting for an operator")
AUTOMATIONS_PER_SITE = 100
DEFAULT_RUNS_PER_HOUR = 100
_TASK_MEMBERS = NewTask.model_fields.keys() - {"credential"}


class NewAutomation(SettingsShape, NewTask):
    shown_only = ("next_at", "waiting", "paused_itself", "failure")

    name: Name
    trigger: Trigger
    enabled: bool = True
    runs_per_hour: int = Field(
        DEFAULT_RUNS_PER_HOUR, ge=1, le=MOST_ENTRIES, description="Entries past this wait for an operator."
    )


class AutomationChange(NewAutomation):
    """What is sent is replaced whole, and what is left out stays."""

    name: Label = ""
    credential: Label = ""
    instruction: Annotated[str, Field(max_length=LONGEST_TASK), Storable] = ""
    trigger: Trigger = Field(default_factory=Trigger.model_construct)


class AutomationRun(Shape):
    entries: list[Label] | None = Field(
        None, max_length=MOST_ENTRIES, description="Those of these that it selects, in place of all."
    )
    waiting: bool = Field(False, description="The entries that wait for an operator.")
    trial: bool = Field(False, description="One entry, whose proposal is not sent for review.")


@transaction.atomic
def create_automation(actor: Actor, site: SiteSchema, document: Any) -> Automation:
    actor.check(Action.ADMINISTER, INSTALLATION)
    new, site = parse(NewAutomation, document), lock_site(actor, site.slug)
    if Automation.objects.filter(site_id=site.id).count() >= AUTOMATIONS_PER_SITE:
        raise TooLarge(f"A site has at most {AUTOMATIONS_PER_SITE} automations.", limit=AUTOMATIONS_PER_SITE)
    automation = Automation(site_id=site.id, name=new.name, task={}, checked_until=timezone.now())
    _apply(actor, site, automation, new, set(NewAutomation.model_fields))
    _check(actor, site, automation)
    try:
        automation.save()
    except IntegrityError:
        raise DuplicateValue(f"There is already an automation {quoted(new.name)}.", field="name") from None
    record_automation_event(CREATED, actor, automation)
    return automation


@transaction.atomic
def update_automation(actor: Actor, site: SiteSchema, name: str, document: Any) -> Automation:
    site, automation = _lock(actor, site, name)
    change = parse(AutomationChange, document)
    if change.name not in ("", name):
        raise Invalid.at("name", "An automation keeps its name, since its tasks carry it.")
    before = _settings(automation)
    _apply(actor, site, automation, change, change.model_fields_set)
    if not (changed := [key for key, value in _settings(automation).items() if value != before.get(key)]):
        return automation
    # One that is broken can still be switched off.
    if automation.enabled or changed != ["enabled"]:
        _check(actor, site, automation)
    if {"enabled", "trigger"}.intersection(changed):
        # It does not catch up on what happened before.
        automation.checked_until, automation.seen_events = timezone.now(), []
    if automation.enabled:
        automation.failures, automation.failure, automation.retry_at = 0, "", None
        automation.paused_itself = False
    automation.save()
    record_automation_event(UPDATED, actor, automation, settings=sorted(changed))
    return automation


@transaction.atomic
def delete_automation(actor: Actor, site: SiteSchema, name: str) -> str:
    """Its tasks and its credential stay."""
    _, automation = _lock(actor, site, name)
    record_automation_event(DELETED, actor, automation)
    automation.delete()
    return name


@transaction.atomic
def dismiss_waiting(actor: Actor, site: SiteSchema, name: str) -> str:
    _lock(actor, site, name)[1].waiting.filter(is_held=True).delete()
    return name


@transaction.atomic
def run_automation(actor: Actor, site: SiteSchema, name: str, document: Any) -> Task:
    """The task acts for whoever asks, as any task does. Only an operator may run what is not a button."""
    actor.check(Action.PROPOSE, site.resource)
    run = parse(AutomationRun, document)
    if run.waiting or actor.can(Action.ADMINISTER, INSTALLATION):
        site, automation = _lock(actor, site, name)
    else:
        automation = find_button(actor, site, name)
    request = _task_request(actor, site, automation, run)
    if run.waiting:
        held, found = automation.waiting.filter(is_held=True), request["entries"]
        # What one task has no room for goes on waiting.
        (held.filter(entry__id__lte=found[-1]) if len(found) == MOST_ENTRIES else held).delete()
    return start_task(actor, site, request, automation=name, submit=not run.trial)


def task_to_run(actor: Actor, site: SiteSchema, name: str, document: Any) -> dict[str, Any]:
    """The `NewTask` that `run_automation` would start for an operator."""
    return _task_request(actor, site, find_automation(actor, site, name), parse(AutomationRun, document))


def _task_request(
    actor: Actor, site: SiteSchema, automation: Automation, run: AutomationRun
) -> dict[str, Any]:
    is_whole_scope = not (selects_entries(automation) or is_about_entries(automation.trigger))
    if is_whole_scope and run.entries is None and not (run.waiting or run.trial):
        return automation.task_request
    selection = Selection(actor, site, automation)
    return selection.request_for(_entries_to_run(automation, selection, run))


def _entries_to_run(automation: Automation, selection: Selection, run: AutomationRun) -> list[str]:
    if run.waiting:
        held = automation.waiting.filter(is_held=True)
        waiting = [each for each in held.values_list("entry_id", flat=True) if each]
        found = selection.entry_ids(waiting)
    elif run.entries is None and not (run.trial or selects_entries(automation)):
        raise Invalid.at("entries", "This automation names no type, so say which entries to run it on.")
    else:
        found = selection.entry_ids(run.entries, 1 if run.trial else MOST_ENTRIES + 1)
    if len(found) > MOST_ENTRIES:
        raise TooLarge(
            f"A task takes at most {MOST_ENTRIES:,} entries. Narrow the filter.", limit=MOST_ENTRIES
        )
    if not found:
        raise WrongStatus("There is nothing to do: no entry fits this automation and still needs it.")
    return found


def record_automation_event(name: str, actor: Actor, automation: Automation, **details: Any) -> None:
    details = {"automation": automation.name} | details
    record_events(NewEvent(name, actor.author, automation.site_id, details=details))


def _lock(actor: Actor, site: SiteSchema, name: str) -> tuple[SiteSchema, Automation]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    site = lock_site(actor, site.slug)
    list(Automation.objects.select_for_update(no_key=True).filter(site_id=site.id, name=name).values("id"))
    return site, find_automation(actor, site, name)


def _apply(
    actor: Actor, site: SiteSchema, automation: Automation, new: NewAutomation, sent: set[str]
) -> None:
    if "credential" in sent and not (
        automation.credential_id and automation.credential.name == new.credential
    ):
        automation.credential = agent_to_ask(actor, site, new.credential).credential
    if "trigger" in sent:
        automation.trigger = new.trigger.model_dump(exclude_none=True)
    for name in sent & {"enabled", "runs_per_hour"}:
        setattr(automation, name, getattr(new, name))
    automation.task = automation.task | new.model_dump(include=sent & _TASK_MEMBERS)
    if automation.trigger.get("event") == UPLOADED and not selects_entries(automation):
        automation.task["type"] = ASSET_TYPE


def _check(actor: Actor, site: SiteSchema, automation: Automation) -> None:
    task = automation.task
    if (
        not (selects_entries(automation) or is_about_entries(automation.trigger))
        or task["entries"] is not None
    ):
        plan_task(actor, site, automation.task_request)
        return
    if automation.trigger.get("event") == UPLOADED and task["type"] != ASSET_TYPE:
        raise Invalid.at("type", "An upload makes an asset, so this would never run.")
    Selection(actor, site, automation)


def _settings(automation: Automation) -> dict[str, Any]:
    own = {name: getattr(automation, name) for name in ("trigger", "enabled", "runs_per_hour")}
    return automation.task_request | own
