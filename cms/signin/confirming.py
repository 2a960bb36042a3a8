"""Making sure that whoever sits at a signed-in browser is that person, before their way of signing in changes."""

from datetime import timedelta
from typing import Any

from allauth.core.internal import ratelimit
from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from cms.core.errors import Invalid
from cms.core.locks.process_locks import process_lock
from cms.people.users import User
from cms.signin.rate_limits import is_rate_limited

_SIGNED_IN_AT = "signed_in_at"
_JUST_NOW = timedelta(minutes=15)


def has_password(user: User) -> bool:
    return settings.REMIT_PASSWORDS and user.has_usable_password()


def check_current_password(user: User, password: str) -> None:
    """Wrong ones count toward a block, in all of the person's sessions together."""
    with process_lock(f"current password {user.pk}"):
        if not ratelimit.consume(HttpRequest(), **_guesses(user), limit_get=True):
            raise Invalid.at(
                "current", "Too many wrong passwords. Wait 15 minutes, or ask an operator to lift the block."
            )
        if not user.check_password(password):
            raise Invalid.at("current", "This is not your password.")
        lift_guess_block(user)


def guesses_are_blocked(user: User) -> bool:
    return is_rate_limited(**_guesses(user))


def lift_guess_block(user: User) -> None:
    ratelimit.clear(HttpRequest(), **_guesses(user))


def note_sign_in_time(request: HttpRequest) -> None:
    request.session[_SIGNED_IN_AT] = timezone.now().timestamp()


def has_just_signed_in(request: HttpRequest) -> bool:
    """It stands in for the password of a person who has none."""
    return bool(request.session.get(_SIGNED_IN_AT, 0) > (timezone.now() - _JUST_NOW).timestamp())


def _guesses(user: User) -> dict[str, Any]:
    return {"app": "allauth.account", "action": "login_failed", "key": f"current-password-{user.pk}"}
