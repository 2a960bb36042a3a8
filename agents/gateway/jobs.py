from datetime import timedelta

from django.utils import timezone

from agents.gateway.models import ModelRequest
from cms.core.retention import retention_cutoff
from cms.jobs.decorator import job

# The admin adds up this much of them.
_KEPT_AT_LEAST = timedelta(days=30)


@job(every=timedelta(hours=1))
def forget_old_model_requests() -> None:
    """Deletes model requests past their retention. No cap is affected, since caps do not count from these rows."""
    if before := retention_cutoff():
        ModelRequest.objects.filter(at__lt=min(before, timezone.now() - _KEPT_AT_LEAST)).delete()
