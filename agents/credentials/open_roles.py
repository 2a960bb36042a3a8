"""The roles to which an operator has opened a credential."""

from collections.abc import Sequence

from agents.credentials.models import Credential
from cms.core.errors import Invalid
from cms.people.held_roles import role_labels_by_site
from cms.permissions.roles import BUILT_IN_ROLES
from cms.schema.site_schema import SiteSchema
from cms.wording import listed, quoted


def clean_roles(names: Sequence[str], sites: Sequence[SiteSchema]) -> list[str]:
    by_site = role_labels_by_site([site.slug for site in sites])
    known = dict.fromkeys([*BUILT_IN_ROLES, *(name for labels in by_site.values() for name in labels)])
    for index, name in enumerate(names):
        if name not in known:
            raise Invalid.at(
                f"open_to.{index}", f"Its sites have no role {quoted(name)}. They have: {listed(known)}."
            )
    return list(dict.fromkeys(names))


def credentials_open_to_role(site: SiteSchema, role: str) -> list[str]:
    """A role cannot be removed while these name it, since a later one of that name would inherit them."""
    return [
        f"the credential {quoted(each.name)}"
        for each in Credential.objects.filter(revoked_at=None).order_by("name")
        if role in each.open_to and each.covers_site(site.slug)
    ]
