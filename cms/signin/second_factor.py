"""A person's second factor: codes from an authenticator app, and recovery codes."""

from typing import Any

from allauth.core import context
from allauth.core.internal import ratelimit
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest

from cms.core.actor import Actor
from cms.core.errors import Conflict, Invalid
from cms.core.events import NewEvent, record_events, register_event
from cms.core.locks.process_locks import process_lock
from cms.people.queries import find_person
from cms.people.sessions import end_sessions, lift_password_blocks
from cms.people.users import User
from cms.permissions.resources import INSTALLATION, Action
from cms.signin.confirming import lift_guess_block, note_sign_in_time
from cms.signin.lapsing import confirm_groups, has_lapsed
from cms.signin.rate_limits import is_rate_limited

TURNED_ON = register_event("person.second_factor_on", "turned on two-step sign-in")
TURNED_OFF = register_event("person.second_factor_off", "turned off two-step sign-in")
CODES_RENEWED = register_event("person.recovery_codes_renewed", "made new recovery codes")
UNBLOCKED = register_event("person.unblocked", "lifted a block on signing in")

# In the session, so that a page asks no query to know. It is absent for a person who has no second factor.
_GAVE_CODE = "gave_code"


def mark_new_session(request: HttpRequest, user: User, **_: Any) -> None:
    """Runs at every sign-in, also on a page that a team added, which knows nothing of codes."""
    note_sign_in_time(request)
    if has_second_factor(user):
        request.session[_GAVE_CODE] = False


def mark_code_given(request: HttpRequest) -> None:
    request.session[_GAVE_CODE] = True


def forget_code_given(request: HttpRequest) -> None:
    request.session.pop(_GAVE_CODE, None)


def skipped_second_factor(request: HttpRequest) -> bool:
    return request.session.get(_GAVE_CODE) is False


def must_set_up_second_factor(request: HttpRequest) -> bool:
    return settings.REMIT_REQUIRE_2FA and not request.session.get(_GAVE_CODE)


def has_second_factor(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


def recovery_codes_left(user: User) -> int:
    codes = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).first()
    return settings.MFA_RECOVERY_CODE_COUNT - codes.data["used_mask"].bit_count() if codes else 0


def check_code(request: HttpRequest, user: User, code: str) -> None:
    """Uses up a code from the app or a recovery code. Wrong ones count toward a block."""
    # It brings allauth's sign-in flows and WebAuthn with it.
    from allauth.mfa.base.forms import AuthenticateForm

    # Two requests at once must not both use one code.
    with context.request_context(request), process_lock(f"second factor {user.pk}"):
        form = AuthenticateForm({"code": code}, user=user)
        try:
            if not form.is_valid():
                raise Invalid.at("code", " ".join(form.errors["code"]))
        except InvalidToken:
            raise Conflict(
                "Your second factor was stored under an earlier secret of this installation, and cannot be read. "
                "Ask an operator to reset it."
            ) from None


@transaction.atomic
def turn_on_second_factor(actor: Actor, secret: str, code: str, *, keep_session: str | None) -> list[str]:
    """Returns the recovery codes."""
    user = _lock_person(actor, actor.author.name)
    if has_second_factor(user):
        raise Conflict("Two-step sign-in is on already.")
    if not TOTP.activate(user, secret).validate_code(code):
        raise Invalid.at("code", "This code is wrong. Check that your device's clock is right.")
    end_sessions(user, keep=keep_session)
    record_events(NewEvent(TURNED_ON, actor.author, details={"person": user.username}))
    return list(RecoveryCodes.activate(user).get_unused_codes())


@transaction.atomic
def renew_recovery_codes(actor: Actor) -> list[str]:
    user = _lock_person(actor, actor.author.name)
    Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).delete()
    record_events(NewEvent(CODES_RENEWED, actor.author, details={"person": user.username}))
    return list(RecoveryCodes.activate(user).get_unused_codes())


@transaction.atomic
def turn_off_second_factor(actor: Actor, name: str, *, keep_session: str | None = None) -> User:
    """For a person who gave a code, or for an operator on behalf of one who lost their device."""
    user = _lock_person(actor, name)
    if Authenticator.objects.filter(user=user).delete()[0]:
        end_sessions(user, keep=keep_session)
        _lift_code_block(user)
        record_events(NewEvent(TURNED_OFF, actor.author, details={"person": name}))
    return user


def codes_are_blocked(user: User) -> bool:
    return is_rate_limited(**_wrong_codes(user))


@transaction.atomic
def lift_blocks(actor: Actor, name: str) -> User:
    """Those after wrong passwords and after wrong codes, and the pause of a person whose groups are unconfirmed."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    user = find_person(actor, name)
    lift_password_blocks(user)
    lift_guess_block(user)
    if has_lapsed(user):
        confirm_groups(user)
    _lift_code_block(user)
    record_events(NewEvent(UNBLOCKED, actor.author, details={"person": name}))
    return user


def _lift_code_block(user: User) -> None:
    ratelimit.clear(HttpRequest(), **_wrong_codes(user))


def _wrong_codes(user: User) -> dict[str, str]:
    """Where allauth counts them."""
    return {"app": "allauth.account", "action": "login_failed", "key": f"mfa-auth-user-{user.pk}"}


def _lock_person(actor: Actor, name: str) -> User:
    return User.objects.select_for_update().get(pk=find_person(actor, name).pk)
