from datetime import timedelta

from django.utils import timezone

from agents.gateway.models import ModelRequest
from cms.core.retention import forgotten_before
from cms.jobs.declaring import job

# The admin adds up this much of them.
_KEPT_AT_LEAST = timedelta(days=30)


@job(every=timedelta(hours=1))
def forget_old_model_requests() -> None:
    """Caps do not count from these rows."""
    if before := forgotten_before():
        ModelRequest.objects.filter(at__lt=min(before, timezone.now() - _KEPT_AT_LEAST)).delete()
