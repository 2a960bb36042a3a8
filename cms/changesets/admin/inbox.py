"""The inbox: change sets and agents' drafts that wait for review."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.forms import get_paging
from cms.admin.home import home_panel
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.changesets.admin.agent_drafts import list_agent_drafts, unpublished_agent_drafts
from cms.changesets.admin.inbox_marks import inbox_marks
from cms.changesets.admin.review_cache import newest_event
from cms.changesets.models import UNFINISHED, ChangeSet, ChangeSetStatus
from cms.changesets.queries import list_change_sets
from cms.changesets.review.reviewers import sets_waiting_for
from cms.changesets.schedules.queries import RUNNING, SCHEDULED
from cms.changesets.visibility import is_reviewer, takes_part_in_review, visible_change_sets
from cms.core.actor import Actor, Person
from cms.core.errors import NotFound
from cms.core.paging import Paging
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, get_site
from cms.sites.queries import list_sites

_WAITING = (ChangeSetStatus.SUBMITTED, ChangeSetStatus.APPROVED)
_counts: dict[tuple[str, int], tuple[Any, int]] = {}
_TABS = {
    "waiting": ("To review", _WAITING),
    "mine": ("Waiting for me", ()),
    "drafts": ("Agents' drafts", ()),
    "scheduled": ("Scheduled", (ChangeSetStatus.SCHEDULED,)),
    "open": ("In progress", (ChangeSetStatus.OPEN, ChangeSetStatus.CHANGES_REQUESTED)),
    "done": ("Done", (ChangeSetStatus.PUBLISHED, ChangeSetStatus.REJECTED, ChangeSetStatus.WITHDRAWN)),
}


@page("sites/<slug:site>/change-sets/", "inbox")
def inbox(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema, shown = get_site(actor, site), request.GET.get("show", "waiting")
    if shown not in _TABS:
        raise NotFound("The inbox has no such tab.")
    visible = visible_change_sets(actor, schema)
    unfinished = visible.filter(status__in=UNFINISHED)
    by_status = dict(unfinished.values_list("status").annotate(count=Count("id")))
    counts = {
        key: sum(by_status.get(status, 0) for status in statuses) for key, (_, statuses) in _TABS.items()
    }
    counts["drafts"] = unpublished_agent_drafts(actor, schema).count()
    counts["scheduled"] = visible.filter(SCHEDULED | RUNNING).count()
    # Without rules it differs little from "To review", so it is counted only when it is opened.
    is_counted = shown == "mine" or schema.approval_rules
    mine = sets_waiting_for(actor, schema) if is_counted and isinstance(actor, Person) else []
    counts["mine"] = len(mine)
    if shown == "drafts":
        found = list_agent_drafts(actor, schema, get_paging(request))
    else:
        # A running sale is published, but it is not done.
        where = {"scheduled": SCHEDULED | RUNNING, "done": ~RUNNING, "mine": Q(id__in_list=mine)}.get(shown)
        statuses = () if shown == "scheduled" else _TABS[shown][1]
        found = list_change_sets(actor, schema, get_paging(request), statuses, where)
        marks = inbox_marks(actor, schema, [each["id"] for each in found.results])
        for each in found.results:
            each["marks"] = marks.get(each["id"], [])
    is_of_use = {"drafts": actor.can(Action.PUBLISH, schema.resource), "mine": is_reviewer(actor, schema)}
    tabs = [
        (f"?show={key}", label, counts[key], key == shown)
        for key, (label, _) in _TABS.items()
        if is_of_use.get(key, True)
    ]
    return render(
        request, "changesets/inbox.html", {"site": schema, "shown": shown, "tabs": tabs, "page": found}
    )


@sidebar
def inbox_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site and takes_part_in_review(actor, site):
        waiting = _count_waiting(actor, site)
        yield SidebarLink(
            SidebarSection.TOP,
            "Review",
            reverse("admin:inbox", args=[site.slug]),
            "rate_review",
            waiting,
            order=10,
        )


def _count_waiting(actor: Actor, site: SiteSchema) -> int:
    def count() -> int:
        return visible_change_sets(actor, site).filter(status__in=_WAITING).count()

    if actor.can(Action.REVIEW, site.resource) or not is_reviewer(actor, site):
        return count()
    # Every page shows it, and for a narrow reviewer it reads each operation. So it is kept until anything happens.
    key, moment = (actor.author.id, site.id), (site.stamp, repr(actor.scopes), newest_event(site.id))
    if key not in _counts or _counts[key][0] != moment:
        _counts[key] = moment, count()
    return _counts[key][1]


@home_panel("changesets/panel.html", order=0)
def waiting_panel(actor: Actor, site: SiteSchema) -> dict[str, Any] | None:
    if not takes_part_in_review(actor, site):
        return None
    others = {each.id: each for each in list_sites(actor) if each.id != site.id}
    whole = [key for key, each in others.items() if actor.can(Action.REVIEW, each.resource)]
    visible = ChangeSet.objects.filter(site_id__in=whole)
    for key in others.keys() - whole:
        visible |= visible_change_sets(actor, others[key])
    elsewhere = visible.filter(status__in=_WAITING).values_list("site_id")
    return {
        "elsewhere": [
            (others[key], count) for key, count in elsewhere.annotate(Count("id")).order_by("site_id")
        ],
        "change_sets": list_change_sets(actor, site, Paging(limit=6), _WAITING).results,
        "drafts": unpublished_agent_drafts(actor, site).count(),
    }
