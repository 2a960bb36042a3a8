"""The list of sites, a new one, and a site's name and locales."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.locale_form import (
    add_fallback_fields,
    add_locale_fields,
    locale_change,
    refused_entries,
    typed_locales,
)
from cms.admin.navigation import SidebarSection, sidebar_link
from cms.admin.settings_form import SettingsForm
from cms.core.actor import Actor, Role
from cms.core.errors import EntryInUse
from cms.schema.site_schema import get_site
from cms.sites.actions import create_site, timezone_names, update_site


class SiteForm(SettingsForm):
    name = forms.CharField(max_length=200)
    slug = forms.CharField(
        help_text="Addresses and scopes name the site by this, so it never changes.",
        widget=forms.TextInput({"data-slug-of": "id_name"}),
    )
    locales = forms.CharField(
        initial="en", help_text="Language tags, such as `en, de, pt-BR`. The first is the default."
    )

    timezone = forms.ChoiceField(
        label="Time zone",
        initial="UTC",
        required=False,
        choices=lambda: [(name, name.replace("_", " ")) for name in timezone_names()],
        help_text="Scheduled automations keep this clock, and a date in a filter is a day in this zone.",
    )

    def clean_timezone(self) -> str | None:
        return self.cleaned_data["timezone"] or None

    def clean_locales(self) -> list[str]:
        return typed_locales(self.cleaned_data["locales"])


sidebar_link(SidebarSection.INSTALLATION, "Sites", "admin:sites", "language", order=10)
sidebar_link(SidebarSection.SITE_SETTINGS, "General", "admin:site-settings", "tune", order=0)


@page("all-sites/", "sites", role=Role.OPERATOR)
def sites(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "sites/list.html")


@page("all-sites/new/", "new-site", role=Role.OPERATOR)
def new_site(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = SiteForm(post_data(request))
    if form.is_valid():
        with problems_as_form_errors(form):
            site = create_site(actor, form.values)
            messages.success(request, "The site is ready.")
            return redirect(f"{reverse('admin:index')}?site={site.slug}")
    return render(request, "sites/form.html", {"form": form})


@page("sites/<slug:site>/settings/", "site-settings", role=Role.MANAGER)
def site_settings(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened = get_site(actor, site)
    initial = {"name": opened.name, "slug": opened.slug, "locales": ", ".join(opened.locales)}
    initial["timezone"] = opened.timezone
    form = SiteForm(post_data(request), initial=initial)
    form.fields["slug"].disabled = True
    add_fallback_fields(form, opened)
    form.catch_up()
    must_ask = add_locale_fields(form, opened)
    context: dict[str, Any] = {"form": form, "site": opened}
    if form.is_valid():
        with problems_as_form_errors(
            form, dict.fromkeys(("rename_locales", "drop_locales", "fallbacks"), "locales")
        ):
            try:
                with transaction.atomic():
                    update_site(actor, opened, locale_change(form, opened))
                    transaction.set_rollback(must_ask)
            except EntryInUse as refused:
                context["losses"] = refused_entries(actor, opened, refused)
                if "would_drop" not in refused.members:
                    raise
            else:
                if not must_ask:
                    messages.success(request, "The settings are saved.")
                    return redirect("admin:site-settings", site)
    return render(request, "sites/form.html", context)
