from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from agents.gateway.config import ModelUnavailable, configured_model
from agents.gateway.queries import model_requests, totals, totals_by
from cms.admin.decorators import page
from cms.admin.navigation import SidebarSection, sidebar_link
from cms.core.actor import Actor, Role

_DAYS = 30


sidebar_link(SidebarSection.AGENTS, "Model spend", "admin:spend", "payments", order=30)


@page("spend/", "spend", role=Role.OPERATOR)
def model_spend_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    recent = model_requests(actor, timezone.now() - timedelta(days=_DAYS))
    rows = totals_by(recent, "credential_id", "credential__name", "purpose", "model")
    unsettled = totals(recent.filter(outcome="unknown"))
    context = {"days": _DAYS, "total": totals(recent), "rows": rows, "unsettled": unsettled}
    return render(request, "gateway/spend.html", context | {"model": settings.REMIT_LLM_MODEL})


@page("spend/model/", "model", role=Role.OPERATOR)
def model_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    try:
        config = configured_model()
    except ModelUnavailable as trouble:
        return render(request, "gateway/model.html", {"trouble": trouble.detail})
    # Only the host: the rest of the address may hold a secret.
    context = {"config": config, "host": urlsplit(config.base_url).netloc.rpartition("@")[2]}
    if request.method == "POST":
        # Importing the model's libraries takes a second, which no other page should wait for.
        from agents.gateway.diagnosis import diagnose_model

        return render(request, "gateway/model.html", context | {"results": diagnose_model(actor)})
    return render(request, "gateway/model.html", context)
