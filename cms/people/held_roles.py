"""Loading the roles that people hold. Nothing is cached, so a change to a role binds from the next request."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from cms.core.actor import Author, Person
from cms.core.db.compiled_queries import compiled_query
from cms.people.models import CustomRole, Membership
from cms.people.users import User
from cms.permissions.roles import AUDITOR, BUILT_IN_ROLES, HeldRole, Role, role_scope
from cms.permissions.scope import EVERY

# Of a user, with one row for each membership.
PERSON_COLUMNS = (
    "id",
    "username",
    "is_superuser",
    "memberships__site__slug",
    "memberships__role",
    "memberships__custom_role__label",
    "memberships__custom_role__types",
    "memberships__custom_role__rights",
)


def person_from_rows(rows: Sequence[Sequence[Any]]) -> Person | None:
    """From one user's `PERSON_COLUMNS`. None if there is no such user, or they have no role."""
    roles = _roles(rows)
    return Person(rows[0][0], rows[0][1], roles) if roles else None


def load_person(user_id: int) -> Person | None:
    """None if they have been disabled or removed, or have no role."""
    return person_from_rows(_rows_of_active_user(user_id))


def current_person(author: Author) -> Person | None:
    """The person on record as they are today, as `load_person` gives them."""
    return load_person(int(author.id.removeprefix("person:")))


def load_roles(user: User) -> dict[str, HeldRole]:
    """By site, whether or not they are disabled."""
    return _roles(User.objects.filter(id=user.pk).values_list(*PERSON_COLUMNS))


def load_roles_of(users: QuerySet[User]) -> dict[int, dict[str, HeldRole]]:
    """`load_roles` for each user's id, in one query."""
    rows = users.order_by("id").values_list(*PERSON_COLUMNS)
    return {user_id: _roles(own) for user_id, own in groupby(rows, itemgetter(0))}


def people_in_site(site_id: int) -> list[Person]:
    """The active people who have a role in the site, by name. It checks no permission."""
    users = User.objects.filter(id__in=users_in_site(site_id), is_active=True)
    rows = users.order_by("username").values_list(*PERSON_COLUMNS)
    return [person for _, own in groupby(rows, itemgetter(0)) if (person := person_from_rows(list(own)))]


def users_in_site(site_id: int) -> QuerySet[User]:
    """As `people_in_site`, but as users, and the disabled too."""
    here = Membership.objects.filter(Q(site_id=site_id) | Q(site=None), user=OuterRef("pk"))
    return User.objects.filter(Q(is_superuser=True) | Q(Exists(here)))


def role_labels_by_site(slugs: Iterable[str]) -> dict[str, dict[str, str]]:
    """By name, for every role that can be held in each site, `operator` too. It checks no permission."""
    labels = {slug: {name: role.label for name, role in BUILT_IN_ROLES.items()} for slug in slugs}
    own = CustomRole.objects.filter(site__slug__in_list=list(labels)).order_by("name")
    for slug, name, label in own.values_list("site__slug", "name", "label") if labels else ():
        labels[slug][name] = label
    return labels


def active_operators() -> QuerySet[User]:
    operators = Membership.objects.filter(user=OuterRef("pk"), site=None, role=Role.OPERATOR)
    return User.objects.filter(Q(is_superuser=True) | Q(Exists(operators)), is_active=True)


@compiled_query
def _rows_of_active_user(user_id: int) -> QuerySet[Any, Any]:
    return User.objects.filter(id=user_id, is_active=True).values_list(*PERSON_COLUMNS)


def _roles(rows: Iterable[Sequence[Any]]) -> dict[str, HeldRole]:
    roles = {}
    for _, _, is_superuser, site, name, label, types, rights, *_ in rows:
        if is_superuser or (name == Role.OPERATOR and site is None):
            return {EVERY: BUILT_IN_ROLES[Role.OPERATOR]}
        if types is not None and site is not None:
            roles[site] = HeldRole(name, label, role_scope(types, rights, site))
        elif name == Role.AUDITOR and site is None:
            roles[EVERY] = AUDITOR
        elif name in BUILT_IN_ROLES and name != Role.OPERATOR:
            roles[site or EVERY] = BUILT_IN_ROLES[name].only_in(site) if site else BUILT_IN_ROLES[name]
    return roles
