"""Housekeeping."""

from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from cms.core.idempotency import FORM_SENDER
from cms.core.models import IdempotencyRecord
from cms.jobs.decorator import job

KEEP_SUCCESSFUL = timedelta(hours=1)
KEEP_FAILED = timedelta(days=30)
KEEP_IDEMPOTENCY_KEYS = timedelta(days=7)
KEEP_FORM_ANSWERS = timedelta(hours=1)


@job(every=timedelta(minutes=15))
def prune_finished_jobs() -> None:
    now = timezone.now()
    DBTaskResult.objects.successful().filter(finished_at__lt=now - KEEP_SUCCESSFUL).delete()
    DBTaskResult.objects.failed().filter(finished_at__lt=now - KEEP_FAILED).delete()


@job(every=timedelta(days=1))
def clear_expired_sessions() -> None:
    call_command("clearsessions")


@job(every=timedelta(hours=1))
def forget_idempotency_keys() -> None:
    IdempotencyRecord.objects.filter(at__lt=timezone.now() - KEEP_IDEMPOTENCY_KEYS).delete()
    IdempotencyRecord.objects.filter(actor_id=FORM_SENDER, at__lt=timezone.now() - KEEP_FORM_ANSWERS).delete()
