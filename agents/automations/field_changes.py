"""Automations follow renamed fields."""

from collections.abc import Mapping

from agents.automations.models import Automation
from agents.permissions.agent import Agent
from agents.tasks.renaming import with_field_renamed
from cms.core.errors import EntryInUse
from cms.entries.models import Entry
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


def automations_follow_fields(site: SiteSchema, old: Definition, names: Mapping[str, str]) -> None:
    for automation in Automation.objects.filter(site_id=site.id).order_by("name"):
        task = automation.task
        renamed = task | {"fields": [with_field_renamed(each, names) for each in task["fields"]]}
        if task["filter"]:
            renamed["filter"] = {_renamed_filter(key, names): each for key, each in task["filter"].items()}
        if renamed == task or old.id not in (types := _type_ids(site, automation)):
            continue
        if len(types) > 1:
            raise EntryInUse(
                f"The automation {quoted(automation.name)} fills a renamed field in several types. "
                "Limit it to one type first."
            )
        automation.task = renamed
        automation.save(update_fields=["task"])


def _renamed_filter(key: str, names: Mapping[str, str]) -> str:
    """`key` is such as `price` or `data.title.fr__isnull`."""
    path, mark, lookup = key.partition("__")
    prefix = "data." if path.startswith("data.") else ""
    return f"{prefix}{with_field_renamed(path.removeprefix(prefix), names)}{mark}{lookup}"


def _type_ids(site: SiteSchema, automation: Automation) -> set[int]:
    """Of the types that it works on."""
    task, agent = automation.task, Agent(automation.credential)
    if task["type"] is not None:
        return {each.id for each in site.types.values() if each.name == task["type"]}
    if task["entries"] is not None:
        return set(Entry.objects.filter(id__in_list=task["entries"]).values_list("content_type", flat=True))
    filled = {each.partition(".")[0] for each in task["fields"]}
    return {
        each.id
        for each in site.types.values()
        if filled <= each.by_name.keys() and agent.can(Action.UPDATE, each.resource)
    }
