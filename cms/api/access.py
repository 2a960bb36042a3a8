"""DRF authentication and permissions for people. `request.user` is an `Actor`."""

from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from cms.api.routes import route_of
from cms.core.actor import Actor
from cms.core.errors import CredentialRefused
from cms.core.tokens import bearer_token
from cms.people.tokens import person_holding
from cms.permissions.resources import Resource
from cms.schema.site_schema import SiteSchema, open_site

_HOW = "Send a token as `Authorization: Bearer TOKEN`."


class PersonAuthentication(BaseAuthentication):
    """Comes last, so it refuses whatever token no other class took."""

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        header = request._request.META.get("HTTP_AUTHORIZATION")
        if not header:
            return None
        if token := bearer_token(header):
            return person_holding(token), None
        raise CredentialRefused(_HOW)


class RolePermission(BasePermission):
    """Needs a token unless the route is public, and asks the policy about the `action` that the route declares."""

    def has_permission(self, request: Request, view: Any) -> bool:
        route, actor = route_of(view, request._request.method), actor_of(request)
        if actor is None:
            if route and route.public:
                return True
            raise CredentialRefused(_HOW)
        if route and route.action:
            actor.check(route.action, Resource(view.kwargs.get("site")))
        return True


def actor_of(request: Request) -> Actor | None:
    """A user that a team's own authentication class found holds no scope, so it counts as nobody."""
    user: object = request.user
    return user if isinstance(user, Actor) else None


def site_in_address(view: Any) -> SiteSchema:
    """Authorized and loaded once a request, for the permission classes, the filter backend and the handler."""
    site: SiteSchema | None = vars(view).get("_site")
    if site is None:
        site = view._site = open_site(view.request.user, view.kwargs["site"])
    return site
