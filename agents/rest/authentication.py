from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from agents.actor.admission import agent_holding
from agents.credentials.actions import TOKEN_PREFIX
from cms.core.tokens import bearer_token


class AgentAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        token = bearer_token(request.META.get("HTTP_AUTHORIZATION"))
        return (agent_holding(token), None) if token and token.startswith(TOKEN_PREFIX) else None
