from django.conf import settings
from django.db import models
from django.utils import timezone

from cms.core.columns import ExactText


class PasswordLink(models.Model):
    """An invitation, or a link that resets a password. It works once."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="password_links")
    token_hash = ExactText(max_length=64, unique=True)
    # The person's address when the link was made. Correcting the address voids the link.
    email = models.CharField(max_length=254, blank=True)
    is_invitation = models.BooleanField()
    expires_at = models.DateTimeField()


class RoleFromGroup(models.Model):
    """A role that a group at the provider gave, and that goes when the group does."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="roles_from_groups")
    # A slug. Empty for every site.
    site = models.CharField(max_length=200, blank=True)
    role = models.CharField(max_length=200)
    # When the provider last named the group. Once that is too long ago, no password or token lets the person in.
    confirmed_at = models.DateTimeField(default=timezone.now)
    has_lapsed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "site"], name="one_role_from_groups")]


class CacheEntry(models.Model):
    """The table of Django's database cache, where all processes share allauth's rate limits and used codes."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
