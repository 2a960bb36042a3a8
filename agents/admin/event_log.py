"""What happened, as sentences: across the installation, or for one credential."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from agents.admin.credential_buttons import credential_context
from agents.credentials.queries import list_credentials
from cms.admin.decorators import page
from cms.admin.entry_titles import titles_across
from cms.admin.forms import filter_form, get_paging
from cms.admin.navigation import SidebarLink, SidebarSection, get_frame, sidebar
from cms.changesets.models import ChangeSet
from cms.core.actor import Actor, Role
from cms.core.events import EVENT_PHRASES
from cms.core.ids import ids_in
from cms.entries.reading.event_lists import all_events
from cms.schema.site_schema import SiteSchema

_KEYS_SHOWN_IN_THE_SENTENCE = {
    "id",
    "name",
    "at",
    "actor",
    "site",
    "type",
    "entry",
    "change_set",
    "credential",
    "person",
    "digest",
}


@sidebar
def events_link(actor: Actor, site: object) -> Iterator[SidebarLink]:
    yield SidebarLink(SidebarSection.INSTALLATION, "Events", reverse("admin:events"), "history", order=30)


@page("events/", "events", role=Role.OPERATOR)
def events(request: HttpRequest, actor: Actor) -> HttpResponse:
    names = dict(list_credentials(actor).values_list("id", "name"))
    filters = filter_form(request, name={name: name for name in sorted(EVENT_PHRASES)}, credential=names)
    chosen = {key: request.GET.get(key) or None for key in filters.fields}
    found = all_events(actor, get_paging(request), **chosen)
    rows = _rows(actor, get_frame(request).sites, names, found.results)
    return render(request, "agents/events.html", {"filters": filters, "events": rows, "next": found.cursor})


@page("credentials/<credential_id>/events/", "credential-events", role=Role.OPERATOR)
def credential_events(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    context = credential_context(request, actor, credential_id)
    credential = context["stored"]
    found = all_events(actor, get_paging(request), credential=credential.id)
    rows = _rows(actor, get_frame(request).sites, {credential.id: credential.name}, found.results)
    return render(request, "agents/credential_events.html", context | {"events": rows, "next": found.cursor})


def _rows(
    actor: Actor, sites: Sequence[SiteSchema], credentials: dict[str, str], events: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    titles = titles_across(actor, sites, {event["entry"] for event in events if "entry" in event})
    change_sets = ChangeSet.objects.filter(id__in={event.get("change_set", "") for event in events})
    set_titles = dict(change_sets.values_list("id", "title"))
    return [
        event
        | {
            "phrase": EVENT_PHRASES.get(event["name"], event["name"]),
            "title": titles.get(event.get("entry", "")),
            "set_title": set_titles.get(event.get("change_set", "")),
            "credential_name": credentials.get(event.get("credential", "")),
            "details": {
                key.replace("_", " "): ", ".join(map(str, value)) if isinstance(value, list) else value
                for key, value in event.items()
                if key not in _KEYS_SHOWN_IN_THE_SENTENCE
                and value not in (None, [], "", False)
                and not ids_in(str(value))
            },
        }
        for event in events
    ]
