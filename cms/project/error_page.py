"""What a page answers when its request failed for a reason that is not the person's."""

import sys

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.defaults import server_error

from cms.api.json_http import problem_response
from cms.api.middleware import is_api_request, problem_from_exception
from cms.core.errors import KindNotInstalled
from cms.core.outages import as_outage


def server_error_page(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the error, whether that came from a view or from middleware."""
    if is_api_request(request):
        return problem_response(problem_from_exception(sys.exception()))
    if isinstance(missing := sys.exception(), KindNotInstalled):
        # The admin's own error page lists the types, and so meets it again.
        return render(None, "500.html", {"detail": missing.detail}, status=missing.status)
    if (problem := as_outage(sys.exception())) is None:
        return server_error(request)
    # With no request, so that nothing in the page needs the session or the database.
    response = render(None, "500.html", {"detail": problem.detail}, status=problem.status)
    response["Retry-After"] = problem.members["retry_after"]
    return response
