"""Roles as scopes: the built-in ones, a site's own, and all that one person holds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from cms.permissions.resources import Action
from cms.permissions.scope import EVERY, OPERATIONS, REVIEW_OPERATIONS, Grant, Scope

ROLE_OPERATIONS = (*OPERATIONS, *REVIEW_OPERATIONS)
RIGHTS = ("definitions", "override", "import", "export", "manage")
_HOLDER = "Your role"


class Role(StrEnum):
    """The built-in roles. Up to `operator`, each holds all that the one before it does."""

    VIEWER = "viewer"
    AUTHOR = "author"
    EDITOR = "editor"
    MANAGER = "manager"
    OPERATOR = "operator"
    AUDITOR = "auditor"


@dataclass(frozen=True)
class HeldRole:
    name: str
    label: str
    scope: Scope

    def only_in(self, slug: str) -> "HeldRole":
        return HeldRole(self.name, self.label, replace(self.scope, sites=(slug,)))


def role_scope(types: Mapping[str, Mapping[str, Any]], rights: Collection[str], site: str = EVERY) -> Scope:
    """From a role's stored grants. Whatever is stored, it gets no right over the installation."""
    grants = {name: Grant.load(grant, ROLE_OPERATIONS) for name, grant in types.items()}
    held = {each for each in rights if each in RIGHTS and each != "definitions"}
    scope = Scope((site,), grants, "definitions" in rights, holder=_HOLDER)
    if any(each.operations not in ((), ("read",)) for each in grants.values()):
        held.add(Action.PREVIEW)
    if not scope.reads_everything:
        # A webhook or a delivery setting would show it the rest.
        held.discard(Action.MANAGE)
    elif Action.MANAGE in held or any(
        set(REVIEW_OPERATIONS) & set(each.operations) for each in grants.values()
    ):
        # Other actors' incidents and reasons are free text, which may quote any entry.
        held.add(Action.REVIEW)
    return replace(scope, rights=frozenset(held))


def person_scope(roles: Mapping[str, HeldRole]) -> Scope:
    """`roles` is by site, with `*` for the role that holds wherever no other does."""
    if len(roles) == 1:
        return next(iter(roles.values())).scope
    by_site = {site: role.scope for site, role in roles.items()}
    # A role in one site takes nothing from a right over the installation.
    rights = by_site[EVERY].rights & {Action.AUDIT} if EVERY in by_site else frozenset()
    return Scope(tuple(sorted(roles)), {}, definitions=False, holder=_HOLDER, rights=rights, by_site=by_site)


_EVERYTHING = {EVERY: {"operations": list(ROLE_OPERATIONS)}}
# As a site's own roles are stored.
BUILT_IN_GRANTS: dict[str, tuple[dict[str, Any], list[str]]] = {
    Role.VIEWER: ({EVERY: {"operations": ["read"]}}, []),
    Role.AUTHOR: ({EVERY: {"operations": ["read", "create", "update"]}}, []),
    Role.EDITOR: (_EVERYTHING, [each for each in RIGHTS if each != "manage"]),
    Role.MANAGER: (_EVERYTHING, list(RIGHTS)),
}
BUILT_IN_ROLES = {
    str(name): HeldRole(str(name), name.capitalize(), role_scope(*grants))
    for name, grants in BUILT_IN_GRANTS.items()
}
_MANAGER = BUILT_IN_ROLES[Role.MANAGER].scope
OPERATOR = replace(_MANAGER, rights=_MANAGER.rights | {Action.ADMINISTER, Action.AUDIT})
BUILT_IN_ROLES[Role.OPERATOR.value] = HeldRole(Role.OPERATOR.value, "Operator", OPERATOR)
# Held only in every site. It is not among those above, so a site may have a role of its own by that name.
AUDITOR = HeldRole(
    Role.AUDITOR.value,
    "Auditor",
    replace(BUILT_IN_ROLES[Role.VIEWER].scope, rights=frozenset({Action.AUDIT})),
)
