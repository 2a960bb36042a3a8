"""The admin site: signing in and out, and the pages that features declare. It has no model admins."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LogoutView
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path, re_path
from unfold.sites import UnfoldAdminSite

from cms.admin.decorators import actor_for_user, admin_view, declared_pages, with_content_security_policy
from cms.core.actor import Actor, Role
from cms.core.errors import NotFound
from cms.core.restoration import HELD_NOTICE, is_held


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "The name or password is wrong."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].label = "Name"

    def confirm_login_allowed(self, user: Any) -> None:
        super().confirm_login_allowed(user)
        if actor_for_user(user) is None:
            raise ValidationError("This account has no role. Ask an operator to give it one.")


class RemitAdminSite(UnfoldAdminSite):
    login_form = SignInForm
    login_template = "shell/login.html"

    def has_permission(self, request: HttpRequest) -> bool:
        return actor_for_user(request.user) is not None

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        response: HttpResponse = super().login(request, extra_context)
        # A restore ends every session, so everyone comes by here.
        if request.method == "POST" and request.user.is_authenticated and is_held():
            messages.warning(request, HELD_NOTICE)
        return response

    def get_urls(self) -> list[URLPattern]:
        return [
            path("login/", with_content_security_policy(self.login), name="login"),
            path("logout/", LogoutView.as_view(next_page="admin:login"), name="logout"),
            *declared_pages,
            re_path(r"^(?:.*/)?$", admin_view(_no_such_page, role=Role.VIEWER)),
        ]


def _no_such_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    raise NotFound("There is no page at this address.")


@with_content_security_policy
def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    return render(request, "shell/locked_out.html", status=429)


admin_site = RemitAdminSite()
