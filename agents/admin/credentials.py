"""A credential's buttons, its token shown once, and what its tabs share."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.credentials import actions
from agents.credentials.models import Credential
from agents.credentials.queries import credential_document, find_credential
from agents.credentials.switch import pause_all_agents, resume_all_agents
from agents.mcp.snippets import connection_snippets
from cms.admin.navigation import frame_of
from cms.admin.pages import action, go_back
from cms.api.wire import origin_of
from cms.core.actor import Actor, Role


def credential_context(request: HttpRequest, actor: Actor, credential_id: str) -> dict[str, Any]:
    stored = find_credential(actor, credential_id)
    return {"stored": stored, "credential": credential_document(stored, frame_of(request).sites)}


def token_page(request: HttpRequest, credential: Credential, token: str) -> HttpResponse:
    context = {
        "credential": credential_document(credential, frame_of(request).sites),
        "token": token,
        "snippets": connection_snippets(token, origin_of(request)),
    }
    return render(request, "agents/token.html", context)


@action("credentials/<credential_id>/rotate/", "rotate-credential", role=Role.OPERATOR)
def rotate(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    return token_page(request, *actions.rotate_credential(actor, credential_id))


@action("credentials/<credential_id>/pause/", "pause-credential", role=Role.OPERATOR)
def pause(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    credential = actions.pause_credential(actor, credential_id)
    messages.success(request, f"`{credential.name}` is paused. Its next call is refused.")
    return go_back(request, "admin:credentials")


@action("credentials/<credential_id>/resume/", "resume-credential", role=Role.OPERATOR)
def resume(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    credential = actions.resume_credential(actor, credential_id)
    messages.success(request, f"`{credential.name}` is resumed.")
    return go_back(request, "admin:credentials")


@action("credentials/<credential_id>/revoke/", "revoke-credential", role=Role.OPERATOR)
def revoke(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    credential = actions.revoke_credential(actor, credential_id)
    messages.success(request, f"`{credential.name}` is revoked for good.")
    return go_back(request, "admin:credentials")


@action("credentials/pause-all/", "pause-all", role=Role.OPERATOR)
def pause_all(request: HttpRequest, actor: Actor) -> HttpResponse:
    pause_all_agents(actor)
    return go_back(request, "admin:credentials")


@action("credentials/resume-all/", "resume-all", role=Role.OPERATOR)
def resume_all(request: HttpRequest, actor: Actor) -> HttpResponse:
    resume_all_agents(actor)
    messages.success(request, "Agents may work again. Those that were paused on their own stay paused.")
    return go_back(request, "admin:credentials")
