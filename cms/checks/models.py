from django.db import models
from django.utils import timezone

from cms.core.columns import ExactText, JsonText
from cms.core.models import Site, UUIDModel


class Check(UUIDModel):
    site = models.ForeignKey(Site, models.PROTECT, related_name="+", db_index=False)
    name = ExactText(max_length=64)
    kind = models.CharField(max_length=64)
    # Type names. Empty means every type.
    types = JsonText(default=list)
    severity = models.CharField(max_length=5)
    config = JsonText(default=dict)
    # For each field that `config` names, its id in each type that had it.
    field_ids = JsonText(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_check_a_name")]

    def __str__(self) -> str:
        return self.name


class Verdict(models.Model):
    """What a slow check said of one change. The same change never gets a second opinion."""

    # Covers the check's settings, and the values that go live with those that they replace.
    key = ExactText(primary_key=True, max_length=64)
    # running, passed, failed or error
    status = models.CharField(max_length=10, default="running")
    # Each is [place among the subjects, field id, message].
    flags = JsonText(default=list)
    # Type name to the ids of the fields that the check was shown.
    shown = JsonText(default=dict)
    # Whoever is asking holds it until then, so that nobody pays for the same question twice.
    held_until = models.DateTimeField(null=True)
    updated_at = models.DateTimeField(default=timezone.now)
