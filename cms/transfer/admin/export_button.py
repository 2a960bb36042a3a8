"""Downloading a type's entries as a table."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.http import FileResponse, HttpRequest

from cms.admin.decorators import action
from cms.core.actor import Actor
from cms.schema.site_schema import get_content_type, get_site


@action("sites/<slug:site>/content/<type>/export/", "export-entries")
def export_entries(request: HttpRequest, actor: Actor, site: str, type: str) -> FileResponse:
    # Imported here, so that a web worker does not load every importer when it starts.
    from cms.transfer.actions import export_content

    name = get_content_type(actor, get_site(actor, site), type).name
    with TemporaryDirectory(prefix="remit-export-") as folder:
        path = Path(folder, f"{name}.csv")
        export_content(actor, site, path, name)
        # The open file outlives its folder.
        return FileResponse(path.open("rb"), as_attachment=True)
