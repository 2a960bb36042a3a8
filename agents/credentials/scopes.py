"""An agent's scope: the one that anybody may hold, plus `tools`."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from agents.tools.registry import REGISTRY
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.schema.site_schema import SiteSchema
from cms.scopes.parsing import store_scope, unknown_names
from cms.scopes.shapes import ScopeShape


class AgentScopeShape(ScopeShape):
    tools: list[str] | None = Field(default=None, max_length=200)


def store_agent_scope(
    actor: Actor,
    scope: AgentScopeShape,
    sites: Sequence[SiteSchema],
    previous: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    faults = unknown_names("tools", "tool", scope.tools or (), REGISTRY)
    try:
        stored = store_scope(actor, scope, sites, previous)
    except Invalid as invalid:
        faults += invalid.faults
    if faults:
        raise Invalid([fault.under("scope") for fault in faults])
    return stored if scope.tools is None else stored | {"tools": list(dict.fromkeys(scope.tools))}
