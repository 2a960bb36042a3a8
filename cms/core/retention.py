"""How long the logs are kept. Content, versions and events are kept until they are erased."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone


def retention_cutoff() -> datetime | None:
    """Log rows older than this are deleted. None means that they are kept for good."""
    days = settings.REMIT_CALL_LOG_DAYS
    return timezone.now() - timedelta(days=days) if days else None
