"""A credential's call log."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from agents.admin.credential_buttons import credential_context
from agents.admin.denials import could_be_granted, problem_in_words
from agents.calls.models import CallOutcome
from agents.calls.queries import CallFilter, list_calls
from agents.credentials.models import Credential
from agents.tools.registry import REGISTRY
from cms.admin.decorators import page
from cms.admin.entry_titles import titles_of
from cms.admin.forms import filter_form
from cms.core.actor import Actor, Role
from cms.core.paging import Page
from cms.core.shapes import parse
from cms.sites.queries import list_sites

_PERIODS = {"1h": "The last hour", "1d": "The last day", "7d": "The last week", "30d": "The last 30 days"}


def list_calls_with_reasons(actor: Actor, credential: Credential, **wanted: Any) -> Page:
    found = list_calls(actor, credential, parse(CallFilter, wanted))
    entries = _entry_links(actor, {(call["problem"] or {}).get("entry", "") for call in found.results} - {""})
    for call in found.results:
        if problem := call["problem"]:
            call["words"] = problem_in_words(problem)
            call["about"] = entries.get(problem.get("entry"))
            call["could_be_granted"] = could_be_granted(problem)
    return found


def _entry_links(actor: Actor, ids: set[str]) -> dict[str, dict[str, str]]:
    return {
        key: {"title": title, "url": reverse("admin:entry", args=[site.slug, key])}
        for site in (list_sites(actor) if ids else ())
        for key, title in titles_of(actor, site, ids).items()
    }


@page("credentials/<credential_id>/calls/", "credential-calls", role=Role.OPERATOR)
def call_log(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    context = credential_context(request, actor, credential_id)
    filters = filter_form(
        request,
        outcome=dict(CallOutcome.choices),
        tool={name: name for name in sorted(REGISTRY)},
        since=_PERIODS,
    )
    wanted = {key: request.GET[key] for key in (*filters.fields, "until", "cursor") if request.GET.get(key)}
    found = list_calls_with_reasons(actor, context["stored"], limit=50, **wanted)
    context |= {"filters": filters, "is_filtered": bool(wanted), "calls": found.results, "next": found.cursor}
    return render(request, "agents/calls.html", context)
