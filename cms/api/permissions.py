"""The DRF permission class that every actor meets. An agent also meets those in `agents/permissions/`."""

from typing import Any

from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from cms.api.authentication import HOW_TO_AUTHENTICATE
from cms.api.routes import get_route
from cms.core.actor import Actor
from cms.core.errors import CredentialRefused
from cms.permissions.resources import Resource
from cms.schema.site_schema import SiteSchema, get_site


class RolePermission(BasePermission):
    """Needs a token unless the route is public, and asks the policy about the `action` that the route declares."""

    def has_permission(self, request: Request, view: Any) -> bool:
        route, actor = get_route(view, request._request.method), get_request_actor(request)
        if actor is None:
            if route and route.public:
                return True
            raise CredentialRefused(HOW_TO_AUTHENTICATE)
        if route and route.action:
            actor.check(route.action, Resource(view.kwargs.get("site")))
        return True


def get_request_actor(request: Request) -> Actor | None:
    """A user that a team's own authentication class found holds no scope, so it counts as nobody."""
    user: object = request.user
    return user if isinstance(user, Actor) else None


def get_site_from_url(view: Any) -> SiteSchema:
    """Authorized and loaded once a request, for the permission classes, the filter backend and the handler."""
    site: SiteSchema | None = vars(view).get("_site")
    if site is None:
        # An authentication class may have read the site's stamp with its token.
        site = view._site = get_site(view.request.user, view.kwargs["site"], vars(view).get("site_stamp"))
    return site
