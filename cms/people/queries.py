from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from cms.core.actor import Actor, Person
from cms.core.errors import Forbidden, NotFound
from cms.people.held_roles import load_person, load_roles, load_roles_of
from cms.people.users import User
from cms.permissions.resources import INSTALLATION, Action
from cms.permissions.roles import HeldRole
from cms.permissions.scope import EVERY
from cms.wording import did_you_mean, quoted


def get_role(user: User) -> str | None:
    """The name of the role that they hold in every site."""
    role = load_roles(user).get(EVERY)
    return role.name if role else None


def get_person_for_user(user: Any) -> Person:
    if person := load_person(user.pk):
        return person
    raise Forbidden("This account has no role. Ask an operator for one.")


def list_people(actor: Actor) -> QuerySet[User]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    return User.objects.order_by("username")


def find_person(actor: Actor, name: str) -> User:
    """Anyone may find themselves; only an operator finds others."""
    if not (actor.author.kind == "person" and actor.author.name == name):
        actor.check(Action.ADMINISTER, INSTALLATION)
    if user := User.objects.filter(username=name).first():
        return user
    known = User.objects.values_list("username", flat=True)
    raise NotFound(
        f"There is no person {quoted(name)}. {did_you_mean(name, known)} Add one with `remit user add`."
    )


def people_documents(actor: Actor) -> list[dict[str, Any]]:
    users = list_people(actor)
    held = load_roles_of(users)
    return [person_document(user, held.get(user.pk, {})) for user in users]


def person_document(user: User, roles: Mapping[str, HeldRole] | None = None) -> dict[str, Any]:
    roles = load_roles(user) if roles is None else roles
    return {
        "name": user.username,
        "email": user.email,
        "role": roles[EVERY].name if EVERY in roles else None,
        "roles": {site: role.name for site, role in sorted(roles.items()) if site != EVERY},
        "active": user.is_active,
        "last_login": user.last_login,
    }
