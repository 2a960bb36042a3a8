"""Assets' files for the admin's pages, as the URL `admin:asset-file`."""

from django.http import HttpRequest, HttpResponseBase

from cms.admin.decorators import page
from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.shapes import parse
from cms.entries.models import Version
from cms.entries.reading.snapshots import Snapshot, find_entry, load_versions
from cms.media.api import FileQuery
from cms.media.files import asset_file, chosen_version
from cms.media.responses import file_response
from cms.schema.site_schema import SiteSchema, get_site


@page("sites/<slug:site>/assets/<id>/file", "asset-file")
def file(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponseBase:
    """With `sha256`, it is the version of this asset that holds those bytes."""
    given = request.GET.dict()
    sha256 = given.pop("sha256", None)
    schema, query = get_site(actor, site), parse(FileQuery, given, from_text=True)
    entry = find_entry(actor, schema, id)
    number = _version_holding(actor, schema, entry, sha256) if sha256 else query.version
    version = chosen_version(actor, schema, entry, query.view, number)
    return file_response(request, asset_file(actor, schema, version, query.size))


def _version_holding(actor: Actor, site: SiteSchema, asset: Snapshot, sha256: str) -> int:
    if field := asset.content_type.seen_by(actor).by_name.get("sha256"):
        numbers = Version.objects.filter(entry_id=asset.id, deleted=False).values_list("entry_id", "number")
        for version in load_versions(actor, site, list(numbers)).values():
            if version.data.get(field.id) == sha256:
                return version.version
    raise NotFound("No version of this asset holds that file.")
