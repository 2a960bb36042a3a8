"""Delivery tokens, which read a site's delivered types that are not public."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from pydantic import Field

from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.events import NewEvent, record_events, register_event
from cms.core.shapes import Label, Shape, parse
from cms.core.token_revocations import deferred_revocation, revoke_at_once
from cms.core.tokens import hash_token, new_token
from cms.delivery.models import DeliveryToken
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

TOKEN_PREFIX = "remit_delivery_"
CREATED = register_event("delivery_token.created", "created a delivery token")


class NewDeliveryToken(Shape):
    name: Label = Field("Delivery token", min_length=1, description="What uses it, such as `storefront`.")


def list_delivery_tokens(actor: Actor, site: SiteSchema) -> QuerySet[DeliveryToken]:
    actor.check(Action.MANAGE, site.resource)
    return DeliveryToken.objects.filter(site_id=site.id).order_by("-id")


def find_delivery_token(actor: Actor, site: SiteSchema, token_id: str) -> DeliveryToken:
    if found := list_delivery_tokens(actor, site).filter(id=token_id).first():
        return found
    raise NotFound(f"The site {quoted(site.slug)} has no delivery token {quoted(token_id)}.")


@transaction.atomic
def create_delivery_token(actor: Actor, site: SiteSchema, document: Any) -> tuple[DeliveryToken, str]:
    """Returns the token too, which is never seen again."""
    actor.check(Action.MANAGE, site.resource)
    name, token = parse(NewDeliveryToken, document).name, new_token(TOKEN_PREFIX)
    stored = DeliveryToken.objects.create(site_id=site.id, name=name, token_hash=hash_token(token))
    record_events(NewEvent(CREATED, actor.author, site.id, details={"delivery_token": stored.id}))
    return stored, token


def revoke_delivery_token(actor: Actor, site: SiteSchema, token_id: str) -> DeliveryToken:
    revoke_at_once(find_delivery_token(actor, site, token_id), actor.author, site.id, delivery_token=token_id)
    return find_delivery_token(actor, site, token_id)


def delivery_token_document(token: DeliveryToken) -> dict[str, Any]:
    return {
        "id": token.id,
        "name": token.name,
        "created_at": token.created_at,
        "revoked_at": token.revoked_at or deferred_revocation(token.id),
    }
