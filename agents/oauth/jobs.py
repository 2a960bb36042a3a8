from datetime import timedelta

from django.utils import timezone
from oauth2_provider.models import Application, clear_expired

from cms.jobs.decorator import job

KEEP_UNUSED_CLIENTS = timedelta(days=7)


@job(every=timedelta(hours=1))
def forget_expired_tokens() -> None:
    """Keeps a client that was ever approved, since it remembers its id and will use it again."""
    clear_expired()
    Application.objects.filter(consents=None, created__lt=timezone.now() - KEEP_UNUSED_CLIENTS).delete()
