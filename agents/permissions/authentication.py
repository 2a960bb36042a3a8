from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from agents.credentials.actions import AGENT_TOKEN_PREFIXES
from agents.permissions.token_lookup import get_agent_and_site_stamp
from cms.api.routes import call_name
from cms.core.current_request import request_author
from cms.core.on_behalf_of import claim_in_header
from cms.core.tokens import bearer_token


class AgentAuthentication(BaseAuthentication):
    """Finds the agent and starts its call, which counts against its cap. `record_calls` ends the call."""

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        http: Any = request._request
        token = bearer_token(http.META.get("HTTP_AUTHORIZATION"))
        if not (token and token.startswith(AGENT_TOKEN_PREFIXES)):
            return None
        view: Any = (request.parser_context or {}).get("view")
        agent, view.site_stamp = get_agent_and_site_stamp(token, str(view.kwargs.get("site", "")))
        request_author.set(agent.author)
        agent.on_behalf_of = claim_in_header(http)
        http.agent_calls.enter_context(agent.call(call_name(view, http.method)))
        return agent, None
