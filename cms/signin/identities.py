"""Which person an account at the OpenID Connect provider is."""

import re
from itertools import count
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import transaction

from cms.core.actor import System
from cms.core.errors import Forbidden
from cms.core.events import NewEvent, record_events, register_event
from cms.core.locks.process_locks import process_lock
from cms.people.actions import add_person
from cms.people.users import User
from cms.signin.group_roles import apply_group_roles, roles_for_claims
from cms.signin.lapsing import confirm_groups
from cms.signin.links import find_link, use_up
from cms.signin.models import PasswordLink

CONNECTED = register_event("person.connected", "connected a person to single sign-on")

_SSO = System("single sign-on")


def person_for_claims(claims: dict[str, Any], invitation: str | None = None) -> User:
    """Also brings their roles into line with their groups. It adds a person only if a group gives them a role."""
    # A subject is unique only within its issuer.
    account = {"provider": settings.REMIT_OIDC["issuer"], "uid": str(claims["sub"])}
    roles = roles_for_claims(claims)
    with process_lock("single sign-on"), transaction.atomic():
        known = SocialAccount.objects.filter(**account).select_related("user").first()
        if known and invitation and find_link(invitation).user != known.user:
            raise Forbidden(
                f"That account signs in as {known.user.username} here already, so the invitation is unused."
            )
        user: User = known.user if known else _find_or_add(claims, invitation, may_add=bool(roles))
        if not known:
            SocialAccount.objects.create(user=user, **account)
            record_events(NewEvent(CONNECTED, _SSO.author, details={"person": user.username}))
        PasswordLink.objects.filter(user=user, is_invitation=True).delete()
        apply_group_roles(_SSO, user, roles)
        confirm_groups(user)
    return User.objects.get(pk=user.pk)


def uses_single_sign_on(user: User) -> bool:
    return bool(
        SocialAccount.objects.filter(user=user, provider=settings.REMIT_OIDC.get("issuer", "")).exists()
    )


def _find_or_add(claims: dict[str, Any], invitation: str | None, *, may_add: bool) -> User:
    if invitation:
        use_up(link := find_link(invitation))
        return link.user
    email = str(claims.get("email") or "")
    verified = claims.get("email_verified") in (True, "true")
    namesakes = list(User.objects.filter(email__iexact=email)) if email else []
    # Anyone can type any address into a profile, and a provider can hand a leaver's address to somebody new.
    if verified and len(namesakes) == 1 and not uses_single_sign_on(namesakes[0]):
        return namesakes[0]
    if namesakes:
        raise Forbidden(
            f"Remit cannot tell that you are the person who has the address {email} here: "
            + ("another account has it too." if verified else "the provider has not verified it.")
            + " Ask an operator for an invitation."
        )
    if not may_add:
        raise Forbidden(
            f"The provider knows you{f' as {email}' if email else ''}, but you have no role here. "
            "Ask an operator for an invitation."
        )
    return add_person(_SSO, _free_name(claims), None, None, email=email if verified else "")


def _free_name(claims: dict[str, Any]) -> str:
    wanted = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    stem = re.sub(r"[^\w.+-]+", "-", wanted.partition("@")[0])[:100].strip(".-") or "person"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
