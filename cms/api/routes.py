"""What a route declares. Permissions, parameter checks and OpenAPI all work from this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

from cms.core.actor import Operation
from cms.core.shapes import Shape

Handler = TypeVar("Handler", bound=Callable[..., Any])
CLOSED_ROUTE = "closed_route"
# What a call may be recorded as: that, or a tool or review move that a route declares.
CALL_NAMES = {CLOSED_ROUTE}


@dataclass(frozen=True)
class Route:
    summary: str
    # The tool that a call counts as. Without one, the route is closed to agents.
    tool: str | None = None
    # Checked against the type or entry in the address.
    operation: Operation = Operation.READ
    # The review move that this is: people only.
    review: str | None = None
    operator: bool = False
    # Needs no token. One that is sent must still be good.
    public: bool = False
    query: type[BaseModel] = Shape
    body: type[BaseModel] | None = None
    answer: type[BaseModel] | None = None
    # The answer is a page of those.
    page: bool = False
    status: int = 200
    # For OpenAPI, where the body or the answer is not JSON.
    takes: str = "application/json"
    gives: str = "application/json"


def route(summary: str, **declared: Any) -> Callable[[Handler], Handler]:
    """Marks a view's `get`, `post`, `put`, `patch` or `delete`. See `Route` for what can be declared."""

    CALL_NAMES.update(declared[key] for key in ("tool", "review") if declared.get(key))

    def mark(handler: Handler) -> Handler:
        handler.route = Route(summary, **declared)  # type: ignore[attr-defined]
        return handler

    return mark


def call_name(view: object, method: str | None) -> str:
    """What an agent's request to this view is counted and recorded as."""
    declared = route_of(view, method)
    return (declared and (declared.tool or declared.review)) or CLOSED_ROUTE


def route_of(view: object, method: str | None) -> Route | None:
    name = (method or "").lower()
    if name not in ("get", "head", "post", "put", "patch", "delete"):
        return None
    found = getattr(getattr(view, "get" if name == "head" else name, None), "route", None)
    return found if isinstance(found, Route) else None
