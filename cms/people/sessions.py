"""Ending a person's sessions, and the block after too many wrong passwords."""

from datetime import datetime

from axes.helpers import get_cool_off
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core import signing
from django.db.models import Max, Sum
from django.utils import timezone

from cms.people.users import User


def end_sessions(user: User, *, keep: str | None = None) -> None:
    """`keep` is the key of a session that goes on."""
    store, theirs = SessionStore(), []
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).exclude(session_key=keep)
    for key, data in sessions.values_list("session_key", "session_data").iterator():
        try:
            if signing.loads(data, salt=store.key_salt).get(SESSION_KEY) == str(user.pk):
                theirs.append(key)
        except signing.BadSignature:
            continue
    Session.objects.filter(session_key__in=theirs).delete()


def password_blocks(user: User) -> dict[str, datetime | None]:
    """The addresses from which this person's password is refused, and until when."""
    cool_off = get_cool_off()
    attempts = AccessAttempt.objects.filter(username=user.username)
    if cool_off:
        attempts = attempts.filter(attempt_time__gte=timezone.now() - cool_off)
    totals = attempts.values("ip_address").annotate(
        failures=Sum("failures_since_start"), last=Max("attempt_time")
    )
    return {
        each["ip_address"]: each["last"] + cool_off if cool_off else None
        for each in totals.filter(failures__gte=settings.AXES_FAILURE_LIMIT)
    }


def lift_password_blocks(user: User) -> None:
    AccessAttempt.objects.filter(username=user.username).delete()
