from django.db import models
from django.utils import timezone

from cms.core.columns import ExactText
from cms.core.models import Site, UUIDModel


class DeliveryToken(UUIDModel):
    site = models.ForeignKey(Site, models.PROTECT)
    name = models.CharField(max_length=200)
    token_hash = ExactText(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)
