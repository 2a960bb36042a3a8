from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from agents.incidents.actions import resolve_incident
from agents.incidents.models import Incident
from agents.incidents.queries import incident_document, list_incidents
from cms.admin.decorators import action, page, redirect_back
from cms.admin.entry_titles import titles_of
from cms.admin.forms import get_paging
from cms.admin.home import home_panel
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.core.actor import Actor
from cms.core.paging import KeysetPaginator, paginate
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, get_site

_ON_THE_HOME_PAGE = 3


@sidebar
def incidents_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site and actor.can(Action.RESOLVE, site.resource):
        url, count = reverse("admin:incidents", args=[site.slug]), list_incidents(actor, site, "open").count()
        yield SidebarLink(SidebarSection.TOP, "Incidents", url, "report", count=count, order=30)


@home_panel("incidents/panel.html", order=-10)
def open_incidents(actor: Actor, site: SiteSchema) -> dict[str, Any] | None:
    if not actor.can(Action.RESOLVE, site.resource):
        return None
    newest = list(list_incidents(actor, site, "open").order_by("-id")[:_ON_THE_HOME_PAGE])
    return {"incidents": newest} if newest else None


@page("sites/<slug:site>/incidents/", "incidents")
def incidents(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened = get_site(actor, site)
    actor.check(Action.RESOLVE, opened.resource)
    status = "resolved" if request.GET.get("status") == "resolved" else "open"

    def show(found: list[Incident]) -> list[dict[str, Any]]:
        titles = titles_of(actor, opened, [each.entry_id for each in found if each.entry_id])
        return [
            incident_document(each)
            | {"title": titles.get(each.entry_id or ""), "credential_id": each.credential_id}
            for each in found
        ]

    rows = KeysetPaginator(list_incidents(actor, opened, status), descending=True)
    found = paginate(rows, get_paging(request), show, name=f"incidents/{opened.id}")
    return render(request, "incidents/inbox.html", {"site": site, "page": found, "status": status})


@action("sites/<slug:site>/incidents/<incident_id>/resolve/", "resolve-incident")
def resolve(request: HttpRequest, actor: Actor, site: str, incident_id: str) -> HttpResponse:
    resolve_incident(actor, get_site(actor, site), incident_id)
    messages.success(request, "The incident is resolved.")
    return redirect_back(request)
