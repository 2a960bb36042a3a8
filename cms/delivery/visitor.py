"""Whoever reads through delivery, as an actor. It sees the types and fields that the site lists, and writes nothing."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from django.core import signing
from django.db.models import QuerySet

from cms.core.actor import Actor, Author, TypeDefinition
from cms.core.db.compiled_queries import Rows, compiled_query
from cms.core.errors import CredentialRefused, Forbidden, NotFound, Problem
from cms.core.token_revocations import deferred_revocation
from cms.core.tokens import hash_token
from cms.delivery.models import DeliveryToken
from cms.delivery.previews.overlay import NO_OVERLAY, Overlay
from cms.permissions.policy import Denial
from cms.permissions.resources import Action, Resource
from cms.permissions.scope import Grant, Scope, Scopes
from cms.schema.site_schema import SiteSchema, get_cached_site, load_site_unchecked
from cms.wording import quoted

_AUTHOR = Author("system", "system:delivery", "delivery")


@lru_cache(maxsize=64)
def delivery_scopes(site: SiteSchema, has_token: bool) -> Scopes:
    """The site's delivery settings as a scope."""
    grants = {
        name: Grant(
            ("read",) if delivered["public"] or has_token else (),
            read_fields=frozenset(delivered["fields"]),
            read_view="live",
        )
        for name, delivered in site.delivered_types.items()
    }
    return Scopes([Scope((site.slug,), grants, definitions=False, holder="Delivery")])


class Visitor(Actor):
    is_visitor = True

    def __init__(self, site: SiteSchema, token_id: str | None, overlay: Overlay = NO_OVERLAY) -> None:
        super().__init__(_AUTHOR, delivery_scopes(site, token_id is not None))
        self.site = site
        self.delivery_token_id = token_id
        self.overlay = overlay

    def may_read(self, name: str) -> bool:
        return self.can(Action.READ, Resource(self.site.slug, name))

    def listed_facts(self, content_type: TypeDefinition) -> Collection[str]:
        return self.site.delivery.get(content_type.resource.type or "", {}).get("facts", ())

    def refusal(self, denial: Denial, action: str) -> Problem:
        """A visitor is not told what else there is."""
        if denial.part == "site":
            return _no_site(denial.refused[0])
        if action != Action.READ:
            return Forbidden("Delivery only reads.")
        name = denial.content_type
        if name in self.site.delivered_types:
            return CredentialRefused(f"{quoted(name)} needs a delivery token: `Authorization: Bearer TOKEN`.")
        return NotFound(
            f"This site delivers no type {quoted(name)}. Its manager lists types in its `delivery`."
        )

    def file_access_token(self, asset_id: str) -> str | None:
        """Stands in for the token in one file's address, since `<img>` sends no header. It ends with the token."""
        return self.delivery_token_id and _file_signer(asset_id).sign(self.delivery_token_id)


def get_visitor(slug: str, token: str | None) -> Visitor:
    """One query reads the site's stamp and the token, so neither a setting nor a revocation waits for a cache."""
    if token is not None:
        return _visitor_with_token(slug, _by_token_hash(slug, hash_token(token)))
    if site := load_site_unchecked(slug):
        return Visitor(site, None)
    raise _no_site(slug)


def get_visitor_by_file_access(slug: str, asset_id: str, file_pass: str) -> Visitor:
    try:
        return _visitor_with_token(slug, _by_token_id(slug, _file_signer(asset_id).unsign(file_pass)))
    except signing.BadSignature:
        raise CredentialRefused(
            "This `access` is not for this file. Use the address as it was given."
        ) from None


@compiled_query
def _by_token_hash(slug: str, token_hash: str) -> QuerySet[Any, Any]:
    return _stamp_and_token_id(slug).filter(token_hash=token_hash)


@compiled_query
def _by_token_id(slug: str, token_id: str) -> QuerySet[Any, Any]:
    return _stamp_and_token_id(slug).filter(id=token_id)


def _stamp_and_token_id(slug: str) -> QuerySet[Any, Any]:
    return DeliveryToken.objects.filter(site__slug=slug, revoked_at=None).values_list("site__stamp", "id")


def _visitor_with_token(slug: str, rows: Rows) -> Visitor:
    if not rows or deferred_revocation(rows[0][1]):
        raise CredentialRefused("This delivery token is unknown, revoked, or for another site.")
    return Visitor(get_cached_site(slug, rows[0][0]), rows[0][1])


def _file_signer(asset_id: str) -> signing.Signer:
    return signing.Signer(salt=f"delivery-file/{asset_id}", sep="~")


def _no_site(slug: str) -> NotFound:
    return NotFound(f"There is no site {quoted(slug)}.")
