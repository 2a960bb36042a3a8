"""Bounds a request's waits for locks, answers a page's request that gave up, and lets a heavy one go."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.http.response import HttpResponseBase

from cms.admin.busy_page import busy_response
from cms.api.json_http import problem_response
from cms.api.middleware import is_api_request
from cms.core.db.lock_waits import Patience, waiting
from cms.core.heavy_requests import MAY_MOVE, MOVED_TO, NOWHERE_TO_MOVE, RequestMoves, movable_request
from cms.core.outages import as_outage, is_lock_timeout


class LockWaitMiddleware:
    def __init__(self, get_response: Callable[[Any], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponseBase:
        movable_request.set(request if request.META.get(MAY_MOVE) else None)
        try:
            with waiting(Patience.REQUEST) as request.wait_budget:
                return self.get_response(request)
        except RequestMoves as move:
            if problem := request.META.get(NOWHERE_TO_MOVE):
                if is_api_request(request):
                    return problem_response(problem)
                return busy_response(request, problem, may_repeat=True)
            request.META[MOVED_TO] = move.lane
            return HttpResponse(status=202)
        finally:
            movable_request.set(None)

    def process_exception(self, request: Any, error: Exception) -> HttpResponse | None:
        if is_lock_timeout(error) and not is_api_request(request) and (problem := as_outage(error)):
            return busy_response(request, problem, may_repeat=not request.wait_budget.has_committed)
        return None
