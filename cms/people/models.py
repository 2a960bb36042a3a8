from django.conf import settings
from django.db import models
from django.db.models import Q

from cms.core.columns import ExactText, JsonText
from cms.core.models import Site, UUIDModel
from cms.permissions.roles import HeldRole, role_scope


class CustomRole(UUIDModel):
    """A role that a site has beside the built-in ones. Its name never changes, since rules and members hold it."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="roles", db_index=False)
    name = ExactText(max_length=64)
    label = models.CharField(max_length=200)
    # Type name to grant, as a credential's scope stores them.
    types = JsonText(default=dict)
    rights = JsonText(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_role_of_a_name")]

    def held_in(self, slug: str) -> HeldRole:
        return HeldRole(self.name, self.label, role_scope(self.types, self.rights, slug))


class Membership(UUIDModel):
    """A person's role in one site. With no site, it holds wherever the person has no other."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="members")
    role = ExactText(max_length=64)
    # None for a built-in role.
    custom_role = models.ForeignKey(CustomRole, models.RESTRICT, null=True, related_name="members")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "site"], name="one_role_in_a_site"),
            models.UniqueConstraint(fields=["user"], condition=Q(site=None), name="one_role_in_every_site"),
        ]
