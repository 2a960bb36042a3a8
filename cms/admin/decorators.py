"""The decorators that declare an admin page. They check the role, pass the actor, and show a `Problem` as an error."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect

from cms.admin.conventions import Convention, using_convention
from cms.admin.entry_titles import titles_across
from cms.admin.hidden_characters import mark_hidden_characters
from cms.admin.message_wording import name_entries
from cms.admin.navigation import PageFrame
from cms.admin.repeated_forms import answer_once
from cms.core.actor import Actor, Role
from cms.core.current_request import request_author
from cms.core.errors import Denied, Invalid, MethodNotAllowed, NotFound, Problem
from cms.people.queries import get_person_for_user
from cms.permissions.resources import INSTALLATION, Action, Resource
from cms.signin.second_factor import must_set_up_second_factor, skipped_second_factor

View = Callable[..., HttpResponseBase]

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)

declared_pages: list[URLPattern] = []


def page(route: str, name: str, *, role: Role = Role.VIEWER) -> Callable[[View], View]:
    """Serves `view(request, actor, **parts)` at /admin/`route`, as the URL `admin:name`.

    `Role.OPERATOR` keeps it for operators, `Role.AUDITOR` for auditors too, and `Role.MANAGER` for whoever holds
    `manage` in the route's `site`.
    """
    return _declare(route, name, role, ("GET", "HEAD", "POST"))


def action(route: str, name: str, *, role: Role = Role.VIEWER) -> Callable[[View], View]:
    """As `page`, for a button: it answers only POST."""
    return _declare(route, name, role, ("POST",))


def _declare(route: str, name: str, role: Role, methods: tuple[str, ...]) -> Callable[[View], View]:
    def declare(view: View) -> View:
        declared_pages.append(path(route, admin_view(view, role=role, methods=methods), name=name))
        return view

    return declare


def actor_for_user(user: Any) -> Actor | None:
    if not user.is_authenticated:
        return None
    try:
        return get_person_for_user(user)
    except Problem:
        return None


def signed_in_actor(request: HttpRequest) -> Actor | None:
    return None if skipped_second_factor(request) else actor_for_user(request.user)


def with_content_security_policy(view: View) -> View:
    @wraps(view)
    def respond(request: HttpRequest, *args: Any, **parts: Any) -> HttpResponseBase:
        response = view(request, *args, **parts)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        return response

    return respond


def allow_frames_from(response: HttpResponse, origin: str) -> HttpResponse:
    """For a page that shows the site's own website. No other page may hold a frame from elsewhere."""
    if origin:
        response["Content-Security-Policy"] = f"{CONTENT_SECURITY_POLICY}; frame-src {origin}"
    return response


def admin_view(view: View, *, role: Role, methods: tuple[str, ...] = ("GET", "HEAD", "POST")) -> View:
    @wraps(view)
    def respond(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        actor = signed_in_actor(request)
        if actor is None:
            return _send_to(request, reverse("admin:login"))
        request_author.set(actor.author)
        if must_set_up_second_factor(request) and request.path != reverse("admin:two-step"):
            return _send_to(request, reverse("admin:two-step"))
        frame = PageFrame(request, actor, parts.get("site"))
        request.frame = frame  # type: ignore[attr-defined]
        try:
            if role is Role.OPERATOR:
                actor.check(Action.ADMINISTER, INSTALLATION)
            elif role is Role.AUDITOR:
                actor.check(Action.AUDIT, INSTALLATION)
            elif role is Role.MANAGER:
                actor.check(Action.MANAGE, Resource(parts["site"]))
            if request.method not in methods:
                raise MethodNotAllowed("This address belongs to a button. Go back and press it.")
            _refuse_null_characters(request, parts)
            with using_convention(Convention.of_request(request)):
                run = partial(view, request, actor, **parts)
                response = run() if hasattr(view, "is_urgent") else answer_once(request, run)
        except Http404:
            response = _problem_response(request, NotFound("There is nothing at this address."))
        except Problem as problem:
            response = _problem_response(request, problem)
        frame.remember_site(response)
        if isinstance(response, HttpResponse) and _is_a_page(response):
            name_entries(response, lambda ids: titles_across(actor, frame.sites, ids))
            mark_hidden_characters(response)
        return response

    respond.role = role  # type: ignore[attr-defined]
    return never_cache(csrf_protect(with_content_security_policy(respond)))


def _is_a_page(response: HttpResponse) -> bool:
    return response.get("Content-Type", "").startswith("text/html") and "Content-Disposition" not in response


def _send_to(request: HttpRequest, first: str) -> HttpResponse:
    """To a page that must come first, and from there back. A button's own address is no page to come back to."""
    if request.method != "POST" or request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate":
        return redirect(f"{first}?{urlencode({'next': request.get_full_path()}, safe='/')}")
    messages.warning(request, "You had to sign in first, so what you pressed was not done. Do it again now.")
    back = urlsplit(_referrer(request) or reverse("admin:index"))._replace(scheme="", netloc="").geturl()
    return redirect(f"{first}?{urlencode({'next': back, 'undone': 1}, safe='/')}")


def _refuse_null_characters(request: HttpRequest, parts: dict[str, Any]) -> None:
    # PostgreSQL cannot compare text that holds one.
    if "%00" in request.META.get("QUERY_STRING", "") or any("\0" in str(part) for part in parts.values()):
        raise Invalid.at("", "The address holds a null character.")


def _problem_response(request: HttpRequest, problem: Problem) -> HttpResponse:
    if request.headers.get("Accept") == "application/json":
        return JsonResponse(problem.document(), status=problem.status)
    if request.method == "POST" and not isinstance(problem, Denied | NotFound) and _referrer(request):
        messages.error(request, problem.detail)
        return redirect_back(request)
    return render(request, "shell/problem.html", {"problem": problem}, status=problem.status)


def redirect_back(request: HttpRequest, otherwise: str = "admin:index") -> HttpResponse:
    """Redirects to the page whose button was pressed."""
    return redirect(_referrer(request) or otherwise)


def _referrer(request: HttpRequest) -> str | None:
    referrer = request.headers.get("Referer", "")
    return referrer if url_has_allowed_host_and_scheme(referrer, {request.get_host()}) else None
