from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.urls import path
from pydantic import BaseModel, Field
from rest_framework.request import Request

from agents.undo.actions import undo_deed
from cms.api.routes import route
from cms.api.views import ApiView
from cms.core.shapes import Shape
from cms.permissions.resources import Action


class Undoing(Shape):
    since: str = Field(description="A period back from now, such as `2h`, or an instant.")


class UndoDocument(BaseModel):
    since: datetime
    change_set: dict[str, Any] | None = Field(
        description="To review and publish. Null if nothing is left to undo."
    )
    change_sets: list[dict[str, Any]] = Field(description="One for each site. `change_set` is the first.")
    withdrawn: list[str] = Field(description="The ids of its change sets that were unfinished.")
    kept: list[dict[str, Any]] = Field(description="What stays as it is, each with a `reason`.")


class UndoCredentialView(ApiView):
    @route(
        "Pause a credential and prepare to undo its work",
        action=Action.ADMINISTER,
        body=Undoing,
        answer=UndoDocument,
    )
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(undo_deed(self.actor, self.kwargs["id"], self.body.since))


urlpatterns = [path("credentials/<id>/undo", UndoCredentialView.as_view())]
