"""Downloading a list's entries as a table, and a site as a zip."""

from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest

from cms.admin.decorators import action
from cms.core.actor import Actor, Role
from cms.core.heavy_requests import move_to_a_heavy_process
from cms.core.scratch_folders import scratch_folder
from cms.schema.site_schema import get_content_type, get_site
from cms.wording import counted


@action("sites/<slug:site>/content/<type>/export/", "export-entries")
def export_entries(request: HttpRequest, actor: Actor, site: str, type: str) -> FileResponse:
    name = get_content_type(actor, get_site(actor, site), type).name
    filters = {key: value for key, value in request.GET.items() if value and key not in ("cursor", "limit")}
    ending = "xlsx" if request.POST.get("format") == "xlsx" else "csv"
    return _download(request, actor, site, f"{name}.{ending}", name, filters)


@action("sites/<slug:site>/export/", "export-site", role=Role.OPERATOR)
def export_site(request: HttpRequest, actor: Actor, site: str) -> FileResponse:
    return _download(request, actor, site, f"{get_site(actor, site).slug}.zip")


def _download(
    request: HttpRequest,
    actor: Actor,
    site: str,
    file_name: str,
    type_name: str | None = None,
    filters: dict[str, Any] | None = None,
) -> FileResponse:
    move_to_a_heavy_process()
    # Imported here, so that a web worker does not load every importer when it starts.
    from cms.transfer.actions import export_content

    with scratch_folder() as folder:
        path = folder / file_name
        if missing := export_content(actor, site, path, type_name, filters).missing_files:
            messages.warning(
                request, f"The zip lacks {counted(len(missing), 'file')} that storage no longer has."
            )
        # The open file outlives its folder.
        return FileResponse(path.open("rb"), as_attachment=True)
