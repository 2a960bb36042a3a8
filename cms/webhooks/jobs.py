"""Emptying the outbox.

Webhooks take turns in lanes, each of which holds one thread at most. Every site has a lane, and all throttled
receivers share one, so hanging receivers cannot take up the worker.
"""

import time
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from cms.core.actor import System
from cms.core.events import NewEvent, record_events, register_event
from cms.core.locks.process_locks import process_lock
from cms.jobs import job
from cms.webhooks.back_off import RETRY_AFTER, asked_wait, throttle_wait, with_jitter
from cms.webhooks.models import Delivery, Webhook

KEEP_LOG = timedelta(days=30)
GONE = register_event("webhook.gone", "paused a webhook whose receiver is gone")
FAILING = register_event("webhook.failing", "found that a webhook keeps failing")
# The third attempt comes about a minute after the first, so a receiver's restart alarms nobody.
_ATTEMPTS_BEFORE_ALARM = 3
# After this long the job goes to the back of the queue, so that other work gets its turn.
_TURN_SECONDS = 5


@job(slow=True)
def send_due_deliveries(webhook_id: str) -> None:
    webhook = Webhook.objects.filter(id=webhook_id).first()
    if webhook is None:
        return
    lane, members = _lane_of(webhook)
    with process_lock(f"webhooks {lane}", wait=False) as held:
        if not held:
            return
        # Its own lock too, since it changes lanes when it is throttled or recovers.
        with process_lock(f"webhook {webhook_id}", wait=False) as is_free:
            if is_free:
                _take_turn(_due().filter(members, webhook=webhook_id))
    # After the locks are released, so that nothing is missed by a job that gave way to this one.
    waiting = sorted(_due().filter(members).values_list("webhook", flat=True).distinct())
    if waiting:
        send_due_deliveries.enqueue(next((each for each in waiting if each > webhook_id), waiting[0]))
    if is_free and webhook_id not in waiting and _due().filter(webhook=webhook_id).exists():
        send_due_deliveries.enqueue(webhook_id)


@job(every=timedelta(minutes=1))
def requeue_due_deliveries() -> None:
    """In case the job that should have sent one, or passed the turn on, has failed or lost its webhook."""
    for webhook_id in _due().values_list("webhook", flat=True).distinct():
        send_due_deliveries.enqueue(webhook_id)


@job(every=timedelta(hours=1))
def tend_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - KEEP_LOG).delete()


def _lane_of(webhook: Webhook) -> tuple[str, Q]:
    """The lane's name, and a condition for the deliveries in it."""
    if webhook.throttles:
        return "throttled", Q(webhook__throttles__gt=0)
    return f"of {webhook.site_id}", Q(webhook__throttles=0, webhook__site=webhook.site_id)


def _take_turn(due: QuerySet[Delivery]) -> None:
    from cms.webhooks.sending import attempt_delivery

    in_order = due.select_related("webhook__site", "event").order_by("next_attempt_at", "id")
    turn_ends = time.monotonic() + _TURN_SECONDS
    while delivery := in_order.first():
        _log(delivery, *attempt_delivery(delivery))
        if time.monotonic() >= turn_ends:
            return


def _due() -> QuerySet[Delivery]:
    now = timezone.now()
    is_open = Q(webhook__throttled_until=None) | Q(webhook__throttled_until__lte=now)
    return Delivery.objects.filter(is_open, next_attempt_at__lte=now, webhook__active=True)


@transaction.atomic
def _log(delivery: Delivery, outcome: dict[str, Any], retry_after: str) -> None:
    webhook, waits = delivery.webhook, RETRY_AFTER[len(delivery.attempts) :]
    status, again, now = Delivery.Status.FAILED, None, timezone.now()
    asked = asked_wait(retry_after, now)
    pause = throttle_wait(outcome, asked, webhook.throttles)
    until = None if pause is None else now + with_jitter(pause)
    if outcome["error"] is None:
        status = Delivery.Status.DELIVERED
        # After a resend, the same event may still be waiting for its next attempt.
        retries = webhook.deliveries.filter(event_id=delivery.event_id, next_attempt_at__isnull=False)
        retries.exclude(attempts=[]).update(status=status, next_attempt_at=None)
    elif outcome["status"] == HTTPStatus.GONE:
        if Webhook.objects.filter(id=webhook.id, url=webhook.url).update(active=False):
            _record(GONE, webhook)
    elif waits:
        status, again = Delivery.Status.PENDING, now + with_jitter(max(waits[0], asked))
        again = max(again, until or again)
        send_due_deliveries.enqueue_at(again, webhook.id)
    Delivery.objects.filter(id=delivery.id).update(
        status=status, next_attempt_at=again, attempts=[*delivery.attempts, outcome]
    )
    throttles = _throttle(webhook, until)
    # While it is throttled, each attempt may be another delivery's first.
    _count_failures(webhook, 0 if outcome["error"] is None else max(len(delivery.attempts) + 1, throttles))


def _throttle(webhook: Webhook, until: datetime | None) -> int:
    throttles = min(webhook.throttles + 1, len(RETRY_AFTER)) if until else 0
    if throttles or webhook.throttles:
        Webhook.objects.filter(id=webhook.id, url=webhook.url).update(
            throttles=throttles, throttled_until=until
        )
    if until:
        send_due_deliveries.enqueue_at(until, webhook.id)
    return throttles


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
