from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from cms.core.actor import Actor, Person, Role
from cms.core.errors import Forbidden, NotFound
from cms.people.users import User
from cms.permissions.resources import INSTALLATION, Action
from cms.wording import did_you_mean, quoted


def role_from_groups(groups: Iterable[str | None], *, is_superuser: bool) -> Role | None:
    names = set(groups)
    if is_superuser or Role.OPERATOR in names:
        return Role.OPERATOR
    return Role.EDITOR if Role.EDITOR in names else None


def get_role(user: User) -> Role | None:
    return role_from_groups((group.name for group in user.groups.all()), is_superuser=user.is_superuser)


def get_person_for_user(user: Any) -> Person:
    role = get_role(user) if user.is_active else None
    if role is None:
        raise Forbidden("This account is neither an editor nor an operator. Ask an operator for a role.")
    return Person(user.pk, user.username, role)


def list_people(actor: Actor) -> QuerySet[User]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    return User.objects.prefetch_related("groups").order_by("username")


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


def person_document(user: User) -> dict[str, Any]:
    return {
        "name": user.username,
        "role": get_role(user),
        "active": user.is_active,
        "last_login": user.last_login,
    }
