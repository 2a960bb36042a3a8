"""What people are told of agents: an incident, a cap that was reached, and a request for access."""

from datetime import timedelta

from django.urls import reverse

from agents.access_requests.actions import REQUESTED
from agents.access_requests.queries import find_access_request
from agents.calls.recording import EXCEEDED
from agents.credentials.access_decisions import DECLINED, GRANTED
from agents.credentials.queries import find_credential
from agents.incidents.actions import REPORTED, RESOLVED
from agents.incidents.queries import find_incident
from cms.core.actor import Person
from cms.core.models import Event
from cms.notifications.kinds import (
    Headline,
    NotificationKind,
    every_operator,
    register_notification_kind,
    site_of,
)
from cms.people.held_roles import people_in_site
from cms.permissions.resources import Action

_CAP_WORDS = {
    "llm_spend_per_period": "model spend",
    "operations_per_change_set": "operations in a change set",
}


def _credential_headline(person: Person, event: Event, what: str) -> Headline:
    credential = find_credential(person, event.credential_id or "")
    return Headline(f"{credential.name} {what}", reverse("admin:credential", args=[credential.id]))


def _describe_incident(person: Person, event: Event) -> Headline:
    """The summary is left out: it is an agent's text, and often quotes what an attacker wrote."""
    if event.author_kind == "system" and event.credential_id:
        return _credential_headline(person, event, "caused an incident")
    site = site_of(person, event)
    person.check(Action.RESOLVE, site.resource)
    incident = find_incident(person, site, event.details["incident"])
    return Headline(
        f"{incident.author_name} reported an incident", reverse("admin:incidents", args=[site.slug])
    )


def _describe_cap(person: Person, event: Event) -> Headline:
    cap = event.details["cap"]
    words = _CAP_WORDS.get(cap) or cap.removesuffix("_per_period").replace("_", " ")
    return _credential_headline(person, event, f"reached its cap on {words}")


def _describe_access_request(person: Person, event: Event) -> Headline:
    """The reason is left out: it is an agent's text, and a mail could not mark it as such."""
    find_access_request(person, event.details["access_request"])
    return _credential_headline(person, event, "asks for more access")


register_notification_kind(
    NotificationKind(
        name="access_request",
        label="An agent asks for more access",
        bundle="Agents made {count} requests for access",
        events=[REQUESTED],
        ended_by=[GRANTED, DECLINED],
        subject=lambda event: event.details["access_request"],
        recipients=every_operator,
        describe=_describe_access_request,
        order=22,
    )
)
register_notification_kind(
    NotificationKind(
        name="incident",
        label="An incident is reported",
        bundle="{count} incidents were reported",
        events=[REPORTED],
        ended_by=[RESOLVED],
        subject=lambda event: event.details["incident"],
        recipients=lambda event: people_in_site(event.site_id) if event.site_id else every_operator(event),
        describe=_describe_incident,
        order=20,
    )
)
register_notification_kind(
    NotificationKind(
        name="cap",
        label="An agent reaches a cap",
        bundle="Agents reached {count} caps",
        events=EXCEEDED.values(),
        subject=lambda event: f"{event.credential_id} {event.details['cap']}",
        quiet_for=timedelta(hours=6),
        recipients=every_operator,
        describe=_describe_cap,
        order=21,
    )
)
