"""Roles that follow a person's groups at the provider. A role that was given by hand is left alone."""

import logging
from typing import Any

from django.conf import settings

from cms.core.actor import Actor, Role
from cms.core.errors import Forbidden, Invalid, NotFound
from cms.people.held_roles import load_roles
from cms.people.members import set_role
from cms.people.users import User
from cms.permissions.scope import EVERY
from cms.signin.models import RoleFromGroup

logger = logging.getLogger(__name__)


def roles_for_claims(claims: dict[str, Any]) -> dict[str, str]:
    """By site, where "" is every site. Of several for one site, the first in REMIT_OIDC_ROLES holds."""
    groups = _groups(claims)
    roles: dict[str, str] = {}
    for each in settings.REMIT_OIDC["roles"]:
        if each["group"] in groups:
            roles.setdefault(each["site"], each["role"])
    return {"": Role.OPERATOR.value} if roles.get("") == Role.OPERATOR else roles


def apply_group_roles(actor: Actor, user: User, roles: dict[str, str]) -> None:
    for given in RoleFromGroup.objects.filter(user=user):
        is_held = held_role(user, given.site) == given.role
        if is_held and roles.get(given.site) == given.role:
            continue
        given.delete()
        if is_held:
            try:
                set_role(actor, user.username, None, given.site or None)
            except Invalid as last_operator:
                reason = last_operator.field_errors[0].message
                raise Forbidden(f"Your groups no longer make you an operator, but {reason}") from None
    for site, role in sorted(roles.items()):
        if held_role(user, site) is None and held_role(user, "") != Role.OPERATOR:
            try:
                set_role(actor, user.username, role, site or None)
            except (Invalid, NotFound) as problem:
                # One stale line, such as a removed site's, must not lock everybody out.
                logger.error("REMIT_OIDC_ROLES names a role that cannot be given: %s", problem.detail)
            else:
                RoleFromGroup.objects.create(user=user, site=site, role=role)


def held_role(user: User, site: str) -> str | None:
    role = load_roles(user).get(site or EVERY)
    return role.name if role else None


def _groups(claims: dict[str, Any]) -> list[Any]:
    """The claim's name may be a path, as Keycloak's `realm_access.roles` is, or an address that holds dots."""
    name = settings.REMIT_OIDC["groups_claim"]
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return found if isinstance(found, list) else [found]
