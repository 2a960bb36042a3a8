"""These have no side effects, since DRF may run them twice. The field diff is checked in the action, under the lock."""

from typing import Any

from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from agents.actor.agent import Agent
from cms.api.routes import route_of
from cms.core.actor import Operation
from cms.permissions.resources import Resource


class ToolPermission(BasePermission):
    """A view is closed to agents unless it declares its tool, and runs as a call that is counted and recorded."""

    def has_permission(self, request: Request, view: Any) -> bool:
        agent: object = request.user
        if isinstance(agent, Agent):
            route = route_of(view, request.method)
            agent.check_tool(route.tool if route and agent.call_id else None)
        return True


class ScopePermission(BasePermission):
    """The site, type and operation in the address, and the type of a single object."""

    def has_permission(self, request: Request, view: Any) -> bool:
        agent: object = request.user
        if isinstance(agent, Agent):
            if "site" in view.kwargs:
                agent.check_site(view.kwargs["site"])
            if "type" in view.kwargs:
                agent.check(_operation(request, view), Resource(view.kwargs.get("site"), view.kwargs["type"]))
        return True

    def has_object_permission(self, request: Request, view: Any, obj: Any) -> bool:
        agent: object = request.user
        if isinstance(agent, Agent):
            agent.check_write(obj.content_type, _operation(request, view))
        return True


def _operation(request: Request, view: Any) -> Operation:
    route = route_of(view, request.method)
    return route.operation if route else Operation.READ
