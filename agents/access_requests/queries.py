from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from agents.access_requests.models import AccessRequest, AccessRequestStatus
from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.ids import is_id
from cms.permissions.resources import INSTALLATION, Action
from cms.wording import quoted

_IN_AN_INBOX = 10


def list_access_requests(actor: Actor, status: str | None = None) -> QuerySet[AccessRequest]:
    """A revoked credential's open requests are left out, since nothing can come of them."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    requests = AccessRequest.objects.select_related("credential").exclude(
        status=AccessRequestStatus.OPEN, credential__revoked_at__isnull=False
    )
    return requests.filter(status=status) if status else requests


def find_access_request(actor: Actor, request_id: str) -> AccessRequest:
    requests = list_access_requests(actor)
    if is_id(request_id) and (request := requests.filter(id=request_id).first()):
        return request
    raise NotFound(f"There is no access request {quoted(request_id)}.")


def own_access_requests(actor: Actor, decided_since: datetime) -> list[dict[str, Any]]:
    if actor.narrower:
        return []
    recent = Q(status=AccessRequestStatus.OPEN) | Q(decided_at__gte=decided_since)
    found = AccessRequest.objects.filter(recent, credential_id=actor.author.id).order_by("-id")
    return [access_request_document(each) for each in found[:_IN_AN_INBOX]]


def access_request_document(request: AccessRequest) -> dict[str, Any]:
    """As its agent may read it."""
    return {
        "id": request.id,
        "status": request.status,
        "reason": request.reason,
        "types": request.types,
        "at": request.at,
        "decided_at": request.decided_at,
        "comment": request.comment or None,
    }
