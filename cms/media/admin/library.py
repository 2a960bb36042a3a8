"""The asset library: thumbnails, search and upload."""

from collections.abc import Iterator

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.forms import paging_of
from cms.admin.navigation import Link, Section, sidebar
from cms.admin.pages import page
from cms.core.actor import Actor
from cms.core.errors import Problem
from cms.entries.reading.lists import list_entries
from cms.entries.reading.present import Reading
from cms.media.actions import NewAsset, upload_assets
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, open_site, open_type
from cms.wording import counted, quoted

_SHOWN: dict[str, tuple[str, dict[str, object]]] = {
    "pictures": ("Pictures", {"data.width__isnull": False}),
    "files": ("Other files", {"data.width__isnull": True}),
    "no-alt": ("Pictures without alt text", {"data.width__isnull": False, "data.alt__isnull": True}),
    "draft": ("Not live", {"status": "draft"}),
}


@sidebar
def links(actor: Actor, site: SiteSchema | None) -> Iterator[Link]:
    if site:
        yield Link(Section.LIBRARY, "Assets", reverse("admin:assets", args=[site.slug]), "image", order=10)


@page("sites/<slug:site>/assets/", "assets")
def library(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = open_site(actor, site)
    if request.method == "POST":
        _upload(request, actor, schema)
        return redirect("admin:assets", site)
    words, shown = request.GET.get("q", "").strip(), request.GET.get("show", "")
    filters = {"sort": "-created_at", **_SHOWN.get(shown, ("", {}))[1], **({"q": words} if words else {})}
    reading = Reading(locale=schema.default_locale)
    assets = list_entries(
        actor, schema, open_type(actor, schema, ASSET_TYPE), filters, paging_of(request, 48), reading
    )
    choices = [(key, label) for key, (label, _) in _SHOWN.items()]
    context = {"site": schema, "page": assets, "words": words, "shown": shown, "choices": choices}
    return render(request, "media/library.html", context)


def _upload(request: HttpRequest, actor: Actor, site: SiteSchema) -> None:
    """Each file on its own, so that one bad file does not turn the others away."""
    files, stored = request.FILES.getlist("files"), 0
    for file in files:
        try:
            stored += len(upload_assets(actor, site, [NewAsset(file.name or "", file)]))
        except Problem as problem:
            messages.error(
                request, f"{quoted(file.name)} was not uploaded. {problem.detail.removeprefix('file: ')}"
            )
    if stored:
        messages.success(
            request, f"Uploaded {counted(stored, 'file')}. A file is a draft until it is published."
        )
    if not files:
        messages.error(request, "Choose one or more files to upload.")
