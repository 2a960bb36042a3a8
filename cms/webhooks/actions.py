"""Managing webhooks. Operators only."""

import base64
import secrets
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from cms.core.actor import Actor
from cms.core.errors import TooLarge, WrongStatus
from cms.core.events import NewEvent, record_events, register_event
from cms.core.ids import new_id
from cms.core.locks.process_locks import transaction_lock
from cms.core.models import Site
from cms.core.shapes import parse
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema
from cms.webhooks.event_filter import DRAFT_EDITS, FOR_OPERATORS, USUAL_EVENTS, matches_any_pattern
from cms.webhooks.jobs import send_due_deliveries
from cms.webhooks.models import Delivery, Webhook
from cms.webhooks.outbox import queue_for_webhook
from cms.webhooks.queries import find_delivery, find_webhook
from cms.webhooks.shapes import NewWebhook, WebhookChange

CREATED = register_event("webhook.created", "added a webhook")
UPDATED = register_event("webhook.updated", "changed a webhook")
DELETED = register_event("webhook.deleted", "removed a webhook")
ROTATED = register_event("webhook.rotated", "replaced the secret of a webhook")
TESTED = register_event("webhook.tested", "tested a webhook")
RESENT = register_event("webhook.resent", "resent a delivery of a webhook")

WEBHOOKS_PER_SITE = 50
_WEBHOOK_LOCKS = 0x52454D57


@transaction.atomic
def create_webhook(actor: Actor, site: SiteSchema, document: Any) -> Webhook:
    """Show the result's `secret` once."""
    actor.check(Action.MANAGE, site.resource)
    new = parse(NewWebhook, document)
    if Webhook.objects.filter(site=site.id).count() >= WEBHOOKS_PER_SITE:
        raise TooLarge(f"A site may have {WEBHOOKS_PER_SITE} webhooks. Remove one.", limit=WEBHOOKS_PER_SITE)
    webhook = Webhook.objects.create(
        site_id=site.id,
        url=new.url,
        name=new.name or (urlsplit(new.url).hostname or "")[:200],
        events=new.events or list(USUAL_EVENTS),
        set_by_operator=actor.can(Action.ADMINISTER, INSTALLATION),
        active=new.active is not False,
        format=new.format or Webhook.Format.STANDARD,
        secret=new_webhook_secret(),
    )
    _note_draft_edits(site)
    _record(CREATED, actor, webhook)
    return webhook


@transaction.atomic
def update_webhook(actor: Actor, site: SiteSchema, webhook_id: str, document: Any) -> Webhook:
    webhook = find_webhook(actor, site, webhook_id)
    sent = parse(WebhookChange, document).model_dump(exclude_none=True)
    changed = {name: value for name, value in sent.items() if value != getattr(webhook, name)}
    if changed:
        # A new receiver has not failed yet.
        afresh = {"failed_attempts": 0, "throttles": 0, "throttled_until": None} if "url" in changed else {}
        Webhook.objects.filter(id=webhook.id).update(**changed, **afresh)
        if "url" in changed or "events" in changed:
            _note_who_set_it(actor, webhook)
            _note_draft_edits(site)
        _record(UPDATED, actor, webhook, settings=list(changed))
    if changed.get("active") or "url" in changed:
        send_due_deliveries.enqueue(webhook.id)
    return find_webhook(actor, site, webhook_id)


@transaction.atomic
def delete_webhook(actor: Actor, site: SiteSchema, webhook_id: str) -> None:
    """Its delivery log goes with it, and so does whatever was still to be sent."""
    webhook = find_webhook(actor, site, webhook_id)
    _record(DELETED, actor, webhook)
    webhook.delete()
    _note_draft_edits(site)


@transaction.atomic
def rotate_secret(actor: Actor, site: SiteSchema, webhook_id: str) -> Webhook:
    """The old secret signs too for a day, so that the receiver can change over without missing anything."""
    webhook = find_webhook(actor, site, webhook_id)
    webhook.previous_secret, webhook.secret, webhook.rotated_at = (
        webhook.secret,
        new_webhook_secret(),
        timezone.now(),
    )
    webhook.save(update_fields=["previous_secret", "secret", "rotated_at"])
    _record(ROTATED, actor, webhook)
    return webhook


@transaction.atomic
def send_test(actor: Actor, site: SiteSchema, webhook_id: str) -> Delivery:
    webhook = find_webhook(actor, site, webhook_id)
    return _send(webhook, _record(TESTED, actor, webhook).id)


@transaction.atomic
def resend(actor: Actor, site: SiteSchema, webhook_id: str, delivery_id: str) -> Delivery:
    """Makes a new delivery of the same event, with the same `webhook-id`. The old one stays in the log."""
    delivery = find_delivery(actor, site, webhook_id, delivery_id)
    _record(RESENT, actor, delivery.webhook, delivery=delivery.id)
    return _send(delivery.webhook, delivery.event_id)


def _note_who_set_it(actor: Actor, webhook: Webhook) -> None:
    is_operator = actor.can(Action.ADMINISTER, INSTALLATION)
    Webhook.objects.filter(id=webhook.id).update(set_by_operator=is_operator)
    if not is_operator:
        webhook.deliveries.filter(FOR_OPERATORS).delete()


def _note_draft_edits(site: SiteSchema) -> None:
    transaction_lock(_WEBHOOK_LOCKS, site.slug, exclusive=True)
    asked = Webhook.objects.filter(site=site.id).values_list("events", flat=True)
    sends = any(matches_any_pattern(patterns, name) for patterns in asked for name in DRAFT_EDITS)
    Site.objects.filter(id=site.id, sends_draft_edits=not sends).update(
        sends_draft_edits=sends, stamp=new_id()
    )


def _send(webhook: Webhook, event_id: str) -> Delivery:
    if not webhook.active:
        raise WrongStatus("This webhook is paused. Make it active first.")
    # A person who asks for a request now is not made to wait out a throttle.
    Webhook.objects.filter(id=webhook.id).update(throttled_until=None)
    return queue_for_webhook(webhook, [event_id], timezone.now())[0]


def _record(name: str, actor: Actor, webhook: Webhook, **details: Any) -> NewEvent:
    event = NewEvent(name, actor.author, webhook.site_id, details={"webhook": webhook.id} | details)
    record_events(event)
    return event


def new_webhook_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
