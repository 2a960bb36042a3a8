"""DRF authentication and permissions for people. `request.user` is an `Actor`."""

from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from cms.api.routes import route_of
from cms.core.errors import CredentialRefused
from cms.core.tokens import bearer_token
from cms.people.tokens import person_holding
from cms.permissions.resources import INSTALLATION, Action, Resource

_HOW = "Send a token as `Authorization: Bearer TOKEN`."


class PersonAuthentication(BaseAuthentication):
    """Comes last, so it refuses whatever token no other class took."""

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        header = request.META.get("HTTP_AUTHORIZATION")
        if not header:
            return None
        if token := bearer_token(header):
            return person_holding(token), None
        raise CredentialRefused(_HOW)


class RolePermission(BasePermission):
    """A token unless the route is public, a person for a review move, and an operator where it says so."""

    def has_permission(self, request: Request, view: Any) -> bool:
        route, actor = route_of(view, request.method), getattr(request, "user", None)
        if actor is None:
            if route and route.public:
                return True
            raise CredentialRefused(_HOW)
        if route and route.review:
            actor.check(Action(route.review), Resource(view.kwargs.get("site")))
        if route and route.operator:
            actor.check(Action.ADMINISTER, INSTALLATION)
        return True
