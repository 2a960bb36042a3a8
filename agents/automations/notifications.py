"""Operators are told of an automation that needs them."""

from datetime import timedelta

from django.urls import reverse

from agents.automations.actions import HELD
from agents.automations.failures import PAUSED
from agents.automations.queries import find_automation
from cms.core.actor import Person
from cms.core.models import Event
from cms.notifications.kinds import (
    Headline,
    NotificationKind,
    every_operator,
    register_notification_kind,
    site_of,
)


def _describe(person: Person, event: Event) -> Headline:
    site = site_of(person, event)
    name = find_automation(person, site, event.details["automation"]).name
    what = (
        "kept failing, and paused itself"
        if event.name == PAUSED
        else "has many entries, and waits for your say"
    )
    return Headline(f"The automation “{name}” {what}", reverse("admin:automation", args=[site.slug, name]))


register_notification_kind(
    NotificationKind(
        name="automation",
        label="An automation pauses itself, or waits for you",
        bundle="{count} automations need you",
        events=[PAUSED, HELD],
        subject=lambda event: f"{event.site_id} {event.name} {event.details['automation']}",
        quiet_for=timedelta(minutes=30),
        recipients=every_operator,
        describe=_describe,
        order=22,
    )
)
