"""What these tables hold, for erasure."""

from django.db.models import Q

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText("signin.PasswordLink", "Invitations and reset links", erased=["email"], drop=True),
    StoredText("signin.RoleFromGroup", free=["site", "role"], removed_with_site=lambda slug: Q(site=slug)),
    StoredText("signin.CacheEntry", free=["value"]),
)
