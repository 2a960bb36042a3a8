"""A person's own two-step sign-in: setting it up, new recovery codes, and turning it off."""

from base64 import b64encode
from textwrap import wrap

from allauth.core.context import request_context
from allauth.mfa.adapter import get_adapter
from allauth.mfa.totp.internal.auth import generate_totp_secret
from cryptography.fernet import InvalidToken
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from cms.admin.decorators import page
from cms.admin.forms import post_data, problems_as_form_errors
from cms.core.actor import Actor
from cms.people.queries import find_person
from cms.people.users import User
from cms.signin import second_factor
from cms.signin.confirming import check_current_password, has_just_signed_in, has_password
from cms.signin.encryption import decrypt, encrypt

_NEW_SECRET = "new_second_factor"


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=40,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": True}),
    )


class PasswordAndCodeForm(CodeForm):
    current = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )


@page("account/two-step/", "two-step")
def two_step(request: HttpRequest, actor: Actor) -> HttpResponse:
    user = find_person(actor, actor.author.name)
    if not second_factor.has_second_factor(user):
        return _set_up(request, actor, user)
    form = CodeForm(post_data(request))
    if form.is_valid() and "do" in request.POST:
        with problems_as_form_errors(form):
            second_factor.check_code(request, user, form.cleaned_data["code"])
            if request.POST["do"] == "renew":
                return _recovery_codes_page(request, second_factor.renew_recovery_codes(actor))
            second_factor.turn_off_second_factor(
                actor, user.username, keep_session=request.session.session_key
            )
            second_factor.forget_code_given(request)
            messages.success(request, "Two-step sign-in is off.")
            return redirect("admin:account")
    shown = {
        "form": form,
        "left": second_factor.recovery_codes_left(user),
        "required": settings.REMIT_REQUIRE_2FA,
    }
    return render(request, "signin/two_step.html", shown)


def _set_up(request: HttpRequest, actor: Actor, user: User) -> HttpResponse:
    """Whoever finds a browser signed in must not be able to lock its owner out."""
    asks_for_password = has_password(user)
    if not (asks_for_password or has_just_signed_in(request)):
        logout(request)
        messages.info(request, "Sign in again to set up two-step sign-in.")
        return redirect_to_login(request.get_full_path())
    form = (PasswordAndCodeForm if asks_for_password else CodeForm)(post_data(request))
    secret = _new_secret(request)
    if form.is_valid():
        with problems_as_form_errors(form):
            if asks_for_password:
                check_current_password(user, form.cleaned_data["current"])
            codes = second_factor.turn_on_second_factor(
                actor, secret, form.cleaned_data["code"], keep_session=request.session.session_key
            )
            del request.session[_NEW_SECRET]
            second_factor.mark_code_given(request)
            # Whoever holds a copy of this session's cookie has given no code.
            request.session.cycle_key()
            return _recovery_codes_page(request, codes)
    with request_context(request):
        adapter = get_adapter()
        picture = adapter.build_totp_svg(adapter.build_totp_url(user, secret))
    shown = {
        "form": form,
        "picture": b64encode(picture.encode()).decode(),
        "key": " ".join(wrap(secret, 4)),
        "required": settings.REMIT_REQUIRE_2FA,
    }
    return render(request, "signin/set_up.html", shown)


def _new_secret(request: HttpRequest) -> str:
    """It stays the same when the page is reloaded or opened twice, since an app may hold it already."""
    try:
        return decrypt(request.session[_NEW_SECRET])
    except (KeyError, InvalidToken):
        request.session[_NEW_SECRET] = encrypt(secret := generate_totp_secret())
        return str(secret)


def _recovery_codes_page(request: HttpRequest, codes: list[str]) -> HttpResponse:
    next_url = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(next_url, {request.get_host()}):
        next_url = reverse("admin:account")
    return render(request, "signin/recovery_codes.html", {"codes": "\n".join(codes), "next": next_url})
