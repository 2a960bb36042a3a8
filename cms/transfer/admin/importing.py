"""Importing an upload. It is always previewed first, with the very options that it is then imported with."""

import hashlib
from collections.abc import Iterator
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from cms.admin.forms import submitted
from cms.admin.navigation import Link, Section, sidebar
from cms.admin.pages import page
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem
from cms.schema.site_schema import SiteSchema, open_site
from cms.transfer.admin.form import OptionsForm
from cms.transfer.admin.progress import read_progress, reporting_progress
from cms.transfer.loading.report import Report, TypeReport
from cms.transfer.uploads import Waiting, find_upload, hold_upload

_SHOWN_CHARACTERS = 200


@sidebar
def links(actor: Actor, site: SiteSchema | None) -> Iterator[Link]:
    if site:
        yield Link(Section.LIBRARY, "Import", reverse("admin:import", args=[site.slug]), "upload", order=90)


@page("sites/<slug:site>/import/", "import")
def import_page(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    # The readers of every format stay out of a worker's start-up.
    from cms.transfer.importers import importer_names

    schema = open_site(actor, site)
    form = OptionsForm(submitted(request), importer_names())
    context: dict[str, Any] = {"site": site, "form": form}
    if form.is_bound:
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
    open_site(actor, site)
    return JsonResponse({"progress": read_progress(actor, site)})


def _upload(request: HttpRequest, actor: Actor, site: SiteSchema) -> Waiting:
    if "file" in request.FILES:
        return hold_upload(actor, site, request.FILES.getlist("file")[0])
    if ticket := request.POST.get("ticket"):
        return find_upload(actor, ticket)
    raise Invalid.at("file", "Choose a file.")


def _run(
    request: HttpRequest, actor: Actor, site: str, waiting: Waiting, form: OptionsForm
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
    return _shown(report) | {"previewed": digest, "is_outdated": is_asked and dry_run}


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
