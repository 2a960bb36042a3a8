"""An export from before assets had a focal point brings an `asset` type without one."""

from cms.core.actor import Actor
from cms.definitions.actions import define_types
from cms.schema.asset_type import FOCAL_FIELDS
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.models import Revision
from cms.schema.site_schema import SiteSchema


def add_focal_fields(actor: Actor, site: SiteSchema) -> SiteSchema:
    """A site that has had a field of either name is left as it is."""
    asset = site.types[ASSET_TYPE]
    definitions = Revision.objects.filter(content_type=asset.id).values_list("definition", flat=True)
    names = {field["name"] for each in definitions for field in each["fields"]}
    if any(each["name"] in names for each in FOCAL_FIELDS):
        return site
    document = asset.document()
    return define_types(actor, site, [document | {"fields": [*document["fields"], *FOCAL_FIELDS]}])
