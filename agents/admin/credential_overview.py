"""Every credential at a glance, and one in full."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.admin.access_changes import open_access_requests
from agents.admin.activity_panel import calls_today
from agents.admin.call_log import list_calls_with_reasons
from agents.admin.calls_chart import calls_chart
from agents.admin.cap_labels import CAP_LABELS, period_in_words, to_display_unit
from agents.admin.credential_buttons import credential_context
from agents.calls.queries import usage_document
from agents.calls.unused_access import unused_access
from agents.credentials.pause_all import switch_document
from agents.credentials.queries import credential_document, list_credentials
from agents.oauth.actions import connected_clients
from cms.admin.decorators import page
from cms.admin.entry_titles import replace_ids_with_titles
from cms.admin.navigation import SidebarSection, get_frame, sidebar_link
from cms.core.actor import Actor, Role
from cms.permissions.scope import EVERY
from cms.wording import counted, listed

_NEARLY_USED = 0.8
_TYPES_NAMED = 3
_DENIALS_SHOWN = 5


sidebar_link(SidebarSection.AGENTS, "Credentials", "admin:credentials", "smart_toy", order=0)


@page("credentials/", "credentials", role=Role.OPERATOR)
def credentials(request: HttpRequest, actor: Actor) -> HttpResponse:
    showing_revoked = "revoked" in request.GET
    stored = list_credentials(actor).filter(revoked_at__isnull=not showing_revoked)
    documents = [credential_document(each, get_frame(request).sites) for each in stored]
    today = calls_today(actor, [each["id"] for each in documents])
    rows = [
        each | {"access": _access_summary(each["scope"]), "today": today.get(each["id"], Counter())}
        for each in documents
    ]
    context = {"rows": rows, "showing_revoked": showing_revoked, "switch": switch_document(actor)}
    context["access_requests"] = open_access_requests(request, actor)
    return render(request, "agents/credentials.html", context)


@page("credentials/<credential_id>/overview/", "credential", role=Role.OPERATOR)
def overview(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    context = credential_context(request, actor, credential_id)
    credential, used = context["credential"], usage_document(actor, context["stored"])
    context |= {
        "sentences": replace_ids_with_titles(actor, get_frame(request).sites, credential["in_words"]),
        "consents": connected_clients(actor, credential["id"]),
        "access_requests": open_access_requests(request, actor, credential_id=credential["id"]),
        "unused": unused_access(actor, context["stored"], get_frame(request).sites),
        "usage": used,
        "tools": sorted(used["by_tool"], key=lambda row: -row["calls"]),
        "chart": calls_chart(used["by_day"]),
        "caps": [_cap_meter(cap, used["caps"][cap]) for cap in CAP_LABELS if cap in used["caps"]],
        "denials": _newest_of_each_kind(
            list_calls_with_reasons(actor, context["stored"], outcome="denied", limit=100).results
        ),
        "tripwire_period": credential["tripwire"] and period_in_words(credential["tripwire"]["period"]),
    }
    return render(request, "agents/overview.html", context)


def _newest_of_each_kind(denials: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The newest of each kind, so that one denial repeated does not push the others off the page."""
    kinds: dict[tuple[str, str], dict[str, Any]] = {}
    for call in denials:
        kinds.setdefault((call["tool"], call["words"]), call | {"times": 0})["times"] += 1
    return list(kinds.values())[:_DENIALS_SHOWN]


def _access_summary(scope: Mapping[str, Any]) -> str:
    granted = {name: grant["operations"] for name, grant in scope["types"].items() if grant["operations"]}
    written = [name for name, operations in granted.items() if operations != ["read"]]
    if not (names := written or list(granted)) or not scope["sites"]:
        return "Nothing"
    types = listed(names) if len(names) <= _TYPES_NAMED else counted(len(names), "type")
    if EVERY in names:
        types = "every type" if len(names) == len(scope["types"]) else "most types"
    sites = "every site" if EVERY in scope["sites"] else listed(scope["sites"])
    return f"{'Writes' if written else 'Reads'} {types} in {sites}"


def _cap_meter(cap: Any, standing: Mapping[str, Any]) -> dict[str, Any]:
    limit, used = standing["limit"], standing.get("used")
    meter = {"label": CAP_LABELS[cap], "limit": round(to_display_unit(cap, limit), 2), "used": None}
    if "period" in standing:
        meter["period"] = period_in_words(standing["period"])
    if used is not None:
        share = used / limit if limit else 1
        tone = "bad" if share >= 1 else "warn" if share >= _NEARLY_USED else ""
        meter |= {"used": round(to_display_unit(cap, used), 2), "share": round(share, 3), "tone": tone}
    return meter
