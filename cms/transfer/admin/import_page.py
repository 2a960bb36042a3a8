"""Importing an upload. It is always previewed first, with the very options that it is then imported with."""

import hashlib
from collections.abc import Iterator
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.forms import post_data
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem
from cms.core.heavy_requests import move_to_a_heavy_process
from cms.permissions.resources import Action
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, get_site
from cms.transfer.admin.options_form import ImportOptionsForm
from cms.transfer.admin.progress import read_progress, reporting_progress
from cms.transfer.loading.report import Report, TypeReport
from cms.transfer.pending_uploads import PendingUpload, find_pending_upload, save_pending_upload

_SHOWN_CHARACTERS = 200


@sidebar
def import_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site and actor.can(Action.IMPORT, site.resource):
        yield SidebarLink(
            SidebarSection.TOOLS, "Import", reverse("admin:import", args=[site.slug]), "upload", order=90
        )


@page("sites/<slug:site>/import/", "import")
def import_page(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    # Imported here, so that a web worker does not load every importer when it starts.
    from cms.transfer.importers import importer_names

    schema = get_site(actor, site)
    actor.check(Action.IMPORT, schema.resource)
    types = sorted(actor.readable_types(schema), key=lambda each: each.label.casefold())
    labels = {each.name: each.label for each in types if each.name != ASSET_TYPE}
    form = ImportOptionsForm(post_data(request), importer_names(), labels)
    context: dict[str, Any] = {"site": site, "form": form}
    if form.is_bound:
        move_to_a_heavy_process()
        try:
            waiting = _upload(request, actor, schema)
            context |= {"name": waiting.name, "ticket": waiting.ticket(actor)}
            if form.is_valid():
                context |= _run(request, actor, site, waiting, form)
        except Problem as problem:
            form.refuse(problem.detail.removeprefix("file: "))
    return render(request, "transfer/import.html", context | {"options": form.groups()})


@page("sites/<slug:site>/import/progress/", "import-progress")
def progress_page(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    actor.check(Action.IMPORT, get_site(actor, site).resource)
    return JsonResponse({"progress": read_progress(actor, site)})


def _upload(request: HttpRequest, actor: Actor, site: SiteSchema) -> PendingUpload:
    if "file" in request.FILES:
        return save_pending_upload(actor, site, request.FILES.getlist("file")[0])
    if ticket := request.POST.get("ticket"):
        return find_pending_upload(actor, ticket)
    raise Invalid.at("file", "Choose a file.")


def _run(
    request: HttpRequest, actor: Actor, site: str, waiting: PendingUpload, form: ImportOptionsForm
) -> dict[str, Any]:
    from cms.transfer.actions import import_content

    options = form.options()
    digest = hashlib.sha256(repr((site, waiting, options)).encode()).hexdigest()
    is_asked = request.POST.get("do") == "import"
    dry_run = not is_asked or request.POST.get("previewed") != digest
    with waiting.on_disk() as path, reporting_progress(actor, site) as progress:
        report = import_content(actor, site, path, options, dry_run=dry_run, progress=progress)
    if not dry_run:
        waiting.discard()
    for note in report.notes:
        form.advise(note.message)
    notes = [(form.with_labels(note.message), note) for note in report.notes]
    return _shown(report) | {"notes": notes, "previewed": digest, "is_outdated": is_asked and dry_run}


def _shown(report: Report) -> dict[str, Any]:
    return {
        "report": report,
        "written": report.total("created") + report.total("updated"),
        "published": report.total("published"),
        "types": [{"about": each, "samples": _samples(each)} for each in report.types.values()],
    }


def _samples(about: TypeReport) -> list[dict[str, Any]]:
    def short(value: Any) -> str:
        text = value if isinstance(value, str) else orjson.dumps(value).decode()
        return text[:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS)

    return [
        each
        | {"cells": [(name, None if value is None else short(value)) for name, value in each["data"].items()]}
        for each in about.samples
    ]
