"""Managers' pages for what a site delivers and to whom."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from cms.admin.decorators import action, page
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.navigation import SidebarSection, sidebar_link
from cms.admin.repeated_forms import urgent
from cms.core.actor import Actor, Role
from cms.core.errors import EntryInUse, VersionConflict
from cms.core.token_revocations import not_revoked
from cms.delivery.presentation_form import PresentationForm, as_typed
from cms.delivery.settings_form import delivery_from_ticks, posted_ticks, rows_from_ticks, stored_ticks
from cms.delivery.tokens import create_delivery_token, list_delivery_tokens, revoke_delivery_token
from cms.entries.models import LIVE
from cms.entries.reading.serializing import entry_title
from cms.entries.reading.snapshots import load_snapshots
from cms.schema.site_schema import get_site
from cms.sites.actions import update_site
from cms.sites.delivery import delivery_fingerprint

sidebar_link(SidebarSection.SITE_SETTINGS, "Delivery", "admin:delivery", "public", order=10)


@page("sites/<slug:site>/delivery/", "delivery", role=Role.MANAGER)
def delivery_settings(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened = get_site(actor, site)
    offered = request.GET.getlist("fact")
    ticks = stored_ticks(opened, offered)
    context: dict[str, Any] = {
        "offered": offered if ticks != stored_ticks(opened) and not request.POST else []
    }
    if request.method == "POST":
        posted = posted_ticks(opened, request.POST)
        change = {"delivery": delivery_from_ticks(posted), "hide_facts": request.POST.getlist("hide_facts")}
        try:
            update_site(actor, opened, change, seen_delivery=request.POST.get("seen", ""))
        except VersionConflict:
            opened = get_site(actor, site)
            ticks, context["is_stale"] = stored_ticks(opened), True
        except EntryInUse as gaps:
            found = load_snapshots(actor, opened, [each["id"] for each in gaps.members["used_by"]], LIVE)
            texts = {
                key: entry_title(actor, opened, each.content_type, each.data) for key, each in found.items()
            }
            ticks = posted
            context |= {
                "hidden_facts": [*change["hide_facts"], *gaps.members["facts"]],
                "texts": texts,
            }
        else:
            messages.success(request, "Saved. Delivery follows it from the next request.")
            return redirect("admin:delivery", site)
    context |= {"site": site, "rows": rows_from_ticks(opened, ticks), "seen": delivery_fingerprint(opened)}
    return render(request, "delivery/settings.html", context, status=409 if request.method == "POST" else 200)


@page("sites/<slug:site>/delivery/presentation/", "delivery-presentation", role=Role.MANAGER)
def delivery_presentation(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened = get_site(actor, site)
    form = PresentationForm(post_data(request), initial=as_typed(opened.presentation))
    form.catch_up()
    if form.is_valid():
        with problems_as_form_errors(form):
            update_site(actor, opened, form.values)
            messages.success(request, "Saved. Delivery follows it from the next request.")
            return redirect("admin:delivery-presentation", site)
    return render(request, "delivery/presentation.html", {"site": site, "form": form})


class DeliveryTokenForm(forms.Form):
    name = forms.CharField(label="What will use it?", widget=forms.TextInput({"placeholder": "Storefront"}))


@page("sites/<slug:site>/delivery/tokens/", "delivery-tokens", role=Role.MANAGER)
def delivery_tokens(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened, form, token = get_site(actor, site), DeliveryTokenForm(post_data(request)), None
    if form.is_valid():
        with problems_as_form_errors(form):
            _, token = create_delivery_token(actor, opened, form.cleaned_data)
            form = DeliveryTokenForm()
    tokens = not_revoked(list_delivery_tokens(actor, opened))
    context = {"site": site, "form": form, "token": token, "tokens": tokens}
    return render(request, "delivery/tokens.html", context)


@action("sites/<slug:site>/delivery/tokens/<token_id>/revoke/", "revoke-delivery-token", role=Role.MANAGER)
@urgent
def revoke_delivery_token_button(
    request: HttpRequest, actor: Actor, site: str, token_id: str
) -> HttpResponse:
    revoke_delivery_token(actor, get_site(actor, site), token_id)
    messages.success(request, "The token is revoked.")
    return redirect("admin:delivery-tokens", site)
