"""Adding, disabling and enabling people, and changing their roles and passwords."""

import secrets

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from cms.core.actor import Actor, Person, Role
from cms.core.errors import DuplicateValue, Invalid
from cms.core.events import NewEvent, record_events, register_event
from cms.people.queries import find_person
from cms.people.users import User
from cms.permissions.resources import INSTALLATION, Action
from cms.wording import quoted

ADDED = register_event("person.added", "added a person")
DISABLED = register_event("person.disabled", "disabled a person")
ENABLED = register_event("person.enabled", "enabled a person")
ROLE_CHANGED = register_event("person.role_changed", "changed a person's role")
PASSWORD_CHANGED = register_event("person.password_changed", "changed a password")


def new_password() -> str:
    return secrets.token_urlsafe(15)


@transaction.atomic
def add_person(actor: Actor, name: str, role: Role, password: str) -> User:
    actor.check(Action.ADMINISTER, INSTALLATION)
    user = User(username=name, is_staff=True)
    try:
        User._meta.get_field("username").clean(name, user)
    except ValidationError as error:
        raise Invalid.at("name", " ".join(error.messages)) from None
    if User.objects.filter(username__iexact=name).exists():
        raise DuplicateValue(f"There is already a person {quoted(name)}.", field="name")
    _save_password(user, password)
    _join_role_group(user, role)
    record_events(NewEvent(ADDED, actor.author, details={"person": name, "role": role}))
    return user


@transaction.atomic
def set_role(actor: Actor, name: str, role: Role) -> User:
    user = _get_other_user(actor, name)
    _join_role_group(user, role)
    user.is_superuser = False
    user.save(update_fields=["is_superuser"])
    record_events(NewEvent(ROLE_CHANGED, actor.author, details={"person": name, "role": role}))
    return user


@transaction.atomic
def set_active(actor: Actor, name: str, *, active: bool) -> User:
    user = _get_other_user(actor, name)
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


def _get_other_user(actor: Actor, name: str) -> User:
    actor.check(Action.ADMINISTER, INSTALLATION)
    user = find_person(actor, name)
    if isinstance(actor, Person) and actor.user_id == user.pk:
        raise Invalid.at("name", "You would lock yourself out. Ask another operator to do this.")
    return user


def _join_role_group(user: User, role: Role) -> None:
    """Groups that are not roles belong to a team's own apps, and stay."""
    user.groups.remove(*Group.objects.filter(name__in=list(Role)).exclude(name=role))
    user.groups.add(Group.objects.get_or_create(name=Role(role))[0])


def _save_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid.at("password", " ".join(error.messages)) from None
    user.set_password(password)
    user.save()
