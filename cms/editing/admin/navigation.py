"""The site's types in the sidebar, and recent edits on the home page."""

from collections.abc import Iterator
from typing import Any

from django.urls import reverse

from cms.admin.home import home_panel
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.core.actor import Actor
from cms.editing.entry_cards import card_of
from cms.entries.reading.lists import recently_edited
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema

_RECENT_EDITS = 8


@sidebar
def type_links(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site is None:
        return
    for each in sorted(actor.readable_types(site), key=lambda each: each.label.casefold()):
        if each.name != ASSET_TYPE:
            url = reverse("admin:entries", args=[site.slug, each.name])
            yield SidebarLink(
                SidebarSection.CONTENT, each.label, url, "deployed_code" if each.entity else "article"
            )
    if all(scope.definitions for scope in actor.scopes.in_site(site.slug)):
        url = reverse("admin:types", args=[site.slug])
        yield SidebarLink(SidebarSection.LIBRARY, "Types", url, "schema", order=80)
    deleted = reverse("admin:deleted-entries", args=[site.slug])
    yield SidebarLink(SidebarSection.LIBRARY, "Deleted entries", deleted, "delete", order=90)


@home_panel("editing/recent.html", order=30)
def recent_edits(actor: Actor, site: SiteSchema) -> dict[str, Any]:
    entries = recently_edited(actor, site, _RECENT_EDITS)
    return {"edits": [(entry, card_of(actor, site, entry)) for entry in entries]}
