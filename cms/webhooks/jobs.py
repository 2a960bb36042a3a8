"""Emptying the outbox. A webhook gets one request at a time, so a slow receiver holds only one thread."""

import time
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cms.core.actor import System
from cms.core.events import NewEvent, record_events, register_event
from cms.core.process_locks import process_lock
from cms.jobs import job
from cms.webhooks.models import Delivery, Webhook

RETRY_AFTER = [timedelta(seconds=5), *(timedelta(minutes=each) for each in (1, 5, 30, 120, 300, 600, 1440))]
KEEP_LOG = timedelta(days=30)
GONE = register_event("webhook.gone", "paused a webhook whose receiver is gone")
FAILING = register_event("webhook.failing", "found that a webhook keeps failing")
# The third attempt comes about a minute after the first, so a receiver's restart alarms nobody.
_ATTEMPTS_BEFORE_ALARM = 3
# After this long the job goes to the back of the queue, so that other work gets its turn.
_TURN_SECONDS = 5


@job(slow=True)
def send_due_deliveries(webhook_id: str) -> None:
    from cms.webhooks.sending import attempt_delivery

    due, turn_ends = _due().filter(webhook=webhook_id), time.monotonic() + _TURN_SECONDS
    with process_lock(f"webhook {webhook_id}", wait=False) as held:
        if not held:
            return
        in_order = due.select_related("webhook__site", "event").order_by("next_attempt_at", "id")
        while time.monotonic() < turn_ends and (delivery := in_order.first()):
            _log(delivery, attempt_delivery(delivery))
    # After the lock is released, so that nothing is missed by a job that gave way to this one.
    if _due().filter(webhook=webhook_id).exists():
        send_due_deliveries.enqueue(webhook_id)


@job(every=timedelta(hours=1))
def tend_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - KEEP_LOG).delete()
    # Queues due deliveries again, in case the job that should have sent one has failed.
    for webhook_id in _due().values_list("webhook", flat=True).distinct():
        send_due_deliveries.enqueue(webhook_id)


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(next_attempt_at__lte=timezone.now(), webhook__active=True)


@transaction.atomic
def _log(delivery: Delivery, outcome: dict[str, Any]) -> None:
    webhook, waits = delivery.webhook, RETRY_AFTER[len(delivery.attempts) :]
    status, again = Delivery.Status.FAILED, None
    if outcome["error"] is None:
        status = Delivery.Status.DELIVERED
        # After a resend, the same event may still be waiting for its next attempt.
        retries = webhook.deliveries.filter(event_id=delivery.event_id, next_attempt_at__isnull=False)
        retries.exclude(attempts=[]).update(status=status, next_attempt_at=None)
    elif outcome["status"] == HTTPStatus.GONE:
        if Webhook.objects.filter(id=webhook.id, url=webhook.url).update(active=False):
            _record(GONE, webhook)
    elif waits:
        status, again = Delivery.Status.PENDING, timezone.now() + waits[0]
        send_due_deliveries.enqueue_at(again, webhook.id)
    Delivery.objects.filter(id=delivery.id).update(
        status=status, next_attempt_at=again, attempts=[*delivery.attempts, outcome]
    )
    _count_failures(webhook, 0 if outcome["error"] is None else len(delivery.attempts) + 1)


def _count_failures(webhook: Webhook, attempts: int) -> None:
    before = webhook.failed_attempts
    after = attempts and max(before, attempts)
    is_changed = after != before and Webhook.objects.filter(id=webhook.id, url=webhook.url).update(
        failed_attempts=after
    )
    if is_changed and before < _ATTEMPTS_BEFORE_ALARM <= after:
        _record(FAILING, webhook)


def _record(name: str, webhook: Webhook) -> None:
    record_events(NewEvent(name, System("webhooks").author, webhook.site_id, details={"webhook": webhook.id}))
