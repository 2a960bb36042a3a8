from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.urls import path
from pydantic import BaseModel, Field
from rest_framework.request import Request

from agents.credentials import actions, switch
from agents.credentials.models import Credential
from agents.credentials.queries import credential_document, find_credential, list_credentials
from agents.credentials.scopes import AgentScopeShape
from cms.api.routes import route
from cms.api.views import ApiView
from cms.core.actor import Actor
from cms.core.idempotency import Deed
from cms.core.paging import Paging, Stretch, paginate
from cms.permissions.resources import Action
from cms.sites.queries import list_sites


class CredentialDocument(BaseModel, extra="allow"):
    id: str
    name: str
    status: str
    owner: str | None
    scope: AgentScopeShape
    token: str | None = Field(None, description="Shown once, on creating or rotating.")


class CredentialView(ApiView):
    def show(self, credential_id: str) -> dict[str, Any]:
        return credential_document(find_credential(self.actor, credential_id), list_sites(self.actor))

    def change(self, action: Callable[[Actor, str], Credential]) -> HttpResponse:
        return self.write(Deed(lambda: action(self.actor, self.kwargs["id"]).id, self.show))


class Credentials(CredentialView):
    @route("List credentials", action=Action.ADMINISTER, query=Paging, answer=CredentialDocument, page=True)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        sites, rows = list_sites(self.actor), Stretch(list_credentials(self.actor), ("name",))
        return self.page(
            paginate(
                rows,
                self.query,
                lambda found: [credential_document(each, sites) for each in found],
                name="credentials",
            )
        )

    @route(
        "Create a credential",
        action=Action.ADMINISTER,
        body=actions.NewCredential,
        answer=CredentialDocument,
        status=201,
    )
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.issue(lambda: actions.create_credential(self.actor, self.json), self.show)


class OneCredential(CredentialView):
    @route("Read a credential", action=Action.ADMINISTER, answer=CredentialDocument)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(self.show(self.kwargs["id"]))

    @route(
        "Change a credential",
        action=Action.ADMINISTER,
        body=actions.CredentialChange,
        answer=CredentialDocument,
    )
    def patch(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.change(
            lambda actor, credential_id: actions.update_credential(actor, credential_id, self.json)
        )


class Rotate(CredentialView):
    @route("Replace a credential's token", action=Action.ADMINISTER, answer=CredentialDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.issue(lambda: actions.rotate_credential(self.actor, self.kwargs["id"]), self.show)


class Pause(CredentialView):
    @route("Pause a credential", action=Action.ADMINISTER, answer=CredentialDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.change(actions.pause_credential)


class Resume(CredentialView):
    @route("Resume a paused credential", action=Action.ADMINISTER, answer=CredentialDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.change(actions.resume_credential)


class Revoke(CredentialView):
    @route("Revoke a credential for good", action=Action.ADMINISTER, answer=CredentialDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.change(actions.revoke_credential)


class SwitchDocument(BaseModel):
    paused: bool
    paused_at: datetime | None
    paused_by: str | None


class SwitchView(ApiView):
    def turn(self, action: Callable[[Actor], None]) -> HttpResponse:
        return self.write(Deed(lambda: action(self.actor), lambda _: switch.switch_document(self.actor)))


class AllAgents(SwitchView):
    @route("Say whether every agent is paused", action=Action.ADMINISTER, answer=SwitchDocument)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(switch.switch_document(self.actor))


class PauseAll(SwitchView):
    @route("Pause every agent", action=Action.ADMINISTER, answer=SwitchDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.turn(switch.pause_all_agents)


class ResumeAll(SwitchView):
    @route("Lift the pause on every agent", action=Action.ADMINISTER, answer=SwitchDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.turn(switch.resume_all_agents)


urlpatterns = [
    path("agents", AllAgents.as_view()),
    path("agents/pause", PauseAll.as_view()),
    path("agents/resume", ResumeAll.as_view()),
    path("credentials", Credentials.as_view()),
    path("credentials/<id>", OneCredential.as_view()),
    path("credentials/<id>/rotate", Rotate.as_view()),
    path("credentials/<id>/pause", Pause.as_view()),
    path("credentials/<id>/resume", Resume.as_view()),
    path("credentials/<id>/revoke", Revoke.as_view()),
]
