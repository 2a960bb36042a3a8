"""Reading a schedule's times from a form, and the page that moves them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import page
from cms.changesets.schedules.queries import overlaps_of
from cms.changesets.schedules.times import reschedule_change_set
from cms.changesets.workflow import find_change_set
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.times import parse_aware_datetime
from cms.permissions.resources import Action
from cms.schema.site_schema import get_site


def read_time(form: Mapping[str, Any], name: str) -> datetime | None:
    """The browser's script adds its offset on that day. Without it, the page says UTC."""
    if not form.get(name):
        return None
    return parse_aware_datetime(form[name] + (form.get(f"{name}_offset") or "Z"), name)


def changed_times(form: Mapping[str, Any]) -> dict[str, datetime | None]:
    """Only those that the person changed, so that an older tab does not put the other time back."""
    times = {}
    for name in ("at", "revert_at"):
        shown = form.get(f"{name}_was")
        was = parse_aware_datetime(shown, name).replace(second=0, microsecond=0) if shown else None
        if name in form and (typed := read_time(form, name)) != was:
            times[name] = typed
    return times


@page("sites/<slug:site>/change-sets/<id>/times/", "schedule-times")
def times_page(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    schema, errors = get_site(actor, site), {}
    actor.check(Action.PUBLISH, schema.resource)
    from_calendar = request.GET.get("from") == "calendar"
    back = (
        reverse("admin:calendar", args=[site])
        if from_calendar
        else reverse("admin:change-set", args=[site, id])
    )
    change_set = find_change_set(actor, schema, id)
    if not (change_set.publish_at or change_set.revert_at):
        messages.info(request, "This change set has no start or end ahead any more.")
        return redirect("admin:change-set", site, id)
    if request.method == "POST":
        try:
            if times := changed_times(request.POST):
                reschedule_change_set(actor, schema, id, times)
        except Invalid as invalid:
            errors = {each.path: each.message for each in invalid.field_errors}
        else:
            messages.success(request, "The times are saved." if times else "The times are as they were.")
            return redirect(back)
    context = {
        "site": schema,
        "change_set": change_set,
        "typed": request.POST,
        "errors": errors,
        "overlaps": overlaps_of(actor, schema, change_set),
        "back": back,
    }
    return render(request, "changesets/schedules/times.html", context, status=422 if errors else 200)
