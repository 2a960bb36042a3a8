"""Invitations and password resets: a link that lets one person in once."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from cms.core.actor import Actor, System
from cms.core.errors import Invalid, NotFound
from cms.core.events import NewEvent, record_events, register_event
from cms.core.mail import MailNotSent, mail_is_set_up, public_link, send_mail
from cms.core.tokens import hash_token, new_token
from cms.people.actions import set_password
from cms.people.queries import find_person
from cms.people.tokens import revoke_all_tokens
from cms.people.users import User
from cms.permissions.resources import INSTALLATION, Action
from cms.signin.models import PasswordLink
from cms.wording import quoted

INVITED = register_event("person.invited", "invited a person")
RESET_OFFERED = register_event("person.reset_offered", "made a link that resets a password")

INVITATION_DAYS = 7
RESET_HOURS = 24
FORGOTTEN_HOURS = 1


@dataclass(frozen=True)
class OfferedLink:
    """Unless it was mailed, the operator passes `path` on. `mail_failure` says why a mail did not go."""

    path: str
    is_invitation: bool
    lasts: str
    mailed_to: str = ""
    mail_failure: str = ""


def needs_invitation(user: User) -> bool:
    """With passwords off, an invitation is also how someone who had one connects their account at the provider."""
    return not settings.REMIT_PASSWORDS or (user.last_login is None and not user.has_usable_password())


def offer_link(actor: Actor, name: str, *, mail: bool = True) -> OfferedLink:
    """Invites a person who has never been in, and offers anybody else a new password. Earlier links stop working."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    user = find_person(actor, name)
    invites = needs_invitation(user)
    if not user.is_active:
        raise Invalid.at("name", f"{quoted(name)} is disabled. Enable them first.")
    with transaction.atomic():
        PasswordLink.objects.filter(user=user).delete()
        life = timedelta(days=INVITATION_DAYS) if invites else timedelta(hours=RESET_HOURS)
        path = _new_link(user, life, is_invitation=invites)
        record_events(NewEvent(INVITED if invites else RESET_OFFERED, actor.author, details={"person": name}))
    lasts = f"{INVITATION_DAYS} days" if invites else f"{RESET_HOURS} hours"
    if not (mail and user.email and mail_is_set_up()):
        return OfferedLink(path, invites, lasts)
    try:
        _mail_link(user, path, lasts, is_invitation=invites)
    except MailNotSent as failure:
        return OfferedLink(path, invites, lasts, mail_failure=failure.detail)
    return OfferedLink(path, invites, lasts, mailed_to=user.email)


def mail_forgotten_password_links(email: str) -> None:
    """Someone who has no password gets none this way: it would outlast their account at the provider."""
    for user in User.objects.filter(email__iexact=email, is_active=True):
        if user.has_usable_password():
            path = _new_link(user, timedelta(hours=FORGOTTEN_HOURS), is_invitation=False)
            _mail_link(user, path, "an hour", is_invitation=False)


def working_links() -> QuerySet[PasswordLink]:
    return PasswordLink.objects.filter(
        expires_at__gt=timezone.now(), user__is_active=True, email=F("user__email")
    )


def find_link(token: str) -> PasswordLink:
    link = working_links().select_related("user").filter(token_hash=hash_token(token)).first()
    if link is None or not (link.is_invitation or settings.REMIT_PASSWORDS):
        raise _dead_link()
    return link


def use_up(link: PasswordLink) -> None:
    """Call it in the transaction that does what the link allows."""
    if not working_links().filter(pk=link.pk).delete()[0]:
        raise _dead_link()


@transaction.atomic
def set_password_by_link(link: PasswordLink, password: str, *, revoke_tokens: bool) -> User:
    use_up(link)
    actor = System(f"{link.user.username}'s link")
    if revoke_tokens:
        revoke_all_tokens(actor, link.user.username)
    return set_password(actor, link.user.username, password)


def _new_link(user: User, life: timedelta, *, is_invitation: bool) -> str:
    token = new_token("remit_link_")
    PasswordLink.objects.create(
        user=user,
        token_hash=hash_token(token),
        email=user.email,
        is_invitation=is_invitation,
        expires_at=timezone.now() + life,
    )
    # In the query, which Remit never logs.
    return f"{reverse('admin:password-link')}?token={token}"


def _mail_link(user: User, path: str, lasts: str, *, is_invitation: bool) -> None:
    shown = {"name": user.username, "link": public_link(path), "lasts": lasts, "home": public_link("")}
    subject = "You are invited to Remit" if is_invitation else "Choose a new password for Remit"
    send_mail(
        user.email,
        subject,
        render_to_string(f"signin/{'invitation' if is_invitation else 'reset'}.txt", shown),
    )


def _dead_link() -> NotFound:
    return NotFound("This link has expired, was used already, or was replaced by a newer one.")
