"""One attempt at a delivery, signed to Standard Webhooks."""

import time
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from cms.outbound.client import OutboundError, describe_status, send
from cms.schema.site_schema import get_cached_site
from cms.webhooks.models import Delivery, Webhook
from cms.webhooks.queries import webhook_payload
from cms.webhooks.slack import slack_message

SECONDS_TO_ANSWER = 15
SECRET_OVERLAP = timedelta(days=1)
_LOGGED_BYTES = 500


def attempt_delivery(delivery: Delivery) -> tuple[dict[str, Any], str]:
    """Returns what the log keeps, in which `error` is None if the receiver took it, and any `Retry-After`."""
    now, started = timezone.now(), time.monotonic()
    body = orjson.dumps(_message(delivery), option=orjson.OPT_UTC_Z)
    headers = _headers(delivery.webhook, delivery.event_id, now, body)
    outcome: dict[str, Any]
    retry_after = ""
    try:
        reply = send(
            "POST",
            delivery.webhook.url,
            body=body,
            headers=headers,
            seconds=SECONDS_TO_ANSWER,
            keep_bytes=_LOGGED_BYTES,
        )
    except OutboundError as error:
        outcome = {"status": None, "error": str(error)[:_LOGGED_BYTES], "response": None}
    else:
        retry_after = reply.headers.get("retry-after", "")
        outcome = {
            "status": reply.status,
            "error": None if 200 <= reply.status < 300 else describe_status(reply.status),
            "response": reply.body.decode(errors="replace"),
        }
    at = now.isoformat().replace("+00:00", "Z")
    return {"at": at, "ms": round((time.monotonic() - started) * 1000)} | outcome, retry_after


def _message(delivery: Delivery) -> dict[str, Any]:
    if delivery.webhook.format == Webhook.Format.SLACK:
        site = delivery.webhook.site
        return slack_message(get_cached_site(site.slug, site.stamp), delivery.event)
    return webhook_payload(delivery)


def _headers(webhook: Webhook, message_id: str, now: datetime, body: bytes) -> dict[str, str]:
    secrets = [webhook.secret]
    if webhook.rotated_at and now < webhook.rotated_at + SECRET_OVERLAP:
        secrets.append(webhook.previous_secret)
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Signer(each).sign(message_id, now, body.decode()) for each in secrets),
    }
