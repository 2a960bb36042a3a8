"""A person's notifications, and their switches."""

from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.core.actor import Actor, Person
from cms.core.mail import mail_is_set_up
from cms.notifications.actions import (
    get_preference,
    read_notifications,
    shown_notifications,
    switch_notifications,
)
from cms.notifications.kinds import notification_kinds
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema


@sidebar
def notifications_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if isinstance(actor, Person):
        unread = shown_notifications(actor).filter(read_at=None).count()
        url = reverse("admin:notifications")
        # Every role that does more than read may preview. One that only reads is told of nothing.
        if unread or site is None or actor.can(Action.PREVIEW, site.resource):
            yield SidebarLink(SidebarSection.TOP, "Notifications", url, "notifications", unread, order=5)


@page("notifications/", "notifications")
def notifications(request: HttpRequest, actor: Person) -> HttpResponse:
    context = {"bundles": read_notifications(actor), "preference": get_preference(actor)}
    return render(request, "notifications/list.html", context)


@page("notifications/settings/", "notification-settings")
def notification_settings(request: HttpRequest, actor: Person) -> HttpResponse:
    if request.method == "POST":
        switch_notifications(actor, _flipped(request.POST, "admin"), _flipped(request.POST, "mail"))
        messages.success(request, "Your choices are saved.")
        return redirect("admin:notification-settings")
    preference = get_preference(actor)
    context: dict[str, Any] = {
        "preference": preference,
        "has_mail_server": mail_is_set_up(),
        "rows": [
            (kind, name not in preference.off_in_admin, name not in preference.off_by_mail)
            for name, kind in notification_kinds().items()
        ],
    }
    return render(request, "notifications/settings.html", context)


def _flipped(form: QueryDict, way: str) -> dict[str, bool]:
    """Only the switches that were moved, so that a page left open undoes no later choice."""
    on, was_on = set(form.getlist(way)), set(form.getlist(f"was_{way}"))
    return {name: name in on for name in notification_kinds() if name in on ^ was_on}
