"""An agent's scope: the one that anybody may hold, plus `tools`."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from agents.tools.registry import REGISTRY
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.schema.site_schema import SiteSchema
from cms.scopes.parsing import clean_scope, unknown_name_errors
from cms.scopes.shapes import ScopeShape


class AgentScopeShape(ScopeShape):
    tools: list[str] | None = Field(default=None, max_length=200)


def store_agent_scope(
    actor: Actor,
    scope: AgentScopeShape,
    sites: Sequence[SiteSchema],
    previous: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    field_errors = unknown_name_errors("tools", "tool", scope.tools or (), REGISTRY)
    try:
        stored = clean_scope(actor, scope, sites, previous)
    except Invalid as invalid:
        field_errors += invalid.field_errors
    if field_errors:
        raise Invalid([fault.under("scope") for fault in field_errors])
    return stored if scope.tools is None else stored | {"tools": list(dict.fromkeys(scope.tools))}
