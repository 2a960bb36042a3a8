"""What a zip from the first release lacks, and what stands in for it."""

from typing import Any

from django.db.models import OuterRef, Subquery

from cms.core.actor import Actor
from cms.definitions.actions import define_types
from cms.entries.models import Entry, Publication
from cms.schema.asset_type import FOCAL_FIELDS
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.models import Revision
from cms.schema.site_schema import SiteSchema
from cms.transfer.models import ImportedType

LATER_TABLES = ("former_paths",)
LATER_COLUMNS: dict[Any, dict[str, Any]] = {
    ImportedType: {"headers": {}, "statuses": {}},
    Entry: {"first_published_at": None, "published_by_locale": False},
}


def with_later_settings(manifest: dict[str, Any]) -> dict[str, Any]:
    site = {"fallback_locales": [], "fallbacks": {}, "timezone": None} | manifest["site"]
    return {"presentation": {}, "embed": {}, "roles": [], "approval_rules": []} | manifest | {"site": site}


def fill_first_published_at(site: SiteSchema) -> None:
    first = Publication.objects.filter(entry_id=OuterRef("id"), after__isnull=False).order_by("at")
    unknown = Entry.objects.filter(site=site.id, first_published_at=None, published_at__isnull=False)
    unknown.update(first_published_at=Subquery(first.values("at")[:1]))


def add_focal_fields(actor: Actor, site: SiteSchema) -> SiteSchema:
    """A site that has had a field of either name is left as it is."""
    asset = site.types[ASSET_TYPE]
    definitions = Revision.objects.filter(content_type=asset.id).values_list("definition", flat=True)
    names = {field["name"] for each in definitions for field in each["fields"]}
    if any(each["name"] in names for each in FOCAL_FIELDS):
        return site
    document = asset.document()
    return define_types(actor, site, [document | {"fields": [*document["fields"], *FOCAL_FIELDS]}])
