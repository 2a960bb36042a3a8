"""An entry's history, the difference between two of its versions, and where it is used."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from cms.admin.conventions import get_convention
from cms.admin.decorators import page
from cms.admin.entry_titles import titles_in_changes, titles_of
from cms.admin.forms import get_paging
from cms.core.actor import Actor
from cms.core.events import EVENT_PHRASES
from cms.core.ids import ids_in
from cms.editing.entry_cards import cards_of
from cms.editing.entry_context import entry_context, open_entry
from cms.editing.form.posted_data import get_version_number
from cms.entries import events
from cms.entries.reading.changed_parts import changed_parts
from cms.entries.reading.event_lists import entry_history
from cms.entries.reading.snapshots import Snapshot, load_versions
from cms.entries.reading.unfit_values import UnfitPart, unfit_parts
from cms.entries.reading.versions import describe_versions, find_version, version_authors
from cms.entries.reading.where_used import where_used
from cms.schema.site_schema import SiteSchema

_ICONS = {
    events.CREATED: "add",
    events.UPDATED: "edit",
    events.REVERTED: "undo",
    events.DELETED: "delete",
    events.RESTORED: "restore_from_trash",
    events.PUBLISHED: "public",
    events.UNPUBLISHED: "public_off",
}


@page("sites/<slug:site>/entries/<id>/history/", "entry-history")
def history(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    schema, entry = open_entry(request, actor, site, id)
    found = entry_history(actor, schema, entry, get_paging(request))
    versions = describe_versions(
        actor, entry, [each["version"] for each in found.results if each.get("version")]
    )
    reshapes = entry.content_type.reshapes
    older = [
        (entry.id, number)
        for number, about in versions.items()
        if reshapes and about["revision"] < reshapes[-1].revision
    ]
    unfit = unfit_parts(actor, schema, load_versions(actor, schema, older).values())

    def row(event: dict[str, Any]) -> dict[str, Any]:
        moves_live = event["name"] in (events.PUBLISHED, events.UNPUBLISHED)
        about = {} if moves_live else versions.get(event.get("version", 0), {})
        fields, locales = entry.content_type.by_name, event.get("changed_locales", {})
        return event | {
            "phrase": EVENT_PHRASES.get(event["name"], event["name"]),
            "icon": _ICONS.get(event["name"], "info"),
            "moves_live": moves_live,
            "labels": [
                (name, fields[name].label_in(", ".join(locales.get(name, ()))))
                for name in event.get("changed", ())
            ],
            "unfit": [
                part for part in unfit.get(event.get("version", 0), []) if about and not part.is_removed
            ],
            "message": about.get("message"),
            "compared_with": event.get("before") if moves_live else about.get("parent"),
        }

    context: dict[str, Any] = {"page": found, "rows": [row(event) for event in found.results]}
    context["titles"] = _titles_in(actor, schema, [part for parts in unfit.values() for part in parts])
    return render(request, "editing/history.html", entry_context(actor, schema, entry) | context)


@page("sites/<slug:site>/entries/<id>/compare/", "entry-compare")
def compare(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    """Without `to` it is the draft, and without `from`, nothing: the version is then shown whole."""
    schema, entry = open_entry(request, actor, site, id)
    before, after = (
        find_version(actor, schema, entry, get_version_number(request.GET, name))
        if request.GET.get(name)
        else usual
        for name, usual in (("from", None), ("to", entry))
    )
    assert after is not None
    parts = changed_parts(actor, schema, entry.content_type, before.data if before else None, after.data)
    unfit = unfit_parts(actor, schema, [each for each in (before, after) if each])
    context = {
        "unfit_by_version": sorted(unfit.items()),
        "before": before,
        "after": after,
        "parts": parts,
        "titles": titles_in_changes(actor, schema, parts)
        | _titles_in(actor, schema, [part for parts in unfit.values() for part in parts]),
        "versions": _version_choices(actor, entry),
    }
    return render(request, "editing/compare.html", entry_context(actor, schema, entry) | context)


def _titles_in(actor: Actor, site: SiteSchema, parts: list[UnfitPart]) -> dict[str, str]:
    return titles_of(actor, site, ids_in(repr([part.value for part in parts])))


def _version_choices(actor: Actor, entry: Snapshot) -> list[tuple[int, str]]:
    marks = {entry.version: " (draft)", entry.live_version: " (live)"}
    return [
        (number, f"Version {number}{marks.get(number, '')} · {name} · {get_convention().moment(at)}")
        for number, name, at in version_authors(actor, entry)
    ]


@page("sites/<slug:site>/entries/<id>/where-used/", "entry-where-used")
def uses(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    schema, entry = open_entry(request, actor, site, id)
    found = where_used(actor, schema, entry, get_paging(request), field=request.GET.get("field") or None)
    cards = cards_of(actor, schema, [user["id"] for user in found.results])

    def ways(user: dict[str, Any]) -> list[dict[str, Any]]:
        views: dict[tuple[str, str], list[str]] = {}
        for use in user["uses"]:
            views.setdefault((use["field"], use["cites"]), []).append(use["view"])
        own, cited = schema.types[user["type"]].by_name, entry.content_type.by_name
        return [
            {"field": own.get(field), "cites": cited.get(cites), "views": in_views}
            for (field, cites), in_views in views.items()
        ]

    context = {
        "page": found,
        "rows": [(cards[user["id"]], ways(user)) for user in found.results],
        "facts": [
            field
            for field in entry.content_type.seen_by(actor).fields
            if field.is_fact and entry.content_type.entity
        ],
    }
    return render(request, "editing/where_used.html", entry_context(actor, schema, entry) | context)
