"""Which site a command means."""

from collections.abc import Collection

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.permissions.scope import EVERY
from cms.schema.site_schema import SiteSchema, get_site
from cms.sites.queries import list_sites
from cms.wording import listed


def chosen_site(actor: Actor, slug: str | None, scoped: Collection[str]) -> SiteSchema:
    """That of `--site`, or else the only one among a scope's `sites`."""
    if slug:
        return get_site(actor, slug)
    sites = [each for each in list_sites(actor) if each.slug in scoped or EVERY in scoped]
    if len(sites) != 1:
        raise Invalid.at("--site", f"Name the site. It could be: {listed(each.slug for each in sites)}.")
    return sites[0]
