"""Records how an agent's request ended. As middleware, it sees the answer of every view, a team's own too."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.http.response import HttpResponseBase

from cms.api.middleware import error_response
from cms.core.errors import Invalid, NotFound, Problem
from cms.core.heavy_requests import RequestMoves

Handler = Callable[[Any], HttpResponseBase]


def record_calls(get_response: Handler) -> Handler:
    def middleware(request: Any) -> HttpResponseBase:
        # `AgentAuthentication` starts the call on this stack. Without it, no agent is let in.
        request.agent_calls = calls = ExitStack()
        try:
            response = get_response(request)
        except RequestMoves as move:
            calls.__exit__(type(move), move, None)
            raise
        try:
            if response.status_code < 400:
                calls.close()
            else:
                problem = getattr(response, "problem", None) or _problem_for(response.status_code)
                calls.__exit__(type(problem), problem, None)
        except Exception as error:
            # A read that cannot be recorded is not answered.
            return error_response(request, error)
        return response

    return middleware


def _problem_for(status: int) -> Problem:
    """For a view that made its own error response."""
    if status >= 500:
        return Problem("")
    return NotFound("") if status == 404 else Invalid([])
