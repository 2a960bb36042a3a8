"""API requests carry a token and no cookies, so they skip the middleware that pages need."""

from collections.abc import Callable

from django.core.signals import got_request_exception
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import Resolver404, resolve
from django.utils.log import log_response

from cms.api.wire import as_problem, problem_response
from cms.core.errors import NotFound, Problem
from cms.core.outages import outage_behind

_PREFIXES = ("/api/", "/mcp")
_FAULT = "This is a fault in Remit. It has been logged."
Handler = Callable[[HttpRequest], HttpResponseBase]


def api_shortcut(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(_PREFIXES):
            return get_response(request)
        try:
            request.get_host()
            match = request.resolver_match = resolve(request.path_info.removesuffix("/"))
            response = match.func(request, *match.args, **match.kwargs)
            if hasattr(response, "render"):
                response.render()
        except Resolver404:
            response = problem_response(NotFound("There is no such route. The API is under `/api/v1`."))
        except Exception as error:
            expected = as_problem(error)
            response = problem_response(expected or outage_behind(error) or Problem(_FAULT))
            if response.status_code == 500:
                got_request_exception.send(sender=None, request=request)
            if expected is None or response.status_code == 500:
                log_response(
                    "Internal Server Error: %s",
                    request.path,
                    response=response,
                    request=request,
                    exception=error,
                )
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware
