"""Making room for the `asset` type that a site's export brings."""

from cms.core.actor import Actor
from cms.core.models import Event
from cms.entries.models import Entry
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.models import ContentType, Revision
from cms.schema.site_schema import SiteSchema, get_site, invalidate_site_cache


def remove_unused_asset_type(actor: Actor, site: SiteSchema) -> SiteSchema:
    """For a site that is about to be filled from an export, which brings its own. The caller holds its lock."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    asset = site.types.get(ASSET_TYPE)
    if (
        asset is None
        or len(site.types) > 1
        or asset.revision > 1
        or Entry.objects.filter(site=site.id).exists()
    ):
        return site
    # The default managers refuse to remove history, and this type has none worth keeping.
    Event._base_manager.filter(site=site.id, type_id=asset.id).delete()
    Revision._base_manager.filter(content_type=asset.id).delete()
    ContentType.objects.filter(id=asset.id).delete()
    invalidate_site_cache(site.id)
    return get_site(actor, site.slug)
