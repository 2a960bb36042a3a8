from django.db import models
from django.db.models import Q
from django.utils import timezone

from cms.core.columns import ExactText
from cms.core.models import AuthoredModel, Site, UUIDModel


class Incident(UUIDModel, AuthoredModel):
    """Something suspicious that a person should look at. Its author is who reported it."""

    # None when it is about a credential, and so about every site.
    site = models.ForeignKey(Site, models.PROTECT, null=True, related_name="+")
    credential = models.ForeignKey(
        "credentials.Credential", models.PROTECT, null=True, related_name="incidents"
    )
    entry_id = ExactText(max_length=36, null=True)
    # The entry's draft when it was reported: the text may be cleaned up before anyone looks.
    entry_version = models.PositiveIntegerField(null=True)
    summary = models.TextField()
    at = models.DateTimeField(default=timezone.now)
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.CharField(max_length=150, blank=True)

    class Meta:
        indexes = [models.Index(fields=["site", "id"], name="incident_open", condition=Q(resolved_at=None))]

    @property
    def status(self) -> str:
        return "resolved" if self.resolved_at else "open"
