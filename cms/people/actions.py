"""Adding, disabling and enabling people, and changing their passwords."""

import secrets

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from cms.core.actor import Actor
from cms.core.errors import DuplicateValue, Invalid
from cms.core.events import NewEvent, record_events, register_event
from cms.people.members import check_may_lose_operator, lock_roles, store_role
from cms.people.queries import find_person
from cms.people.users import User
from cms.wording import quoted

ADDED = register_event("person.added", "added a person")
DISABLED = register_event("person.disabled", "disabled a person")
ENABLED = register_event("person.enabled", "enabled a person")
PASSWORD_CHANGED = register_event("person.password_changed", "changed a password")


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
    for path, column, value in (("name", "username", name), ("email", "email", email)):
        try:
            User._meta.get_field(column).clean(value, user)  # type: ignore[union-attr]
        except ValidationError as error:
            raise Invalid.at(path, " ".join(error.messages)) from None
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
    user.is_active = active
    user.save(update_fields=["is_active"])
    record_events(NewEvent(ENABLED if active else DISABLED, actor.author, details={"person": name}))
    return user


@transaction.atomic
def set_password(actor: Actor, name: str, password: str) -> User:
    user = find_person(actor, name)
    _save_password(user, password)
    record_events(NewEvent(PASSWORD_CHANGED, actor.author, details={"person": name}))
    return user


def _save_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid.at("password", " ".join(error.messages)) from None
    user.set_password(password)
    user.save()
