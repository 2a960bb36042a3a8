"""Which entries an automation works on."""

from collections.abc import Collection
from typing import Any

from agents.automations.models import Automation
from agents.permissions.agent import Agent
from agents.tasks.planning import (
    MOST_ENTRIES,
    agent_to_ask,
    check_fields,
    matching_plan,
    parse_task,
    readable_type,
)
from cms.core.actor import Actor
from cms.core.db.sql import in_clause
from cms.core.errors import Invalid
from cms.entries.reading.value_sql import Sql
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


class Selection:
    """As the credential and the types are now. Making one refuses what could never run."""

    def __init__(self, actor: Actor, site: SiteSchema, automation: Automation) -> None:
        self.site, self.request = site, automation.task_request
        self.new = parse_task(self.request)
        self.agent: Agent = agent_to_ask(actor, site, self.new.credential)
        for index, name in enumerate(self.new.may_read):
            readable_type(self.agent, site, name, f"may_read.{index}")
        self.types = self._fitting_types()
        matching_plan(self.agent, site, self.types[0], self.new)

    def _fitting_types(self) -> list[Definition]:
        """The type that it names, or else each that the agent can change as asked."""
        agent, site, new = self.agent, self.site, self.new
        named = [readable_type(agent, site, new.type, "type")] if new.type else agent.readable_types(site)
        changeable = [each for each in named if agent.can(Action.UPDATE, each.resource)]
        if not changeable:
            what = f"{quoted(new.type)} entries" if new.type else "any entry here"
            raise Invalid.at("fields" if new.fields else "credential", f"The agent may not change {what}.")
        fitting, refusals = [], []
        for content_type in changeable:
            try:
                if new.fields:
                    check_fields(agent, site, content_type, new.fields)
                fitting.append(content_type)
            except Invalid as invalid:
                refusals.append(invalid)
        if not fitting:
            raise refusals[0]
        return fitting

    def entry_ids(self, among: Collection[str] | None = None, limit: int = MOST_ENTRIES) -> list[str]:
        if self.new.entries is not None:
            among = self.new.entries if among is None else set(among).intersection(self.new.entries)
        found: list[str] = []
        for content_type in self.types:
            plan = matching_plan(self.agent, self.site, content_type, self.new)
            if among is not None:
                condition, ids = in_clause("e.id", list(among))
                plan.tests.append(Sql(condition, [ids]))
            found += [row.entry for row in plan.take(None, limit)]
        return sorted(found)[:limit]

    def request_for(self, entry_ids: list[str]) -> dict[str, Any]:
        return self.request | {"entries": entry_ids, "type": None, "filter": None}


def selects_entries(automation: Automation) -> bool:
    return automation.task.get("type") is not None or automation.task.get("entries") is not None
