"""The one-click changes to a scope: granting or declining a request, and dropping what is unused."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from agents.access_requests.models import AccessRequestStatus
from agents.access_requests.queries import list_access_requests
from agents.calls.unused_access import drop_unused_access
from agents.credentials.access_decisions import (
    AccessDecision,
    access_review_document,
    decline_access_request,
    grant_access_request,
)
from cms.admin.decorators import action, redirect_back
from cms.admin.entry_titles import replace_ids_with_titles
from cms.admin.navigation import get_frame
from cms.core.actor import Actor, Role
from cms.core.shapes import parse

_SHOWN = 20


def open_access_requests(request: HttpRequest, actor: Actor, **only: str) -> list[dict[str, Any]]:
    sites, cards = get_frame(request).sites, []
    for each in list_access_requests(actor, AccessRequestStatus.OPEN).filter(**only).order_by("id")[:_SHOWN]:
        card = access_review_document(actor, each, sites)
        card |= {key: replace_ids_with_titles(actor, sites, card[key]) for key in ("adds", "removes")}
        cards.append(card | {"auto_publish": each.credential.auto_publishes})
    return cards


def _decision(request: HttpRequest) -> AccessDecision:
    return parse(AccessDecision, {key: request.POST.get(key, "") for key in ("comment", "digest")})


@action("access-requests/<request_id>/grant/", "grant-access", role=Role.OPERATOR)
def grant_access_button(request: HttpRequest, actor: Actor, request_id: str) -> HttpResponse:
    granted = grant_access_request(actor, request_id, _decision(request))
    messages.success(request, f"Granted. It binds from the next call of `{granted.credential.name}`.")
    return redirect_back(request, "admin:credentials")


@action("access-requests/<request_id>/decline/", "decline-access", role=Role.OPERATOR)
def decline_access_button(request: HttpRequest, actor: Actor, request_id: str) -> HttpResponse:
    declined = decline_access_request(actor, request_id, _decision(request))
    messages.success(request, f"Declined. `{declined.credential.name}` will find that in its inbox.")
    return redirect_back(request, "admin:credentials")


@action("credentials/<credential_id>/drop-unused/", "drop-unused-access", role=Role.OPERATOR)
def drop_unused_button(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    drop_unused_access(actor, credential_id, request.POST.get("digest", ""))
    messages.success(request, "Dropped. The agent can ask if it needs any of that again.")
    return redirect_back(request, "admin:credentials")
