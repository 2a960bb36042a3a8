"""The entries that one agent has written."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.admin.credential_buttons import credential_context
from cms.admin.decorators import page
from cms.admin.entry_titles import titles_across
from cms.admin.forms import get_paging
from cms.admin.navigation import get_frame
from cms.core.actor import Actor, Role
from cms.core.paging import KeysetPaginator, paginate
from cms.entries.diff import field_names
from cms.entries.models import Version
from cms.schema.site_schema import SiteSchema


@page("credentials/<credential_id>/entries/", "credential-entries", role=Role.OPERATOR)
def entries_touched(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    context = credential_context(request, actor, credential_id)
    versions = (
        Version.objects.filter(author_id=context["credential"]["id"], live_only=False)
        .defer("data")
        .annotate(type_id=F("entry__content_type_id"))
    )
    found = paginate(
        KeysetPaginator(versions, ("at", "id"), descending=True),
        get_paging(request),
        lambda rows: _rows(actor, get_frame(request).sites, rows),
        name=f"touched/{credential_id}",
    )
    return render(request, "agents/touched.html", context | {"versions": found.results, "next": found.cursor})


def _rows(actor: Actor, sites: Sequence[SiteSchema], versions: list[Any]) -> list[dict[str, Any]]:
    types = {type_id: each for site in sites for type_id, each in site.types_by_id.items()}
    titles = titles_across(actor, sites, {each.entry_id for each in versions})
    return [
        {
            "entry": version.entry_id,
            "title": titles[version.entry_id],
            "site": types[version.type_id].site,
            "type": types[version.type_id].label,
            "number": version.number,
            "parent": version.parent,
            "operation": version.operation,
            "changed": field_names(types[version.type_id], version.changed),
            "message": version.message,
            "change_set": version.change_set_id,
            "at": version.at,
        }
        for version in versions
    ]
