from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from agents.oauth.actions import withdraw_consent
from cms.admin.decorators import action, redirect_back
from cms.core.actor import Actor, Role


@action("clients/<consent_id>/disconnect/", "disconnect-client", role=Role.OPERATOR)
def disconnect(request: HttpRequest, actor: Actor, consent_id: str) -> HttpResponse:
    withdraw_consent(actor, consent_id)
    messages.success(request, "The client is disconnected.")
    return redirect_back(request)
