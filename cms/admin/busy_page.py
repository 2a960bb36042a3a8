"""What the admin answers when a request gave up waiting for long work."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from cms.admin.decorators import CONTENT_SECURITY_POLICY
from cms.core.errors import Problem


def busy_response(request: HttpRequest, problem: Problem, *, may_repeat: bool) -> HttpResponse:
    """The page holds all that the form sent, and sends it again by itself."""
    seconds = problem.members["retry_after"]
    response: HttpResponse
    if request.headers.get("Accept") == "application/json":
        response = JsonResponse(problem.document() | {"may_repeat": may_repeat}, status=problem.status)
    else:
        context = {"detail": problem.detail, "seconds": seconds, "action": request.get_full_path()}
        context["sent"] = [(name, value) for name, values in request.POST.lists() for value in values]
        template = "shell/busy.html" if may_repeat and _can_be_held(request) else "500.html"
        # With no request, so that nothing in the page needs the session or the database.
        response = render(None, template, context, status=problem.status)
    response["Retry-After"] = seconds
    response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    add_never_cache_headers(response)
    return response


def _can_be_held(request: HttpRequest) -> bool:
    """A page cannot hold a file, and must not hold a password."""
    is_secret = hasattr(request, "sensitive_post_parameters") or any(
        "password" in key for key in request.POST
    )
    return "csrfmiddlewaretoken" in request.POST and not request.FILES and not is_secret
