"""The calendar: what will go live and come back, month by month."""

from calendar import Calendar
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from cms.admin.conventions import get_convention
from cms.admin.decorators import page
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.changesets import workflow
from cms.changesets.admin.schedule_risks import schedules_at_risk
from cms.changesets.models import ChangeSet
from cms.changesets.schedules.queries import RUNNING, SCHEDULED
from cms.changesets.visibility import takes_part_in_review, visible_change_sets
from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.heavy_requests import Lane, in_lane
from cms.core.models import Event
from cms.schema.site_schema import SiteSchema, get_site

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class CalendarItem:
    change_set: ChangeSet
    start: datetime
    end: datetime | None
    # scheduled, running or ended
    state: str
    risk: str | None = None

    @property
    def last_day(self) -> date:
        # A sale that ends at midnight does not reach into that day.
        return max(self.start, (self.end or self.start) - timedelta(microseconds=1)).date()


@page("sites/<slug:site>/calendar/", "calendar")
@in_lane(Lane.OVERVIEWS)
def calendar_page(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema, zone = get_site(actor, site), get_convention().zone
    today = timezone.now().astimezone(zone).date()
    month = _month(request.GET.get("month"), today)
    weeks = Calendar().monthdatescalendar(month.year, month.month)
    at_risk, visible = schedules_at_risk(actor, schema), visible_change_sets(actor, schema)
    ahead = sorted(_ahead(visible, zone, dict(at_risk)), key=lambda each: each.start)
    ended = list(_ended(visible, zone, datetime.combine(weeks[0][0], time(), zone)))
    context = {
        "site": schema,
        "zone": str(zone),
        "today": today,
        "month": month,
        "previous": month - _DAY,
        "next": month + 31 * _DAY,
        "weeks": [(days, list(_bars([*ended, *ahead], days))) for days in weeks],
        "at_risk": at_risk,
        "lists": [
            ("Running now", [each for each in ahead if each.state == "running"]),
            ("Coming up", [each for each in ahead if each.state == "scheduled"]),
        ],
        "is_empty": not ahead,
    }
    with timezone.override(zone):
        return render(request, "changesets/schedules/calendar.html", context)


@sidebar
def calendar_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site and takes_part_in_review(actor, site):
        url = reverse("admin:calendar", args=[site.slug])
        yield SidebarLink(SidebarSection.TOP, "Calendar", url, "calendar_month", order=11)


def _month(asked: str | None, today: date) -> date:
    try:
        month = date.fromisoformat(f"{asked}-01") if asked else today.replace(day=1)
    except ValueError:
        month = date.min
    if not 1970 <= month.year < date.max.year:
        raise NotFound("The calendar has no such month.")
    return month


def _ahead(visible: QuerySet[ChangeSet], zone: tzinfo, risks: dict[ChangeSet, str]) -> Iterator[CalendarItem]:
    for each in visible.filter(SCHEDULED | RUNNING).select_related("schedule", "reversal"):
        start = each.publish_at or each.published_at or each.updated_at
        end = each.revert_at and each.revert_at.astimezone(zone)
        state = "scheduled" if each.publish_at else "running"
        yield CalendarItem(each, start.astimezone(zone), end, state, risks.get(each))


def _ended(visible: QuerySet[ChangeSet], zone: tzinfo, since: datetime) -> Iterator[CalendarItem]:
    sales = visible.filter(updated_at__gte=since, published_at__isnull=False)
    events = Event.objects.filter(change_set_id__in=sales.values("id"), name=workflow.ENDED, at__gte=since)
    ends = dict(events.values_list("change_set_id", "at"))
    for each in sales.filter(id__in=ends).order_by("published_at"):
        start = each.published_at or each.updated_at
        yield CalendarItem(each, start.astimezone(zone), ends[each.id].astimezone(zone), "ended")


def _bars(items: list[CalendarItem], days: list[date]) -> Iterator[dict[str, Any]]:
    """Each item's part of one week, with columns counted from 1."""
    for item in items:
        first, last = max(item.start.date(), days[0]), min(item.last_day, days[-1])
        if first <= last:
            yield {
                "item": item,
                "from": days.index(first) + 1,
                "to": days.index(last) + 1,
                "starts": first == item.start.date(),
                "ends": last == item.last_day,
            }
