"""Checking a request for a task, and finding its entries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from agents.permissions.agent import Agent
from agents.permissions.token_lookup import get_active_agent
from agents.runner.actions import DEFAULT_STEPS, LONGEST_TASK, MOST_STEPS
from agents.tasks.confinement import on_behalf_of
from agents.tasks.missing_fields import needs_filling
from agents.tasks.queries import credentials_open_to
from cms.core import limits
from cms.core.actor import Actor, Operation
from cms.core.errors import Denied, FieldError, Forbidden, Invalid, NotFound, TooLarge
from cms.core.restoration import is_held
from cms.core.shapes import Label, Shape, Storable, parse
from cms.entries.models import DraftOrLive, Entry
from cms.entries.readable import ReadableType, check_reads_drafts
from cms.entries.reading.filtersets import EntryFilterSet, filter_parameters
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.value_sql import compose_sql, join_sql
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.asset_type import MEASURED_FIELDS
from cms.schema.definition import Definition
from cms.schema.field import Field as TypeField
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, get_content_type
from cms.wording import did_you_mean, listed, quoted

# All that a task proposes goes into one change set.
MOST_ENTRIES = limits.OPERATIONS_PER_CHANGE_SET
MOST_TASK_NAMES = 100


class NewTask(Shape):
    credential: Label = Field(description="The name of the credential to act as.")
    instruction: Annotated[str, Field(max_length=LONGEST_TASK), Storable]
    entries: list[Label] | None = Field(
        None, max_length=MOST_ENTRIES, description="One run for each, which can change only that entry."
    )
    type: Label | None = Field(None, description="In place of `entries`: those of this type.")
    filter: dict[str, Any] | None = Field(None, description="With `type`: a list's filters, without `data.`.")
    fields: list[Label] = Field(
        default_factory=list,
        max_length=MOST_TASK_NAMES,
        description="Such as `title.fr`. A run is then one request without tools, which fills these.",
    )
    only_missing: bool = Field(
        False, description="Fill only those of `fields` that are empty or out of date."
    )
    may_read: list[Label] = Field(
        default_factory=list, max_length=MOST_TASK_NAMES, description="Types that each run may read too."
    )
    max_steps: int = Field(DEFAULT_STEPS, ge=1, le=MOST_STEPS, description="The model's turns in each run.")


class FieldToFill(NamedTuple):
    # As the task spells it.
    name: str
    field: TypeField
    # "" for a field that is not localized.
    locale: str


@dataclass(frozen=True)
class TaskPlan:
    new: NewTask
    # The credential, narrowed to what the starter holds.
    agent: Agent
    # None for a task without entries.
    entry_ids: list[str] | None


def parse_task(document: Any) -> NewTask:
    new = parse(NewTask, document)
    if not new.instruction.strip():
        raise Invalid.at("instruction", "Say what to do.")
    if new.entries is not None and new.type is not None:
        raise Invalid.at("entries", "Send `entries`, or `type` and `filter`, but not both.")
    if new.filter is not None and new.type is None:
        raise Invalid.at("type", "This is required with `filter`.")
    if new.only_missing and not new.fields:
        raise Invalid.at("only_missing", "This needs fields to fill.")
    return new


def plan_task(actor: Actor, site: SiteSchema, document: Any) -> TaskPlan:
    """Refuses whatever would stop the task from starting, and writes nothing."""
    actor.check(Action.PROPOSE, site.resource)
    new = parse_task(document)
    agent = agent_to_ask(actor, site, new.credential)
    if not new.fields and "update_entry" in agent.listed_tools and "propose_changes" not in agent.tools:
        raise Invalid.at("credential", "A task changes entries only by proposing. Give it `propose_changes`.")
    if new.entries is None and new.type is None:
        if new.fields or new.may_read:
            raise Invalid.at("fields" if new.fields else "may_read", "This needs `entries` or `type`.")
        return TaskPlan(new, agent, None)
    for index, name in enumerate(new.may_read):
        readable_type(agent, site, name, f"may_read.{index}")
    entry_ids, types = (
        _named(agent, site, new.entries or []) if new.type is None else _matching(agent, site, new)
    )
    for content_type in types if new.fields else ():
        check_fields(agent, site, content_type, new.fields)
    return TaskPlan(new, agent, entry_ids)


def agent_to_ask(actor: Actor, site: SiteSchema, name: str) -> Agent:
    """The credential, if the actor may ask it, narrowed to what the actor holds."""
    offered = credentials_open_to(actor, site, active_only=False)
    credential = next((each for each in offered if name in (each.name, each.id)), None)
    if credential is None:
        names = listed([each.name for each in offered if each.status == "active"])
        if actor.can(Action.ADMINISTER, INSTALLATION):
            raise Invalid.at("credential", f"This site has no credential {quoted(name)}. It has: {names}.")
        raise Forbidden(f"No credential {quoted(name)} is open to your role. You may ask: {names}.")
    if credential.status != "active":
        raise Invalid.at("credential", f"{quoted(credential.name)} is {credential.status}.")
    return on_behalf_of(get_active_agent(credential, held=is_held()), actor, site.slug)


def writable_fields(actor: Actor, site: SiteSchema, content_type: Definition) -> list[FieldToFill]:
    return [
        FieldToFill(f"{field.name}.{locale}" if locale else field.name, field, locale)
        for field in content_type.seen_by(actor).fields
        if not (content_type.name == ASSET_TYPE and field.name in MEASURED_FIELDS)
        for locale in site.locales_of(field)
        if actor.may_change_field(content_type.resource, field.id, locale)
    ]


def check_fields(
    actor: Actor, site: SiteSchema, content_type: Definition, names: Sequence[str]
) -> list[FieldToFill]:
    """Refuses a field that the type lacks, or that the actor may not write. A bare name means the default locale."""
    if not actor.can(Action.UPDATE, content_type.resource):
        raise Invalid.at("fields", f"The agent may not change {quoted(content_type.name)} entries here.")
    if isinstance(actor, Agent) and "propose_changes" not in actor.tools:
        raise Invalid.at("fields", "The credential may not propose changes. Give it `propose_changes`.")
    seen = content_type.seen_by(actor)
    writable = {
        (each.field.id, each.locale): each.name for each in writable_fields(actor, site, content_type)
    }
    found: dict[tuple[str, str], FieldToFill] = {}
    errors = []
    for index, name in enumerate(names):
        head, _, locale = name.partition(".")
        if (field := seen.by_name.get(head)) is None:
            cause = f"{quoted(seen.name)} has no field {quoted(head)}. {did_you_mean(head, seen.by_name)}"
        elif locale and not field.localized:
            cause = f"{quoted(head)} is not localized. Leave out the locale."
        elif locale and locale not in site.locales:
            cause = f"The site has no locale {quoted(locale)}. It has: {listed(site.locales)}."
        elif (path := (field.id, (locale or site.default_locale) if field.localized else "")) in found:
            cause = f"{quoted(name)} is named twice."
        elif path not in writable:
            cause = (
                f"The agent may not change {quoted(name)} here. It may change: {listed(writable.values())}."
            )
        else:
            found[path] = FieldToFill(name, field, path[1])
            continue
        errors.append(FieldError(f"fields.{index}", cause.strip()))
    if errors:
        raise Invalid(errors)
    return list(found.values())


def readable_type(agent: Agent, site: SiteSchema, name: str, path: str) -> Definition:
    try:
        return get_content_type(agent, site, name, Operation.READ)
    except (Denied, NotFound):
        known = listed([each.name for each in agent.readable_types(site)])
        raise Invalid.at(path, f"The agent reads no type {quoted(name)} here. It reads: {known}.") from None


def _named(agent: Agent, site: SiteSchema, ids: list[str]) -> tuple[list[str], list[Definition]]:
    if not ids:
        # An empty list must never come to mean the whole scope.
        raise Invalid.at("entries", "Name at least one entry.")
    readable = Entry.objects.readable_by(agent, site).filter(id__in_list=ids, deleted=False)
    types = dict(readable.values_list("id", "content_type_id"))
    if missing := [(index, each) for index, each in enumerate(ids) if each not in types]:
        message = "There is no entry {} that the agent may read here."
        raise Invalid(
            [FieldError(f"entries.{index}", message.format(quoted(each))) for index, each in missing[:20]]
        )
    return list(dict.fromkeys(ids)), [site.types_by_id[each] for each in sorted(set(types.values()))]


def matching_plan(agent: Agent, site: SiteSchema, content_type: Definition, new: NewTask) -> EntryQueryPlan:
    """The type's entries that pass `filter`, and with `only_missing` have something to fill."""
    check_reads_drafts(agent, content_type)
    readable = ReadableType.of(agent, site, content_type)
    parameters = filter_parameters(new.filter or {}, readable.seen)
    try:
        plan = EntryFilterSet(parameters, actor=agent, readable=readable, view=DraftOrLive.DRAFT).query_plan()
    except Invalid as invalid:
        errors = (FieldError(each.path.removeprefix("data."), each.message) for each in invalid.field_errors)
        raise Invalid([each.under("filter") for each in errors]) from None
    if new.only_missing and new.fields:
        fields = check_fields(agent, site, content_type, new.fields)
        tests = [needs_filling(plan, site, each.field, each.locale) for each in fields]
        plan.tests.append(compose_sql("({})", join_sql("OR", tests)))
    return plan


def _matching(agent: Agent, site: SiteSchema, new: NewTask) -> tuple[list[str], list[Definition]]:
    content_type = readable_type(agent, site, new.type or "", "type")
    plan = matching_plan(agent, site, content_type, new)
    ids = [row.entry for row in plan.take(None, MOST_ENTRIES + 1)]
    if len(ids) > MOST_ENTRIES:
        count = plan.count(None)
        raise TooLarge(
            f"The filter matches {count:,} entries, and a task takes at most {MOST_ENTRIES:,}. Narrow the filter.",
            limit=MOST_ENTRIES,
            count=count,
        )
    return ids, [content_type]
