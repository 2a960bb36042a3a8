"""Signing in with a password, and the code that follows every way of signing in."""

from typing import Any

from allauth.account.stages import LoginStageController
from allauth.account.utils import get_next_redirect_url, perform_login
from allauth.mfa.stages import AuthenticateStage
from django.conf import settings
from django.contrib.auth import logout
from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import actor_for_user, signed_in_actor
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.two_step import CodeForm
from cms.core.errors import Forbidden
from cms.people.users import User
from cms.signin.lapsing import has_lapsed
from cms.signin.second_factor import check_code, mark_code_given

NO_ROLE = "This account has no role. Ask an operator to give it one."


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "The name or password is wrong."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].label = "Name"

    def confirm_login_allowed(self, user: Any) -> None:
        super().confirm_login_allowed(user)
        if actor_for_user(user) is None:
            raise ValidationError(NO_ROLE)


def sign_in(request: HttpRequest) -> HttpResponse:
    next_url = get_next_redirect_url(request) or reverse("admin:index")
    if request.method != "POST" and signed_in_actor(request):
        return redirect(next_url)
    if request.method == "POST" and not settings.REMIT_PASSWORDS:
        raise Forbidden(f"Passwords are turned off here. Sign in with {settings.REMIT_OIDC['name']}.")
    form = SignInForm(request, post_data(request))
    if form.is_valid():
        return let_in(request, form.get_user(), next_url)
    shown = {
        "form": form,
        "next": next_url,
        "passwords": settings.REMIT_PASSWORDS,
        "provider": settings.REMIT_OIDC.get("name"),
        "nobody_yet": not User.objects.exists(),
    }
    return render(request, "signin/login.html", shown)


def let_in(request: HttpRequest, user: User, next_url: str | None = None) -> HttpResponse:
    """Every way of signing in ends here. It asks for the code first, if the person has a second factor."""
    _check_may_enter(user)
    if request.user.is_authenticated:
        logout(request)
    return perform_login(request, user, redirect_url=next_url)


def ask_for_code(request: HttpRequest) -> HttpResponse:
    stage = LoginStageController.enter(request, AuthenticateStage.key)
    if stage is None:
        return redirect("admin:login")
    _check_may_enter(stage.login.user)
    form = CodeForm(post_data(request))
    if form.is_valid():
        with problems_as_form_errors(form):
            check_code(request, stage.login.user, form.cleaned_data["code"])
            response = stage.exit()
            mark_code_given(request)
            return response
    return render(request, "signin/code.html", {"form": form})


def _check_may_enter(user: User) -> None:
    if not user.is_active:
        raise Forbidden("This account is disabled. Ask an operator to enable it.")
    if actor_for_user(user) is None:
        raise Forbidden(NO_ROLE)
    if has_lapsed(user):
        name = settings.REMIT_OIDC.get("name", "single sign-on")
        raise Forbidden(
            f"Your role comes from your groups at the provider. Sign in with {name} to confirm them."
        )
