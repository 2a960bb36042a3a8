from typing import Any

from django.conf import settings

from cms.core.actor import Actor
from cms.core.mail import mail_is_set_up
from cms.people.queries import find_person
from cms.people.sessions import password_blocks
from cms.signin.confirming import guesses_are_blocked, has_password
from cms.signin.identities import uses_single_sign_on
from cms.signin.lapsing import has_lapsed
from cms.signin.links import needs_invitation, working_links
from cms.signin.second_factor import codes_are_blocked, has_second_factor, recovery_codes_left


def sign_in_state(actor: Actor, name: str) -> dict[str, Any]:
    """How a person can sign in, and what stands in their way."""
    user = find_person(actor, name)
    return {
        "email": user.email,
        "can_mail": bool(user.email) and mail_is_set_up(),
        "passwords": settings.REMIT_PASSWORDS,
        "has_password": has_password(user),
        "provider": uses_single_sign_on(user) and settings.REMIT_OIDC["name"],
        "invites": needs_invitation(user),
        "link": working_links().filter(user=user).order_by("expires_at").last(),
        "has_second_factor": has_second_factor(user),
        "recovery_codes": recovery_codes_left(user),
        "password_blocks": password_blocks(user),
        "codes_are_blocked": codes_are_blocked(user),
        "guesses_are_blocked": guesses_are_blocked(user),
        "has_lapsed": has_lapsed(user),
    }
