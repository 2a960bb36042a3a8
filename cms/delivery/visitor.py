"""Whoever reads through delivery, as an actor. It sees the types and fields that the site lists, and writes nothing."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from django.core import signing

from cms.core.actor import Author, Operation, Unscoped
from cms.core.errors import CredentialRefused, Forbidden, NotFound
from cms.core.sql import fetch_all
from cms.core.tokens import hash_token
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema, site_at
from cms.wording import quoted

if TYPE_CHECKING:
    from cms.entries.change import Change

_AUTHOR = Author("system", "system:delivery", "delivery")
_WITH_TOKEN = """
    SELECT stamp, (SELECT t.id FROM delivery_deliverytoken t
                   WHERE t.{} = %s AND t.site_id = s.id AND t.revoked_at IS NULL)
    FROM core_site s WHERE slug = %s
"""


class Visitor(Unscoped):
    def __init__(self, site: SiteSchema, token_id: str | None) -> None:
        super().__init__(_AUTHOR, is_operator=False)
        self.site = site
        self.token_id = token_id

    def may_read(self, name: str) -> bool:
        delivered = self.site.delivery.get(name)
        return delivered is not None and (delivered["public"] or self.token_id is not None)

    def check_site(self, slug: str) -> None:
        if slug != self.site.slug:
            raise _no_site(slug)

    def check_type(self, name: str, operation: Operation) -> None:
        if operation != Operation.READ:
            _read_only()
        if name not in self.site.delivery:
            raise NotFound(
                f"This site delivers no type {quoted(name)}. An operator lists types in its `delivery`."
            )
        if not self.may_read(name):
            raise CredentialRefused(f"{quoted(name)} needs a delivery token: `Authorization: Bearer TOKEN`.")

    def check_read(self, content_type: Definition) -> None:
        self.check_type(content_type.name, Operation.READ)

    def check_write(
        self, content_type: Definition, operation: Operation, change: "Change | None" = None
    ) -> None:
        self.check_type(content_type.name, operation)

    def check_definition(self, name: str, operation: Operation) -> None:
        _read_only()

    def check_review(self, move: str) -> None:
        _read_only()

    def readable_sites(self) -> frozenset[str]:
        return frozenset([self.site.slug])

    def readable_types(self, site: SiteSchema) -> Sequence[Definition]:
        return [site.types[name] for name in site.delivery if self.may_read(name)]

    def readable_fields(self, content_type: Definition) -> frozenset[str] | None:
        """A type that is not listed is reached only through a fact or a file that delivered content names."""
        delivered = self.site.delivery.get(content_type.name)
        return None if delivered is None else frozenset(delivered["fields"])

    def file_pass(self, asset_id: str) -> str | None:
        """Stands in for the token in one file's address, since `<img>` sends no header. It ends with the token."""
        return self.token_id and _file_signer(asset_id).sign(self.token_id)


def admit_visitor(slug: str, token: str | None) -> Visitor:
    """One query reads the site's stamp and the token, so neither a setting nor a revocation waits for a cache."""
    if token is not None:
        return _holder(slug, "token_hash", hash_token(token))
    if rows := fetch_all("SELECT stamp FROM core_site WHERE slug = %s", [slug]):
        return Visitor(site_at(slug, rows[0][0]), None)
    raise _no_site(slug)


def admit_file_pass(slug: str, asset_id: str, file_pass: str) -> Visitor:
    try:
        return _holder(slug, "id", _file_signer(asset_id).unsign(file_pass))
    except signing.BadSignature:
        raise CredentialRefused(
            "This `access` is not for this file. Use the address as it was given."
        ) from None


def _holder(slug: str, column: str, value: str) -> Visitor:
    rows = fetch_all(_WITH_TOKEN.format(column), [value, slug])
    if not rows or rows[0][1] is None:
        raise CredentialRefused("This delivery token is unknown, revoked, or for another site.")
    return Visitor(site_at(slug, rows[0][0]), rows[0][1])


def _file_signer(asset_id: str) -> signing.Signer:
    return signing.Signer(salt=f"delivery-file/{asset_id}", sep="~")


def _no_site(slug: str) -> NotFound:
    return NotFound(f"There is no site {quoted(slug)}.")


def _read_only() -> NoReturn:
    raise Forbidden("Delivery only reads.")
