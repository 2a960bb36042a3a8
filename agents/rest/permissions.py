"""Where a REST request meets its caller's scope. They have no side effects, since DRF may run them twice.

Which fields and locales a write may change is decided later, by `write_entries`, on the entry as it is under the lock.
"""

from typing import Any

from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from agents.actor.agent import Agent
from cms.api.access import actor_of, site_in_address
from cms.api.routes import operation_of, route_of
from cms.permissions.resources import Resource


class ToolPermission(BasePermission):
    """A view is closed to agents unless it declares its tool, and runs as a call that is counted and recorded."""

    def has_permission(self, request: Request, view: Any) -> bool:
        agent = actor_of(request)
        if isinstance(agent, Agent):
            route = route_of(view, request._request.method)
            agent.check_tool(route.tool if route and agent.call_id else None)
        return True


class ScopePermission(BasePermission):
    """For people and agents alike: the site and type in the address, the operation, and a single object."""

    def has_permission(self, request: Request, view: Any) -> bool:
        actor, route = actor_of(request), route_of(view, request._request.method)
        if actor is None or (route and route.public):
            return True
        if "site" in view.kwargs:
            site_in_address(view)
        if "type" in view.kwargs:
            resource = Resource(view.kwargs.get("site"), view.kwargs["type"])
            actor.check(operation_of(view, request._request.method), resource)
        return True

    def has_object_permission(self, request: Request, view: Any, obj: Any) -> bool:
        if actor := actor_of(request):
            actor.check_write(obj.content_type, operation_of(view, request._request.method))
        return True
