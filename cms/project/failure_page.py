"""What a page answers when its request failed for a reason that is not the person's."""

import sys

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.defaults import server_error

from cms.api.middleware import is_api_request, problem_behind
from cms.api.wire import problem_response
from cms.core.outages import outage_behind


def failure_page(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the error, whether that came from a view or from middleware."""
    if is_api_request(request):
        return problem_response(problem_behind(sys.exception()))
    if (problem := outage_behind(sys.exception())) is None:
        return server_error(request)
    # With no request, so that nothing in the page needs the session or the database.
    response = render(None, "outage.html", {"detail": problem.detail}, status=problem.status)
    response["Retry-After"] = problem.members["retry_after"]
    return response
