"""Operators' pages for what a site delivers and to whom, and reviewers' preview links."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import action, page
from cms.admin.forms import choice_options, post_data, problems_as_form_errors
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.changesets.workflow import find_change_set
from cms.core.actor import Actor, Role
from cms.delivery.previews import make_preview
from cms.delivery.tokens import create_delivery_token, list_delivery_tokens, revoke_delivery_token
from cms.delivery.url_builders import preview_urls
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema, get_site
from cms.sites.actions import update_site
from cms.sites.queries import site_document

_AUDIENCES = {"nobody": "Not delivered", "token": "With a token", "public": "Public"}


@sidebar
def delivery_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site:
        yield SidebarLink(
            SidebarSection.SITE_SETTINGS,
            "Delivery",
            reverse("admin:delivery", args=[site.slug]),
            "public",
            order=10,
        )


@page("sites/<slug:site>/delivery/", "delivery", role=Role.OPERATOR)
def delivery_settings(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened = get_site(actor, site)
    if request.method == "POST":
        audiences = {name: request.POST.get(f"{name}.audience") for name in opened.types}
        delivery = {
            name: {"public": audience == "public", "fields": request.POST.getlist(f"{name}.fields")}
            for name, audience in audiences.items()
            if audience in ("token", "public")
        }
        update_site(actor, opened, {"delivery": delivery})
        messages.success(request, "Saved. Delivery follows it from the next request.")
        return redirect("admin:delivery", site)
    delivered = site_document(actor, opened)["delivery"]
    rows = [_row(content_type, delivered.get(name)) for name, content_type in opened.types.items()]
    return render(request, "delivery/settings.html", {"site": site, "rows": rows})


def _row(content_type: Definition, delivered: dict[str, Any] | None) -> dict[str, Any]:
    audience = "nobody" if delivered is None else "public" if delivered["public"] else "token"
    usual = [each.name for each in content_type.fields if not each.internal]
    chosen = usual if delivered is None else delivered["fields"]
    return {
        "type": content_type,
        "audiences": choice_options(_AUDIENCES, [audience]),
        "fields": choice_options({each.name: each.label for each in content_type.fields}, chosen),
    }


class DeliveryTokenForm(forms.Form):
    name = forms.CharField(label="What will use it?", widget=forms.TextInput({"placeholder": "Storefront"}))


@page("sites/<slug:site>/delivery/tokens/", "delivery-tokens", role=Role.OPERATOR)
def delivery_tokens(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened, form, token = get_site(actor, site), DeliveryTokenForm(post_data(request)), None
    if form.is_valid():
        with problems_as_form_errors(form):
            _, token = create_delivery_token(actor, opened, form.cleaned_data)
            form = DeliveryTokenForm()
    tokens = list_delivery_tokens(actor, opened).filter(revoked_at=None)
    context = {"site": site, "form": form, "token": token, "tokens": tokens}
    return render(request, "delivery/tokens.html", context)


@action("sites/<slug:site>/delivery/tokens/<token_id>/revoke/", "revoke-delivery-token", role=Role.OPERATOR)
def revoke_delivery_token_button(
    request: HttpRequest, actor: Actor, site: str, token_id: str
) -> HttpResponse:
    revoke_delivery_token(actor, get_site(actor, site), token_id)
    messages.success(request, "The token is revoked.")
    return redirect("admin:delivery-tokens", site)


@action("sites/<slug:site>/change-sets/<id>/preview/", "preview-change-set")
def preview_links(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    opened = get_site(actor, site)
    preview = make_preview(actor, opened, id, {})
    links = [
        {"type": opened.types[name], "url": url, "public": opened.delivery[name]["public"]}
        for name, url in preview_urls(request, opened, preview["token"]).items()
    ]
    context = {"site": site, "change_set": find_change_set(actor, opened, id), "links": links}
    return render(request, "delivery/preview.html", context | preview)
