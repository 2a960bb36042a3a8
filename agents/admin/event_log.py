"""What happened, as sentences: across the installation, in a site, or for one credential."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse

from agents.admin.credential_buttons import credential_context
from agents.admin.setting_changes import change_lines
from agents.credentials.queries import list_credentials
from agents.trail.logs import AllEventsQuery, all_events, credential_names
from cms.admin.decorators import page
from cms.admin.entry_titles import replace_ids_with_titles, titles_across
from cms.admin.forms import choice_options, filter_form, get_paging
from cms.admin.navigation import SidebarLink, SidebarSection, get_frame, sidebar
from cms.changesets.models import ChangeSet
from cms.core.actor import Actor, Role
from cms.core.events import EVENT_PHRASES
from cms.core.ids import ids_in
from cms.core.shapes import parse
from cms.entries.reading.event_lists import (
    EventQuery,
    readable_events,
    site_events,
)
from cms.permissions.resources import INSTALLATION, Action, Resource
from cms.schema.field import label_for
from cms.schema.site_schema import SiteSchema, get_site

# The filter offers whoever made one of a site's newest events.
_EVENTS_SEARCHED_FOR_AUTHORS = 5000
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
    "before",
    "after",
    "settings",
}


@sidebar
def events_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if actor.can(Action.AUDIT, INSTALLATION):
        is_operator = actor.can(Action.ADMINISTER, INSTALLATION)
        section = SidebarSection.INSTALLATION if is_operator else SidebarSection.AUDIT
        yield SidebarLink(section, "Events", reverse("admin:events"), "history", order=80)
        section = SidebarSection.AGENTS if is_operator else SidebarSection.AUDIT
        yield SidebarLink(section, "Calls", reverse("admin:calls"), "swap_horiz", order=90)
    if site:
        yield SidebarLink(
            SidebarSection.SITE_SETTINGS,
            "Activity",
            reverse("admin:activity", args=[site.slug]),
            "history",
            order=90,
        )


class ActivityFilterForm(forms.Form):
    actor = forms.CharField(label="Who", required=False, widget=forms.Select)
    name = forms.CharField(label="Kind", required=False, widget=forms.Select)
    since = forms.DateField(label="From (UTC)", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def __init__(self, data: QueryDict, authors: Collection[str]) -> None:
        super().__init__(data)
        kinds = {
            f"{kind}.*": label_for(kind) for kind in sorted(name.partition(".")[0] for name in EVENT_PHRASES)
        }
        for name, labels in (("actor", {each: each for each in sorted(authors)}), ("name", kinds)):
            options = choice_options({"": "Any"} | labels, [data.get(name, "")])
            self.fields[name].widget.choices = [(each["value"], each["label"]) for each in options]

    def parameters(self) -> dict[str, str]:
        self.is_valid()
        chosen = {key: value for key, value in self.cleaned_data.items() if value}
        times = {"since": "00:00:00", "until": "23:59:59.999999"}
        return {key: f"{value}T{times[key]}Z" if key in times else value for key, value in chosen.items()}


@page("sites/<slug:site>/activity/", "activity", role=Role.MANAGER)
def activity(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    credentials = list_credentials(actor) if get_frame(request).is_operator else ()
    names = {each.id: each.name for each in credentials if each.covers_site(site)}
    newest = readable_events(actor, schema).order_by("-id")[:_EVENTS_SEARCHED_FOR_AUTHORS]
    filters = ActivityFilterForm(
        request.GET, {*newest.values_list("author_name", flat=True), *names.values()}
    )
    query = parse(EventQuery, get_paging(request).model_dump() | filters.parameters())
    found = site_events(actor, schema, query, credentials=names)
    context = {"site": schema, "filters": filters, "next": found.cursor}
    return render(
        request, "agents/activity.html", context | {"events": _rows(actor, [schema], names, found.results)}
    )


@page("events/", "events", role=Role.AUDITOR)
def events(request: HttpRequest, actor: Actor) -> HttpResponse:
    names = credential_names(actor)
    filters = filter_form(request, name={name: name for name in sorted(EVENT_PHRASES)}, credential=names)
    chosen = {key: request.GET.get(key) or None for key in filters.fields}
    query = parse(AllEventsQuery, get_paging(request).model_dump() | chosen)
    found = all_events(actor, query, oldest_first=request.GET.get("order") == "oldest")
    rows = _rows(actor, get_frame(request).sites, names, found.results)
    return render(request, "agents/events.html", {"filters": filters, "events": rows, "next": found.cursor})


@page("credentials/<credential_id>/events/", "credential-events", role=Role.OPERATOR)
def credential_events(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    context = credential_context(request, actor, credential_id)
    credential = context["stored"]
    found = all_events(actor, AllEventsQuery(**get_paging(request).model_dump(), credential=credential.id))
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
            "may_open_set": actor.can(Action.REVIEW, Resource(event.get("site"))),
            "credential_name": credentials.get(event.get("credential", "")),
            "changes": _changes(actor, sites, event),
            "details": {
                key.replace("_", " "): _detail(value)
                for key, value in event.items()
                if key not in _KEYS_SHOWN_IN_THE_SENTENCE
                and value not in (None, [], "", False)
                and not ids_in(str(value))
            },
        }
        for event in events
    ]


def _changes(actor: Actor, sites: Sequence[SiteSchema], event: dict[str, Any]) -> list[str]:
    before, after = (side if isinstance(side := event.get(key), dict) else {} for key in ("before", "after"))
    lines = list(change_lines(before, after))
    return replace_ids_with_titles(actor, sites, lines) if ids_in(" ".join(lines)) else lines


def _detail(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} ({_detail(each)})" for key, each in value.items())
    return ", ".join(map(_detail, value)) if isinstance(value, list) else str(value)
