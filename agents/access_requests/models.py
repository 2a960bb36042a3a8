from django.db import models
from django.utils import timezone

from cms.core.columns import JsonText
from cms.core.models import UUIDModel


class AccessRequestStatus(models.TextChoices):
    OPEN = "open"
    GRANTED = "granted"
    DECLINED = "declined"


class AccessRequest(UUIDModel):
    credential = models.ForeignKey("credentials.Credential", models.PROTECT, related_name="access_requests")
    # The agent's own words.
    reason = models.TextField()
    # Grants by name, as they were sent. Checking the names then would tell the agent which of them exist.
    types = JsonText()
    status = models.CharField(
        max_length=10, choices=AccessRequestStatus.choices, default=AccessRequestStatus.OPEN
    )
    at = models.DateTimeField(default=timezone.now)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.CharField(max_length=150, blank=True)
    # The operator's words to the agent.
    comment = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Access request {self.id}"
