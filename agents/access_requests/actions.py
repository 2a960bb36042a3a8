"""Asking for more access. It changes nothing until an operator grants it."""

from typing import Annotated, Any

from django.db import transaction
from pydantic import Field

from agents.access_requests.models import AccessRequest, AccessRequestStatus
from agents.access_requests.queries import access_request_document
from agents.access_requests.widening import widened_scope
from cms.core.actor import Actor, Cap
from cms.core.db.sql import dump_json
from cms.core.errors import Forbidden, Invalid, TooLarge, WrongStatus
from cms.core.events import NewEvent, record_events, register_event
from cms.core.idempotency import Deed
from cms.core.shapes import Message, Shape, parse
from cms.permissions.scope import OPERATIONS
from cms.scopes.parsing import unknown_name_errors
from cms.scopes.serializing import scope_document
from cms.scopes.shapes import GrantShape
from cms.sites.queries import list_sites

REQUESTED = register_event("access.requested", "asked for more access for")
MOST_OPEN_REQUESTS = 3
LARGEST_REQUEST = 16_000


class NewAccessRequest(Shape):
    reason: Annotated[Message, Field(pattern=r"\S")]
    types: dict[str, GrantShape] = Field(
        description='What to add, by type: {"page": {"operations": ["read", "update"], "fields": ["title"]}}. '
        "A limit that you have stays, unless you add to it or send it as null."
    )


@transaction.atomic
def request_access(actor: Actor, document: Any) -> AccessRequest:
    """The same grants again, while the first request is open, are the same request."""
    if not actor.author.is_agent or actor.narrower:
        raise Forbidden("Only a credential's own token asks for more access.")
    new = parse(NewAccessRequest, document)
    asked = {name: grant.model_dump(exclude_unset=True) for name, grant in new.types.items()}
    _check_grants(asked)
    # Its row is held, so that requests sent at once are counted one after another.
    credentials = AccessRequest.credential.get_queryset()
    credential = credentials.select_for_update(no_key=True).get(id=actor.author.id)
    scope = scope_document(credential.scope, list_sites(actor))
    if widened_scope(scope, asked) == scope:
        raise Invalid.at("types", "This adds nothing to what the credential may do. Name what it lacks.")
    waiting = list(AccessRequest.objects.filter(credential=credential, status=AccessRequestStatus.OPEN))
    if repeated := next((each for each in waiting if each.types == asked), None):
        return repeated
    if len(waiting) >= MOST_OPEN_REQUESTS:
        raise WrongStatus(
            f"A credential may have at most {MOST_OPEN_REQUESTS} open access requests. Wait for an operator's answer.",
            limit=MOST_OPEN_REQUESTS,
        )
    actor.spend(Cap.BYTES, len((new.reason + dump_json(asked)).encode()))
    request = AccessRequest.objects.create(credential=credential, reason=new.reason, types=asked)
    record_access_event(REQUESTED, actor, request)
    return request


def access_request_deed(actor: Actor, document: Any) -> Deed[str]:
    def show(request_id: str) -> dict[str, Any]:
        request = AccessRequest.objects.get(id=request_id, credential_id=actor.author.id)
        step = "Nothing is granted until an operator says so. Their answer will be in your `inbox`."
        is_open = request.status == AccessRequestStatus.OPEN
        return ({"next_step": step} if is_open else {}) | access_request_document(request)

    return Deed(lambda: request_access(actor, document).id, show)


def record_access_event(name: str, actor: Actor, request: AccessRequest) -> None:
    details = {"access_request": request.id}
    record_events(NewEvent(name, actor.author, credential_id=request.credential_id, details=details))


def _check_grants(asked: dict[str, dict[str, Any]]) -> None:
    if len(dump_json(asked).encode()) > LARGEST_REQUEST:
        raise TooLarge(
            f"A request's `types` may take at most {LARGEST_REQUEST:,} bytes.", limit=LARGEST_REQUEST
        )
    for name, grant in asked.items():
        path = f"types.{name}.operations"
        if field_errors := unknown_name_errors(path, "operation", grant.get("operations", ()), OPERATIONS):
            raise Invalid(field_errors)
