from typing import Any

from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.people.held_roles import role_labels_by_site
from cms.people.models import CustomRole
from cms.permissions.resources import Action
from cms.permissions.roles import BUILT_IN_GRANTS, BUILT_IN_ROLES
from cms.schema.site_schema import SiteSchema
from cms.scopes.serializing import grant_document
from cms.wording import did_you_mean, quoted


def role_labels(site: SiteSchema) -> dict[str, str]:
    return role_labels_by_site([site.slug])[site.slug]


def list_roles(actor: Actor, site: SiteSchema) -> list[CustomRole]:
    """The built-in ones come first, and are not stored."""
    actor.check(Action.MANAGE, site.resource)
    built_in = [
        CustomRole(
            site_id=site.id, name=str(name), label=BUILT_IN_ROLES[name].label, types=types, rights=rights
        )
        for name, (types, rights) in BUILT_IN_GRANTS.items()
    ]
    return [*built_in, *CustomRole.objects.filter(site_id=site.id).order_by("name")]


def find_role(actor: Actor, site: SiteSchema, name: str) -> CustomRole:
    roles = {role.name: role for role in list_roles(actor, site)}
    if name not in roles:
        raise NotFound(f"{quoted(site.slug)} has no role {quoted(name)}. {did_you_mean(name, roles)}")
    return roles[name]


def role_document(site: SiteSchema, role: CustomRole) -> dict[str, Any]:
    return {
        "name": role.name,
        "label": role.label,
        "built_in": role.name in BUILT_IN_ROLES,
        "types": {name: grant_document(grant, site.field_names) for name, grant in role.types.items()},
        "rights": role.rights,
    }
