from datetime import datetime
from functools import partial
from typing import Any

from django.http import HttpResponse
from django.urls import path
from pydantic import Field
from rest_framework.request import Request

from agents.automations import actions
from agents.automations.actions import AutomationChange, AutomationRun, NewAutomation
from agents.automations.queries import automation_document, find_automation, list_automations
from agents.tasks.api import BaseTaskView, TaskDocument
from cms.api.routes import route
from cms.api.views import SiteView
from cms.core.idempotency import Deed
from cms.core.paging import Paging, paginate_by_name
from cms.permissions.resources import Action


class AutomationDocument(NewAutomation):
    next_at: datetime | None
    waiting: int = Field(description="How many entries wait for an operator.")
    paused_itself: bool
    failure: str | None = Field(description="Why it last failed, unless it has worked since.")


class BaseAutomationView(SiteView):
    def show(self, name: str) -> dict[str, Any]:
        return automation_document(self.site, find_automation(self.actor, self.site, name))


class AutomationListView(BaseAutomationView):
    @route("List automations", action=Action.ADMINISTER, query=Paging, answer=AutomationDocument, page=True)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        found = list_automations(self.actor, self.site)
        documents = {each.name: partial(automation_document, self.site, each) for each in found}
        return self.page(paginate_by_name(documents, self.query, name=f"automations/{self.site.id}"))

    @route(
        "Add an automation",
        action=Action.ADMINISTER,
        body=NewAutomation,
        answer=AutomationDocument,
        status=201,
    )
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(
            Deed(lambda: actions.create_automation(self.actor, self.site, self.json).name, self.show)
        )


class AutomationDetailView(BaseAutomationView):
    @route("Read an automation", action=Action.ADMINISTER, answer=AutomationDocument)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(self.show(kwargs["name"]))

    @route("Change an automation", action=Action.ADMINISTER, body=AutomationChange, answer=AutomationDocument)
    def patch(self, request: Request, **kwargs: str) -> HttpResponse:
        update = partial(actions.update_automation, self.actor, self.site, kwargs["name"])
        return self.write(Deed(lambda: update(self.json).name, self.show))

    @route("Remove an automation", action=Action.ADMINISTER)
    def delete(self, request: Request, **kwargs: str) -> HttpResponse:
        delete = partial(actions.delete_automation, self.actor, self.site, kwargs["name"])
        return self.write(Deed(delete, lambda name: {"name": name, "deleted": True}))


class AutomationRunView(BaseTaskView):
    @route(
        "Run an automation now", action=Action.PROPOSE, body=AutomationRun, answer=TaskDocument, status=201
    )
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        run = partial(actions.run_automation, self.actor, self.site, kwargs["name"])
        return self.write(Deed(lambda: run(self.json).id, self.show))


class WaitingEntriesView(BaseAutomationView):
    @route(
        "Dismiss the entries that wait for an operator",
        name="dismiss_waiting_entries",
        action=Action.ADMINISTER,
        answer=AutomationDocument,
    )
    def delete(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(
            Deed(partial(actions.dismiss_waiting, self.actor, self.site, kwargs["name"]), self.show)
        )


urlpatterns = [
    path("sites/<site>/automations", AutomationListView.as_view()),
    path("sites/<site>/automations/<name>", AutomationDetailView.as_view()),
    path("sites/<site>/automations/<name>/run", AutomationRunView.as_view()),
    path("sites/<site>/automations/<name>/waiting", WaitingEntriesView.as_view()),
]
