"""The asset library: thumbnails, search and upload."""

from collections.abc import Iterator

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.forms import get_paging
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.core.actor import Actor, Operation
from cms.core.errors import Problem
from cms.entries.reading.lists import list_entries
from cms.entries.reading.serializing import ReadOptions
from cms.media.actions import NewAsset, upload_assets
from cms.permissions.resources import Resource
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, get_content_type, get_site
from cms.wording import counted, quoted

_SHOWN: dict[str, tuple[str, dict[str, object]]] = {
    "pictures": ("Pictures", {"data.width__isnull": False}),
    "files": ("Other files", {"data.width__isnull": True}),
    "no-alt": ("Pictures without alt text", {"data.width__isnull": False, "data.alt__isnull": True}),
    "draft": ("Not live", {"status": "draft"}),
}


@sidebar
def assets_link(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site and actor.can(Operation.READ, Resource(site.slug, ASSET_TYPE)):
        yield SidebarLink(
            SidebarSection.CONTENT, "Assets", reverse("admin:assets", args=[site.slug]), "image", order=60
        )


@page("sites/<slug:site>/assets/", "assets")
def library(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    if request.method == "POST":
        actor.check(Operation.CREATE, Resource(site, ASSET_TYPE))
        _upload(request, actor, schema)
        return redirect("admin:assets", site)
    words, shown = request.GET.get("q", "").strip(), request.GET.get("show", "")
    filters = {"sort": "-created_at", **_SHOWN.get(shown, ("", {}))[1], **({"q": words} if words else {})}
    reading = ReadOptions(locale=schema.default_locale)
    assets = list_entries(
        actor, schema, get_content_type(actor, schema, ASSET_TYPE), filters, get_paging(request, 48), reading
    )
    choices = [(key, label) for key, (label, _) in _SHOWN.items()]
    context = {"site": schema, "page": assets, "words": words, "shown": shown, "choices": choices}
    context["may_upload"] = actor.can(Operation.CREATE, Resource(site, ASSET_TYPE))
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
