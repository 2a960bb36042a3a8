"""An operator's answer to an access request."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.access_requests.actions import record_access_event
from agents.access_requests.models import AccessRequest, AccessRequestStatus
from agents.access_requests.queries import access_request_document, find_access_request
from agents.access_requests.widening import widened_scope
from agents.credentials.actions import update_credential
from agents.credentials.models import Credential
from agents.credentials.queries import find_credential
from agents.credentials.scopes import AgentScopeShape, store_agent_scope
from cms.admin.scope_editor.scope_diff import added_rights
from cms.core.actor import Actor
from cms.core.errors import FieldError, Invalid, StaleDigest, WrongStatus
from cms.core.events import register_event
from cms.core.shapes import Message, Shape, parse
from cms.schema.site_schema import SiteSchema
from cms.scopes.serializing import scope_document
from cms.sites.queries import list_sites

GRANTED = register_event("access.granted", "granted the request of")
DECLINED = register_event("access.declined", "declined the request of")


class AccessDecision(Shape):
    comment: Message = ""
    digest: str | None = None


@dataclass(frozen=True)
class ScopeChange:
    """Another scope for a credential, and in words what it changes. Each phrase follows “It may”."""

    scope: Mapping[str, Any]
    adds: list[str] = field(default_factory=list)
    removes: list[str] = field(default_factory=list)
    # Why it cannot be stored.
    problems: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, actor: Actor, credential: Credential, scope: Mapping[str, Any], sites: Sequence[SiteSchema]
    ) -> "ScopeChange":
        try:
            stored = store_agent_scope(actor, parse(AgentScopeShape, scope), sites, credential.scope)
        except Invalid as invalid:
            return cls(scope, problems=[each.message for each in invalid.field_errors])
        if _revives_a_condition(credential.scope, stored):
            return cls(
                scope, problems=["One of its conditions is on a field that was retyped. Edit it first."]
            )
        old, new = scope_document(credential.scope, sites), scope_document(stored, sites)
        return cls(scope, added_rights(old, new), added_rights(new, old))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.scope, self.adds, self.removes)).encode()).hexdigest()

    def check_digest(self, digest: str | None) -> None:
        if digest not in (None, self.digest):
            raise StaleDigest("The credential has changed since you read this. Read it again.")


def _revives_a_condition(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """On a retyped field a condition matches nothing. Stored again it would match, though its words are the same."""
    was, now = (
        {
            clause["field"]: clause["kind"]
            for grant in scope["types"].values()
            for clause in (*grant.get("where", ()), *grant.get("read_where", ()))
        }
        for scope in (old, new)
    )
    return any(now.get(field_id, kind) != kind for field_id, kind in was.items())


def requested_change(actor: Actor, request: AccessRequest, sites: Sequence[SiteSchema]) -> ScopeChange:
    wider = widened_scope(scope_document(request.credential.scope, sites), request.types)
    return ScopeChange.of(actor, request.credential, wider, sites)


def access_review_document(
    actor: Actor, request: AccessRequest, sites: Sequence[SiteSchema]
) -> dict[str, Any]:
    """For an operator. What it would add tells which names exist, so its agent never sees that."""
    document = access_request_document(request) | {
        "credential": request.credential.name,
        "credential_id": request.credential_id,
        "decided_by": request.decided_by or None,
    }
    if request.status != AccessRequestStatus.OPEN:
        return document
    change = requested_change(actor, request, sites)
    return document | {key: getattr(change, key) for key in ("adds", "removes", "problems", "digest")}


@transaction.atomic
def grant_access_request(actor: Actor, request_id: str, decision: AccessDecision) -> AccessRequest:
    request = _lock_open(actor, request_id)
    change = requested_change(actor, request, list_sites(actor))
    change.check_digest(decision.digest)
    if change.problems:
        raise Invalid([FieldError("types", each) for each in change.problems])
    update_credential(actor, request.credential_id, {"scope": change.scope})
    return _decide(actor, request, AccessRequestStatus.GRANTED, GRANTED, decision)


@transaction.atomic
def decline_access_request(actor: Actor, request_id: str, decision: AccessDecision) -> AccessRequest:
    return _decide(actor, _lock_open(actor, request_id), AccessRequestStatus.DECLINED, DECLINED, decision)


def _lock_open(actor: Actor, request_id: str) -> AccessRequest:
    """A request changes only under its credential's lock."""
    find_credential(actor, find_access_request(actor, request_id).credential_id, lock=True)
    request = find_access_request(actor, request_id)
    if request.status != AccessRequestStatus.OPEN:
        raise WrongStatus(f"“{request.decided_by}” has already {request.status} this request.")
    return request


def _decide(
    actor: Actor, request: AccessRequest, status: str, event: str, decision: AccessDecision
) -> AccessRequest:
    request.status, request.comment = status, decision.comment.strip()
    request.decided_at, request.decided_by = timezone.now(), actor.author.name
    request.save()
    record_access_event(event, actor, request)
    return request
