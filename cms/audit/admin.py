"""The Content health page."""

import re
from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.entry_titles import titles_of
from cms.admin.forms import filter_form, get_paging
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.audit.queries import audit_entries, fault_finders
from cms.core.actor import Actor
from cms.core.ids import ID_PATTERN, ids_in
from cms.entries.readable import get_readable_types
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, get_content_type, get_site

_LABELS = {
    "missing_alt": "No alt text",
    "dead_link": "Dead link",
    "missing_translation": "Not translated",
    "stale_translation": "Translation is out of date",
}
_NAMED_ENTRY = re.compile(rf"(?:asset:|entry:)?({ID_PATTERN})")


@page("sites/<slug:site>/health/", "content-health")
def content_health(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    type_name, problem = request.GET.get("type"), request.GET.get("problem")
    found = audit_entries(
        actor,
        schema,
        get_paging(request),
        content_type=get_content_type(actor, schema, type_name) if type_name else None,
        problems=[problem] if problem else [],
    )
    problems = {name: _LABELS.get(name, f"Check: {name}") for name in fault_finders(actor, schema)}
    types = {each.seen.name: each.seen.label for each in get_readable_types(actor, schema)}
    titles = titles_of(actor, schema, ids_in(" ".join(row["excerpt"] for row in found.results)))
    context = {
        "site": schema,
        "page": found,
        "rows": [_row(schema, row, problems, titles) for row in found.results],
        "filters": filter_form(request, problem=problems, type=types),
        "may_propose": actor.can(Action.PROPOSE, schema.resource),
        "is_filtered": type_name or problem,
    }
    return render(request, "audit/health.html", context)


@sidebar
def health_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site and actor.can(Action.PROPOSE, site.resource):
        url = reverse("admin:content-health", args=[site.slug])
        yield SidebarLink(SidebarSection.TOOLS, "Content health", url, "health_and_safety", order=70)


def _row(
    site: SiteSchema, row: dict[str, Any], problems: dict[str, str], titles: dict[str, str]
) -> dict[str, Any]:
    content_type, url = site.types[row["type"]], reverse("admin:entry", args=[site.slug, row["entry"]])
    name, _, locale = (row["field"] or "").partition(".")
    label = content_type.by_name[name].label if name else ""
    return {
        "title": (row["title"] or "").strip() or "Untitled",
        "url": f"{url}#field-{row['field']}" if name else url,
        "type": content_type.label,
        "field": f"{label} ({locale})" if locale else label,
        "problem": problems[row["problem"]],
        "excerpt": _NAMED_ENTRY.sub(
            lambda found: f"“{titles[found[1]]}”" if found[1] in titles else "An entry", row["excerpt"]
        ),
    }
