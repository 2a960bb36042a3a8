"""What waits for a person."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from cms.admin.forms import paging_of
from cms.admin.home import home_panel
from cms.admin.navigation import Link, Section, sidebar
from cms.admin.pages import page
from cms.changesets.life_cycle import visible_change_sets
from cms.changesets.models import UNFINISHED, ChangeSet, Status
from cms.changesets.queries import list_change_sets
from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.paging import Paging
from cms.reviewing.waiting import agents_drafts, agents_drafts_page
from cms.schema.site_schema import SiteSchema, open_site
from cms.sites.queries import list_sites

_WAITING = (Status.SUBMITTED, Status.APPROVED)
_TABS = {
    "waiting": ("To review", _WAITING),
    "drafts": ("Agents' drafts", ()),
    "scheduled": ("Scheduled", (Status.SCHEDULED,)),
    "open": ("In progress", (Status.OPEN, Status.CHANGES_REQUESTED)),
    "done": ("Done", (Status.PUBLISHED, Status.REJECTED, Status.WITHDRAWN)),
}


@page("sites/<slug:site>/change-sets/", "inbox")
def inbox(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema, shown = open_site(actor, site), request.GET.get("show", "waiting")
    if shown not in _TABS:
        raise NotFound("The inbox has no such tab.")
    unfinished = visible_change_sets(actor, schema).filter(status__in=UNFINISHED)
    by_status = dict(unfinished.values_list("status").annotate(count=Count("id")))
    counts = {
        key: sum(by_status.get(status, 0) for status in statuses) for key, (_, statuses) in _TABS.items()
    }
    counts["drafts"] = agents_drafts(actor, schema).count()
    if shown == "drafts":
        found = agents_drafts_page(actor, schema, paging_of(request))
    else:
        found = list_change_sets(actor, schema, paging_of(request), _TABS[shown][1])
    tabs = [(f"?show={key}", label, counts[key], key == shown) for key, (label, _) in _TABS.items()]
    return render(
        request, "reviewing/inbox.html", {"site": schema, "shown": shown, "tabs": tabs, "page": found}
    )


@sidebar
def inbox_link(actor: Actor, site: SiteSchema | None) -> Iterator[Link]:
    if site:
        waiting = visible_change_sets(actor, site).filter(status__in=_WAITING).count()
        yield Link(
            Section.TOP, "Review", reverse("admin:inbox", args=[site.slug]), "rate_review", waiting, order=10
        )


@home_panel("reviewing/panel.html", order=0)
def waiting_panel(actor: Actor, site: SiteSchema) -> dict[str, Any]:
    others = {each.id: each for each in list_sites(actor) if each.id != site.id}
    elsewhere = ChangeSet.objects.filter(site_id__in=others, status__in=_WAITING).values_list("site_id")
    return {
        "elsewhere": [
            (others[key], count) for key, count in elsewhere.annotate(Count("id")).order_by("site_id")
        ],
        "change_sets": list_change_sets(actor, site, Paging(limit=6), _WAITING).results,
        "drafts": agents_drafts(actor, site).count(),
    }
