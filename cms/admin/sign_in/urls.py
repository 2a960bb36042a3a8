from typing import Any

from allauth.core.context import request_context
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from cms.admin.decorators import View, with_content_security_policy
from cms.core.errors import Problem


def _view(name: str, methods: tuple[str, ...] = ("GET", "HEAD", "POST")) -> View:
    def respond(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        with request_context(request):
            try:
                return import_string(f"cms.admin.sign_in.{name}")(request, **parts)
            except Problem as problem:
                return render(request, "signin/problem.html", {"problem": problem}, status=problem.status)

    return never_cache(with_content_security_policy(require_http_methods(list(methods))(respond)))


@with_content_security_policy
def locked_out(request: HttpRequest, *_: Any) -> HttpResponseBase:
    return render(request, "signin/locked_out.html", status=429)


# Served under the namespace `admin`.
sign_in_pages = [
    path("login/", _view("password.sign_in"), name="login"),
    path("login/forgotten/", _view("links.forgotten_password"), name="forgotten-password"),
    path("login/link/", _view("links.open_link"), name="password-link"),
    path("login/sso/", _view("provider.start", ("GET",)), name="sso"),
    path("login/sso/callback/", _view("provider.callback", ("GET",)), name="sso-callback"),
]

# allauth finds this page by its own name, with no namespace.
urlpatterns = [path("admin/login/code/", _view("password.ask_for_code"), name="mfa_authenticate")]
