"""Asking for a link that resets a password, and opening one or an invitation."""

from allauth.core import ratelimit
from django import forms
from django.conf import settings
from django.core.mail import get_connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from cms.admin.account import NewPasswordForm
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.sign_in.password import let_in
from cms.core.errors import Forbidden, NotFound
from cms.core.mail import mail_is_set_up
from cms.signin.jobs import mail_reset_link
from cms.signin.links import find_link, set_password_by_link

# In the session: the token of an invitation that is being accepted through the provider.
INVITATION = "invitation"


class ForgottenPasswordForm(forms.Form):
    email = forms.EmailField(
        label="Your email address", widget=forms.EmailInput({"autocomplete": "email", "autofocus": True})
    )


class LinkPasswordForm(NewPasswordForm):
    revoke_tokens = forms.BooleanField(
        label="Also revoke my API tokens",
        required=False,
        help_text="They keep working otherwise. Revoke them if someone else may have had your password.",
    )


def forgotten_password(request: HttpRequest) -> HttpResponse:
    if not settings.REMIT_PASSWORDS:
        raise NotFound("Passwords are turned off here.")
    form = ForgottenPasswordForm(post_data(request))
    shown = {"form": form, "has_mail": mail_is_set_up()}
    if mail_is_set_up() and form.is_valid():
        email = form.cleaned_data["email"]
        if not ratelimit.consume(request, action="reset_password", key=email.lower()):
            form.add_error(None, "Too many links were asked for. Look in your mail, or wait 15 minutes.")
            return render(request, "signin/forgotten.html", shown, status=429)
        mail_reset_link.enqueue(email)
        shown |= {"asked": True, "mail_is_down": not _mail_server_answers()}
    return render(request, "signin/forgotten.html", shown)


def _mail_server_answers() -> bool:
    try:
        with get_connection(timeout=3):
            return True
    except OSError:
        return False


def open_link(request: HttpRequest) -> HttpResponse:
    """Opening it changes nothing, since mail scanners open links too."""
    token = request.GET.get("token", "")
    link = find_link(token)
    provider = settings.REMIT_OIDC.get("name")
    if provider and link.is_invitation and "sso" in request.POST:
        request.session[INVITATION] = token
        # The content policy lets no form lead to another host, not even by a redirect.
        response = render(request, "signin/leaving.html", {"provider": provider})
        response["Refresh"] = f"0; url={reverse('admin:sso')}"
        return response
    if request.method == "POST" and not settings.REMIT_PASSWORDS:
        raise Forbidden("Passwords are turned off here.")
    form = LinkPasswordForm(post_data(request))
    if form.is_valid():
        user = None
        with problems_as_form_errors(form):
            password, revoke = form.cleaned_data["password"], form.cleaned_data["revoke_tokens"]
            user = set_password_by_link(link, password, revoke_tokens=revoke)
        if user:
            return let_in(request, user)
    shown = {
        "link": link,
        "form": form,
        "provider": link.is_invitation and provider,
        "passwords": settings.REMIT_PASSWORDS,
        "has_tokens": link.user.tokens.filter(revoked_at=None).exists(),
    }
    return render(request, "signin/link.html", shown)
