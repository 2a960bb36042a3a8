"""What a page answers when its request failed for a reason that is not the person's."""

import sys

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.defaults import server_error

from cms.core.full_disk import full_disk_problem, is_full_disk


def failure_page(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the error, whether that came from a view or from middleware."""
    error = sys.exception()
    if not (isinstance(error, Exception) and is_full_disk(error)):
        return server_error(request)
    problem = full_disk_problem()
    # With no request, so that nothing in the page needs the session or the database.
    response = render(None, "full_disk.html", {"detail": problem.detail}, status=problem.status)
    response["Retry-After"] = problem.members["retry_after"]
    return response
