"""DRF authentication for people. `request.user` is an `Actor`."""

from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from cms.core.errors import CredentialRefused
from cms.core.tokens import bearer_token
from cms.people.tokens import get_person_by_token

HOW_TO_AUTHENTICATE = "Send a token as `Authorization: Bearer TOKEN`."


class PersonAuthentication(BaseAuthentication):
    """Comes last, so it refuses whatever token no other class took."""

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        header = request._request.META.get("HTTP_AUTHORIZATION")
        if not header:
            return None
        if token := bearer_token(header):
            return get_person_by_token(token), None
        raise CredentialRefused(HOW_TO_AUTHENTICATE)
