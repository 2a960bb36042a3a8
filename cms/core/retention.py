"""How long the logs are kept. Content, versions and events are kept for good."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone


def forgotten_before() -> datetime | None:
    """None if nothing is ever forgotten."""
    days = settings.REMIT_CALL_LOG_DAYS
    return timezone.now() - timedelta(days=days) if days else None
