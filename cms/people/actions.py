"""Adding, disabling and enabling people, and changing their passwords."""

import secrets

from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from cms.core.actor import Actor
from cms.core.errors import DuplicateValue, Invalid
from cms.core.events import NewEvent, record_events, register_event
from cms.people.members import check_may_lose_operator, lock_roles, store_role
from cms.people.queries import find_person
from cms.people.sessions import end_sessions, lift_password_blocks
from cms.people.users import User
from cms.permissions.resources import INSTALLATION, Action
from cms.wording import quoted

ADDED = register_event("person.added", "added a person")
DISABLED = register_event("person.disabled", "disabled a person")
ENABLED = register_event("person.enabled", "enabled a person")
FORGOTTEN = register_event("person.forgotten", "took the name and address off an account")
PASSWORD_CHANGED = register_event("person.password_changed", "changed a password")
EMAIL_CHANGED = register_event("person.email_changed", "changed a person's email address")


def new_password() -> str:
    return secrets.token_urlsafe(15)


@transaction.atomic
def add_person(
    actor: Actor,
    name: str,
    role: str | None,
    password: str | None,
    *,
    site: str | None = None,
    email: str = "",
) -> User:
    """They hold `role` in the site with that slug, or else in every site. With no password, none works."""
    lock_roles(actor, None)
    user = User(username=name, email=email, is_staff=True)
    _validate(user, "username", "name")
    _validate(user, "email", "email")
    if User.objects.filter(username__iexact=name).exists():
        raise DuplicateValue(f"There is already a person {quoted(name)}.", field="name")
    if password is None:
        user.set_unusable_password()
        user.save()
    else:
        _save_password(user, password)
    store_role(actor, user, role, site)
    details = {"person": name, "role": role} | ({"in_site": site} if site else {})
    record_events(NewEvent(ADDED, actor.author, details=details))
    return user


@transaction.atomic
def set_active(actor: Actor, name: str, *, active: bool) -> User:
    lock_roles(actor, None)
    user = find_person(actor, name)
    if not active:
        check_may_lose_operator(actor, user)
    if not (active and user.is_active):
        # Also on enabling, for someone who was disabled behind Remit's back, or by Remit 0.1.
        end_sessions(user)
        _void_links(user)
    user.is_active = active
    user.save(update_fields=["is_active"])
    record_events(NewEvent(ENABLED if active else DISABLED, actor.author, details={"person": name}))
    return user


@transaction.atomic
def forget_person(actor: Actor, name: str) -> User:
    """Disables the account, and empties it of what erasure leaves there.

    The account stays, so that its history keeps one author and its single sign-on stays shut out.
    """
    user = set_active(actor, name, active=False)
    user.username = f"former-{secrets.token_hex(4)}"
    user.first_name = user.last_name = user.email = ""
    user.set_unusable_password()
    user.save()
    EmailAddress.objects.filter(user=user).delete()
    record_events(NewEvent(FORGOTTEN, actor.author, details={"person": user.username}))
    return user


@transaction.atomic
def set_password(actor: Actor, name: str, password: str) -> User:
    user = find_person(actor, name)
    _save_password(user, password)
    _void_links(user)
    lift_password_blocks(user)
    record_events(NewEvent(PASSWORD_CHANGED, actor.author, details={"person": name}))
    return user


@transaction.atomic
def set_email(actor: Actor, name: str, email: str) -> User:
    """Only for operators: an address decides who gets a person's links, and whom single sign-on takes them for."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    user = find_person(actor, name)
    if user.email != email:
        user.email = email
        _validate(user, "email", "email")
        user.save(update_fields=["email"])
        record_events(NewEvent(EMAIL_CHANGED, actor.author, details={"person": name}))
    return user


def _void_links(user: User) -> None:
    # mypy knows the relation only when it has read `cms.signin` first.
    user.password_links.all().delete()  # type: ignore[attr-defined, unused-ignore]


def _validate(user: User, column: str, path: str) -> None:
    try:
        User._meta.get_field(column).clean(getattr(user, column), user)  # type: ignore[union-attr]
    except ValidationError as error:
        raise Invalid.at(path, " ".join(error.messages)) from None


def _save_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid.at("password", " ".join(error.messages)) from None
    user.set_password(password)
    user.save(update_fields=["password"] if user.pk else None)
