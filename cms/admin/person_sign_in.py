"""What an operator does about another person's signing in: links, their address, blocks and the second factor."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from cms.admin.decorators import action
from cms.admin.repeated_forms import urgent
from cms.core.actor import Actor, Role
from cms.core.errors import Invalid
from cms.core.mail import mail_is_set_up, public_link
from cms.core.token_revocations import not_revoked
from cms.people.actions import set_email
from cms.people.tokens import list_tokens, revoke_all_tokens
from cms.signin.links import offer_link
from cms.signin.second_factor import lift_blocks, turn_off_second_factor
from cms.wording import counted


@action("people/<name>/link/", "offer-link", role=Role.OPERATOR)
def offer_link_button(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    return send_or_show_link(request, actor, name)


def send_or_show_link(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    link = offer_link(actor, name, mail="show" not in request.POST)
    if not link.is_invitation:
        warn_of_tokens(request, actor, name)
    if link.mailed_to:
        messages.success(
            request, f"A link is on its way to {link.mailed_to}. It works once, for {link.lasts}."
        )
        return redirect("admin:person", name)
    address = request.build_absolute_uri(public_link(link.path))
    shown = {"name": name, "link": link, "address": address, "has_mail": mail_is_set_up()}
    return render(request, "signin/pass_on.html", shown)


def warn_of_tokens(request: HttpRequest, actor: Actor, name: str) -> None:
    if count := not_revoked(list_tokens(actor, name)).count():
        messages.warning(
            request,
            f"`{name}` has {counted(count, 'API token')}, which a new password does not stop. "
            "If someone else may have had the password, revoke them too.",
        )


@action("people/<name>/email/", "set-email", role=Role.OPERATOR)
def set_email_button(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    set_email(actor, name, request.POST.get("email", "").strip())
    messages.success(request, "The address is saved.")
    return redirect("admin:person", name)


@action("people/<name>/unblock/", "unblock-person", role=Role.OPERATOR)
def unblock(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    lift_blocks(actor, name)
    messages.success(request, f"`{name}` can try again.")
    return redirect("admin:person", name)


@action("people/<name>/two-step/reset/", "reset-two-step", role=Role.OPERATOR)
def reset_two_step(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    if name == actor.author.name:
        raise Invalid.at("", "Change your own under Your account, where it takes a code.")
    turn_off_second_factor(actor, name)
    messages.success(request, f"`{name}` is signed out, and can set up two-step sign-in again.")
    return redirect("admin:person", name)


@action("people/<name>/tokens/revoke/", "revoke-all-tokens", role=Role.OPERATOR)
@urgent
def revoke_all(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    messages.success(request, f"Revoked {counted(len(revoke_all_tokens(actor, name)), 'token')}.")
    return redirect("admin:person", name)
