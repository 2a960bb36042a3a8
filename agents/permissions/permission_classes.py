"""Where a REST request meets its caller's scope. They have no side effects, since DRF may run them twice.

Which fields and locales a write may change is decided later, by `write_entries`, on the entry as it is under the lock.
"""

from typing import Any

from django.db.models import Model
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from agents.permissions.agent import Agent
from agents.permissions.filters import ReadableFilter, foreign_key
from cms.api.permissions import get_request_actor, get_site_from_url
from cms.api.routes import get_route, operation_of
from cms.core.actor import Actor, Operation
from cms.core.models import Site
from cms.entries.diff import Change
from cms.entries.models import Entry
from cms.entries.reading.snapshots import Snapshot, find_entry
from cms.permissions.resources import Resource
from cms.schema.site_schema import get_site


class ToolPermission(BasePermission):
    """A view is closed to agents unless it declares its tool, keeps the filter backend, and runs as a recorded call."""

    def has_permission(self, request: Request, view: Any) -> bool:
        agent = get_request_actor(request)
        if isinstance(agent, Agent):
            route = get_route(view, request._request.method)
            agent.check_tool(route.tool if route and agent.call_id and _is_filtered(view) else None)
        return True


class ScopePermission(BasePermission):
    """For people and agents alike: the site and type in the address, the operation, and a single object."""

    def has_permission(self, request: Request, view: Any) -> bool:
        actor, route = get_request_actor(request), get_route(view, request._request.method)
        if actor is None or (route and route.public):
            return True
        if "site" in view.kwargs:
            get_site_from_url(view)
        if "type" in view.kwargs:
            resource = Resource(view.kwargs.get("site"), view.kwargs["type"])
            actor.check(operation_of(view, request._request.method), resource)
        return True

    def has_object_permission(self, request: Request, view: Any, obj: Any) -> bool:
        actor, operation = get_request_actor(request), operation_of(view, request._request.method)
        if actor is None:
            return True
        if isinstance(obj, Snapshot):
            # The loader has hidden what is unreadable, and the action judges the entry itself, under its lock.
            actor.check_write(obj.content_type, operation, about=obj.id)
        elif isinstance(obj, Model) and (entry_id := _entry_id(obj)):
            _check_entry(actor, entry_id, operation)
        return True


def _is_filtered(view: Any) -> bool:
    """Setting `filter_backends` on a generic view replaces the default ones, which is easy to overlook."""
    backends = getattr(view, "filter_backends", None)
    return backends is None or any(issubclass(each, ReadableFilter) for each in backends)


def _entry_id(row: Model) -> str | None:
    column = "id" if isinstance(row, Entry) else foreign_key(type(row), Entry)
    return getattr(row, column) if column else None


def _check_entry(actor: Actor, entry_id: str, operation: Operation) -> None:
    """For a row that a team's own view loaded. No action stands behind that view, so the entry is judged here."""
    site = get_site(actor, Site.objects.get(entry=entry_id).slug)
    entry = find_entry(actor, site, entry_id, operation)
    if operation != Operation.READ:
        actor.check_write(entry.content_type, operation, Change(entry.id, entry.data, entry.data))
