"""The site's types in the sidebar, and first steps and recent edits on the home page."""

from collections.abc import Iterator
from typing import Any

from django.urls import reverse

from cms.admin.home import home_panel
from cms.admin.navigation import SidebarLink, SidebarSection, sidebar
from cms.core.actor import Actor
from cms.editing.entry_cards import card_of
from cms.entries.reading.lists import recently_edited
from cms.permissions.resources import Action, Resource
from cms.permissions.scope import EVERY
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema

_RECENT_EDITS = 8


@sidebar
def type_links(actor: Actor, site: SiteSchema | None) -> Iterator[SidebarLink]:
    if site is None:
        return
    types = sorted(actor.readable_types(site), key=lambda each: each.label.casefold())
    for each in types:
        if each.name != ASSET_TYPE:
            url = reverse("admin:entries", args=[site.slug, each.name])
            yield SidebarLink(
                SidebarSection.CONTENT, each.label, url, "deployed_code" if each.entity else "article"
            )
    if actor.can(Action.CREATE_TYPE, Resource(site.slug, EVERY)) or any(
        actor.can(Action.REVISE_TYPE, each.resource) for each in types
    ):
        url = reverse("admin:types", args=[site.slug])
        yield SidebarLink(SidebarSection.TOOLS, "Types", url, "schema", order=80)
    if any(actor.can(Action.DELETE, each.resource) for each in types):
        url = reverse("admin:deleted-entries", args=[site.slug])
        yield SidebarLink(SidebarSection.TOOLS, "Deleted entries", url, "delete", order=90)


@home_panel("editing/first_steps.html", order=-20)
def first_steps(actor: Actor, site: SiteSchema) -> dict[str, Any] | None:
    is_new = site.types.keys() <= {ASSET_TYPE}
    return {} if is_new and actor.can(Action.CREATE_TYPE, Resource(site.slug, EVERY)) else None


@home_panel("editing/recent.html", order=30)
def recent_edits(actor: Actor, site: SiteSchema) -> dict[str, Any]:
    entries = recently_edited(actor, site, _RECENT_EDITS)
    return {"edits": [(entry, card_of(actor, site, entry)) for entry in entries]}
