"""A site's own roles. Who holds them is not exported, since people belong to the installation."""

from collections.abc import Mapping, Sequence
from typing import Any

from cms.core.errors import Invalid
from cms.core.shapes import parse
from cms.people.models import CustomRole
from cms.permissions.roles import BUILT_IN_ROLES, role_scope
from cms.roles.actions import NewRole
from cms.roles.queries import role_document
from cms.schema.site_schema import SiteSchema

_COLUMNS = ("name", "label", "types", "rights")


def role_rows(site: SiteSchema) -> list[Any]:
    """As stored, by field id: a condition on a field that was dropped must go on matching nothing."""
    return list(CustomRole.objects.filter(site_id=site.id).order_by("name").values(*_COLUMNS))


def restore_roles(site: SiteSchema, rows: Sequence[Mapping[str, Any]]) -> None:
    """A role that the site already has under that name stays, with its members."""
    taken = {*BUILT_IN_ROLES, *CustomRole.objects.filter(site_id=site.id).values_list("name", flat=True)}
    for row in rows:
        role = CustomRole(site_id=site.id, **{column: row[column] for column in _COLUMNS})
        try:
            role_scope(role.types, role.rights)
            shown = role_document(site, role)
            parse(NewRole, {column: shown[column] for column in _COLUMNS})
        except Invalid as invalid:
            raise Invalid(invalid.under("roles")) from None
        if role.name not in taken:
            role.save()
