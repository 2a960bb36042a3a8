"""A credential's buttons, its token shown once, and what its tabs share."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.credentials import actions
from agents.credentials.models import Credential
from agents.credentials.pause_all import pause_all_agents, resume_all_agents
from agents.credentials.queries import credential_document, find_credential
from agents.mcp.client_setup import connection_snippets
from cms.admin.decorators import action, redirect_back
from cms.admin.entry_titles import replace_ids_with_titles
from cms.admin.navigation import get_frame
from cms.admin.repeated_forms import urgent
from cms.api.json_http import get_origin_url
from cms.core.actor import Actor, Role


def credential_context(request: HttpRequest, actor: Actor, credential_id: str) -> dict[str, Any]:
    stored = find_credential(actor, credential_id)
    return {"stored": stored, "credential": credential_document(stored, get_frame(request).sites)}


def token_page(request: HttpRequest, credential: Credential, token: str) -> HttpResponse:
    frame = get_frame(request)
    document = credential_document(credential, frame.sites)
    context = {
        "credential": document,
        "sentences": replace_ids_with_titles(frame.actor, frame.sites, document["in_words"]),
        "token": token,
        "snippets": connection_snippets(token, get_origin_url(request)),
    }
    return render(request, "agents/token.html", context)


@action("credentials/<credential_id>/rotate/", "rotate-credential", role=Role.OPERATOR)
def rotate_credential_button(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    return token_page(request, *actions.rotate_credential(actor, credential_id))


@action("credentials/<credential_id>/pause/", "pause-credential", role=Role.OPERATOR)
@urgent
def pause_credential_button(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    credential = actions.pause_credential(actor, credential_id)
    messages.success(request, f"`{credential.name}` is paused. Its next call is refused.")
    return redirect_back(request, "admin:credentials")


@action("credentials/<credential_id>/resume/", "resume-credential", role=Role.OPERATOR)
def resume_credential_button(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    credential = actions.resume_credential(actor, credential_id)
    messages.success(request, f"`{credential.name}` is resumed.")
    return redirect_back(request, "admin:credentials")


@action("credentials/<credential_id>/revoke/", "revoke-credential", role=Role.OPERATOR)
@urgent
def revoke_credential_button(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    credential = actions.revoke_credential(actor, credential_id)
    messages.success(request, f"`{credential.name}` is revoked for good.")
    return redirect_back(request, "admin:credentials")


@action("credentials/pause-all/", "pause-all", role=Role.OPERATOR)
@urgent
def pause_all_button(request: HttpRequest, actor: Actor) -> HttpResponse:
    pause_all_agents(actor)
    return redirect_back(request, "admin:credentials")


@action("credentials/resume-all/", "resume-all", role=Role.OPERATOR)
def resume_all_button(request: HttpRequest, actor: Actor) -> HttpResponse:
    resume_all_agents(actor)
    messages.success(request, "Agents may work again. Those that were paused on their own stay paused.")
    return redirect_back(request, "admin:credentials")
