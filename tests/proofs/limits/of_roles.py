"""Limits on roles."""

from cms.people.models import CustomRole
from tests.proofs.limits.case import limit
from tests.proofs.limits.environment import fresh_name
from tests.proofs.limits.of_review import leave_only


def role(bench, **sent):
    return bench.post("roles", **{"name": fresh_name(), "types": {"asset": {"operations": ["read"]}}} | sent)


@limit("Types in a role", 1000, "RoleChange.types", far=10)
def types(bench, size):
    return role(bench, types={f"t{each}": {"operations": ["read", "create"]} for each in range(size)})


limit("Rights in a role", 20, "RoleChange.rights")(lambda bench, size: role(bench, rights=["export"] * size))
limit("Characters in a role's name", 64)(lambda bench, size: role(bench, name="r" * size))


@limit("Roles of a site, beside the built-in ones", 100, "ROLES_PER_SITE", status=413, far=2)
def roles(bench, size):
    leave_only(CustomRole, bench, size - 1)
    return role(bench)
