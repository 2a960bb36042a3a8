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
        task, types = automation.task, _type_ids(site, automation)
        own = names if old.id in types else {}
        renamed = task | {"fields": [with_field_renamed(each, own) for each in task["fields"]]}
        if task["filter"]:
            references = _references_to(site, types, old)
            renamed["filter"] = {
                _renamed_filter(key, own, dict.fromkeys(references, names)): each
                for key, each in task["filter"].items()
            }
        if renamed == task:
            continue
        if len(types) > 1:
            raise EntryInUse(
                f"The automation {quoted(automation.name)} fills a renamed field in several types. "
                "Limit it to one type first."
            )
        automation.task = renamed
        automation.save(update_fields=["task"])


def _renamed_filter(key: str, names: Mapping[str, str], through: Mapping[str, Mapping[str, str]]) -> str:
    """`key` is such as `price`, `data.title.fr__isnull` or `product.vendor`. `through` is by reference."""
    path, mark, lookup = key.partition("__")
    prefix = "data." if path.startswith("data.") else ""
    field, *rest = path.removeprefix(prefix).split(".")
    steps = [names.get(field, field), *(through.get(field, {}).get(each, each) for each in rest)]
    return f"{prefix}{'.'.join(steps)}{mark}{lookup}"


def _references_to(site: SiteSchema, type_ids: set[int], target: Definition) -> set[str]:
    """The names of those types' fields that refer to it alone. A name that several types share stays."""
    return {
        field.name
        for each in type_ids
        for field in site.types_by_id[each].fields
        if field.kind.is_link and list(field.kind.targets(field.options)) == [target.name]
    }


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
