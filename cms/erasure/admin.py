"""Operators' pages for erasing, and for removing a type or a site."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.entry_titles import titles_of
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.changesets.models import ChangeSet
from cms.core.actor import Actor, Role
from cms.core.errors import EntryInUse, Invalid
from cms.core.ids import ids_in
from cms.entries.models import Entry
from cms.erasure.actions import PATHLESS, Erasure
from cms.erasure.removal import (
    check_site_can_go,
    check_type_can_go,
    check_typed_name,
    remove_site,
    remove_type,
)
from cms.erasure.report import ErasureReport
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema, get_content_type, get_site
from cms.wording import counted


class ErasureForm(forms.Form):
    text = forms.CharField(
        label="A text",
        required=False,
        max_length=200,
        help_text="Such as an email address or a name. It becomes “[erased]” wherever it stands.",
    )
    entry = forms.CharField(
        label="Or a whole entry",
        required=False,
        max_length=2000,
        help_text="Paste the address of its page. It goes with all its history.",
    )

    def document(self) -> dict[str, str]:
        text, entry = self.cleaned_data["text"], self.cleaned_data["entry"]
        given = {"text": text, "entry": next(iter(ids_in(entry.lower())), entry[:200])}
        return {key: value for key, value in given.items() if value}


class RemovalForm(forms.Form):
    confirm = forms.CharField(max_length=200, widget=forms.TextInput({"autocomplete": "off"}))


@sidebar
def erasure_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site and actor.can(Action.ADMINISTER, INSTALLATION):
        yield SidebarLink(
            SidebarSection.SITE_SETTINGS,
            "Erase",
            reverse("admin:erase", args=[site.slug]),
            "ink_eraser",
            order=99,
        )


@page("sites/<slug:site>/erase/", "erase", role=Role.OPERATOR)
def erase(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    form = ErasureForm(post_data(request), initial={"entry": request.GET.get("entry")})
    context: dict[str, Any] = {"site": schema, "form": form}
    if form.is_valid():
        with problems_as_form_errors(form):
            erasure = Erasure(actor, schema, form.document())
            report = erasure.dry_run()
            # Only what was shown is erased: after any change to it, the page lists it again.
            seal = hashlib.sha256(repr([form.document(), report.document()["erased"]]).encode()).hexdigest()
            if request.POST.get("confirm") == seal:
                report = erasure.carry_out()
                erased = counted(report.total, "record")
                if pathless := report.left.get(PATHLESS):
                    messages.warning(request, f"{pathless.where}: {pathless.count:,}. Edit and publish them.")
                messages.success(request, f"Erased from {erased}. Earlier backups and exports still hold it.")
                return redirect("admin:erase", site)
            titles = titles_of(actor, schema, [erasure.entry]) if erasure.entry else {}
            context |= {
                "seal": seal,
                "has_changed": "confirm" in request.POST,
                "total": report.total,
                "title": titles.get(erasure.entry or ""),
            }
            context |= _places(actor, schema, report)
    return render(request, "erasure/erase.html", context)


def _places(actor: Actor, site: SiteSchema, report: ErasureReport) -> dict[str, Any]:
    document = report.document(examples=True)
    examples = [each for places in document.values() for place in places for each in place["examples"]]
    titles = titles_of(actor, site, {each["entry"] for each in examples if "entry" in each})
    sets = ChangeSet.objects.filter(site=site.id, id__in={each.get("change_set", "") for each in examples})
    set_titles = dict(sets.values_list("id", "title"))
    for each in examples:
        for key, known, name in (
            ("entry", titles, "admin:entry"),
            ("change_set", set_titles, "admin:change-set"),
        ):
            if each.get(key) in known:
                each |= {"title": known[each[key]], "url": reverse(name, args=[site.slug, each[key]])}
    return document


@page("sites/<slug:site>/types/<type>/remove/", "remove-type", role=Role.OPERATOR)
def remove_type_page(request: HttpRequest, actor: Actor, site: str, type: str) -> HttpResponse:
    schema = get_site(actor, site)
    content_type = get_content_type(actor, schema, type)

    def remove(typed: str) -> HttpResponse:
        check_typed_name(typed, type, content_type.label)
        remove_type(actor, schema, type)
        messages.success(request, f"“{content_type.label}” is removed.")
        return redirect("admin:types", site)

    entries = Entry.objects.filter(content_type=content_type.id).count()
    context = {"label": content_type.label, "noun": "type", "entries": entries}
    return _removal_page(request, type, context, lambda: check_type_can_go(actor, schema, type), remove)


@page("sites/<slug:site>/remove/", "remove-site", role=Role.OPERATOR)
def remove_site_page(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)

    def remove(typed: str) -> HttpResponse:
        remove_site(actor, schema, typed)
        messages.success(request, f"“{schema.name}” is removed. Earlier backups and exports still hold it.")
        return redirect("admin:sites")

    context = {"label": schema.name, "noun": "site", "entries": Entry.objects.filter(site=schema.id).count()}
    return _removal_page(request, site, context, lambda: check_site_can_go(actor, schema), remove)


def _removal_page(
    request: HttpRequest,
    name: str,
    context: dict[str, Any],
    check: Callable[[], None],
    remove: Callable[[str], HttpResponse],
) -> HttpResponse:
    try:
        check()
    except (EntryInUse, Invalid) as problem:
        return render(request, "erasure/remove.html", context | {"obstacle": problem.detail})
    form = RemovalForm(post_data(request))
    form.fields["confirm"].label = f"Type “{name}” to confirm"
    if form.is_valid():
        with problems_as_form_errors(form):
            return remove(form.cleaned_data["confirm"])
    return render(request, "erasure/remove.html", context | {"form": form})
