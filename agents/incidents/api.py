from datetime import datetime
from functools import partial
from typing import Any

from django.http import HttpResponse
from django.urls import path
from pydantic import BaseModel
from rest_framework.request import Request

from agents.incidents.actions import NewIncident, incident_deed, resolve_incident
from agents.incidents.queries import IncidentQuery, find_incident, incident_document, list_incidents
from cms.api.routes import route
from cms.api.views import SiteView
from cms.core.idempotency import Deed
from cms.core.paging import KeysetPaginator, paginate
from cms.permissions.resources import Action


class IncidentDocument(BaseModel, extra="allow"):
    id: str
    status: str
    summary: str
    entry: str | None
    credential: str | None
    at: datetime


class IncidentListView(SiteView):
    @route("List incidents, newest first", query=IncidentQuery, answer=IncidentDocument, page=True)
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        rows = KeysetPaginator(list_incidents(self.actor, self.site, self.query.status), descending=True)
        return self.page(
            paginate(rows, self.query, partial(map, incident_document), name=f"incidents/{self.site.id}")
        )

    @route(
        "Report an incident", tool="report_incident", body=NewIncident, answer=IncidentDocument, status=201
    )
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.write(incident_deed(self.actor, self.site, self.json))


class ResolveIncidentView(SiteView):
    @route("Mark an incident as dealt with", action=Action.RESOLVE, answer=IncidentDocument)
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        def show(incident_id: str) -> dict[str, Any]:
            return incident_document(find_incident(self.actor, self.site, incident_id))

        return self.write(Deed(lambda: resolve_incident(self.actor, self.site, self.kwargs["id"]).id, show))


urlpatterns = [
    path("sites/<site>/incidents", IncidentListView.as_view()),
    path("sites/<site>/incidents/<id>/resolve", ResolveIncidentView.as_view()),
]
