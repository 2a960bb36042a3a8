"""Reading webhooks and their delivery log."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from cms.changesets.models import ChangeSet
from cms.core.actor import Actor, System
from cms.core.errors import NotFound
from cms.core.paging import KeysetPaginator, Page, Paging, paginate
from cms.entries.reading.event_lists import event_document
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema, get_cached_site
from cms.webhooks.entry_payloads import entry_payloads
from cms.webhooks.event_filter import FOR_OPERATORS
from cms.webhooks.models import Delivery, Webhook
from cms.wording import quoted

TROUBLED = "troubled"


def find_webhook(actor: Actor, site: SiteSchema, webhook_id: str) -> Webhook:
    actor.check(Action.MANAGE, site.resource)
    if webhook := Webhook.objects.select_related("site").filter(site=site.id, id=webhook_id).first():
        return webhook
    raise NotFound(f"The site {quoted(site.slug)} has no webhook {quoted(webhook_id)}.")


def list_webhooks(actor: Actor, site: SiteSchema, paging: Paging) -> Page:
    actor.check(Action.MANAGE, site.resource)
    webhooks = KeysetPaginator(Webhook.objects.filter(site=site.id))
    return paginate(webhooks, paging, lambda rows: map(webhook_document, rows), name=f"webhooks {site.id}")


def find_delivery(actor: Actor, site: SiteSchema, webhook_id: str, delivery_id: str) -> Delivery:
    if delivery := _readable_deliveries(actor, site, webhook_id).filter(id=delivery_id).first():
        return delivery
    raise NotFound(f"This webhook has no delivery {quoted(delivery_id)}. The log keeps 30 days.")


def list_deliveries(
    actor: Actor, site: SiteSchema, webhook_id: str, paging: Paging, *, status: str | None = None
) -> Page:
    """Newest first. `TROUBLED` as the status gives the failed ones, and those that wait for another attempt."""
    deliveries = _readable_deliveries(actor, site, webhook_id).select_related("event")
    if status == TROUBLED:
        deliveries = deliveries.exclude(status=Delivery.Status.DELIVERED).exclude(attempts=[])
    elif status:
        deliveries = deliveries.filter(status=status)
    log = KeysetPaginator(deliveries, descending=True)

    def show(rows: list[Delivery]) -> list[dict[str, Any]]:
        of_entries = entry_payloads(site, [row.event for row in rows])
        return [delivery_document(row, of_entries) for row in rows]

    return paginate(log, paging, show, name=f"deliveries {webhook_id}")


def _readable_deliveries(actor: Actor, site: SiteSchema, webhook_id: str) -> QuerySet[Delivery]:
    deliveries = find_webhook(actor, site, webhook_id).deliveries.all()
    return deliveries if actor.can(Action.ADMINISTER, INSTALLATION) else deliveries.exclude(FOR_OPERATORS)


def webhook_document(webhook: Webhook) -> dict[str, Any]:
    return {
        name: getattr(webhook, name)
        for name in ("id", "name", "url", "events", "active", "format", "status", "created_at")
    }


def delivery_document(delivery: Delivery, of_entries: Mapping[str, Any] | None = None) -> dict[str, Any]:
    state = {
        name: getattr(delivery, name) for name in ("status", "created_at", "next_attempt_at", "attempts")
    }
    payload = webhook_payload(delivery, of_entries)
    return {"id": delivery.id, "event": delivery.event.name} | state | {"payload": payload}


def webhook_payload(delivery: Delivery, of_entries: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The event as REST shows it, with its `entry_payloads`. A page of deliveries passes those of all."""
    event, site = delivery.event, delivery.webhook.site
    schema = get_cached_site(site.slug, site.stamp) if event.site_id else None
    data = event_document(System("webhooks"), schema, event)
    if schema and event.entry_id:
        data |= (of_entries or entry_payloads(schema, [event]))[event.id]
    if event.name.startswith("credential."):
        # Its settings may name other sites.
        data = {key: value for key, value in data.items() if key not in ("before", "after")}
        if undoing := data.get("change_sets"):
            data["change_sets"] = list(
                ChangeSet.objects.filter(id__in=undoing, site=site).values_list("id", flat=True)
            )
    return {
        "type": event.name,
        "timestamp": event.at,
        "data": data,
    }
