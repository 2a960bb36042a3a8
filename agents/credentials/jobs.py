from datetime import timedelta

from django.utils import timezone

from agents.credentials.models import TaskToken
from cms.jobs.decorator import job

# For this long, a late call is still told that its token expired, and not that it is unknown.
_KEPT_AFTER_EXPIRY = timedelta(hours=1)


@job(every=timedelta(hours=1))
def delete_expired_task_tokens() -> None:
    TaskToken.objects.filter(expires_at__lt=timezone.now() - _KEPT_AFTER_EXPIRY).delete()
