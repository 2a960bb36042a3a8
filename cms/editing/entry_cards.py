"""An entry in brief, as lists, pickers and references show it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from django.urls import reverse

from cms.admin.entry_titles import title_of
from cms.core.actor import Actor
from cms.core.ids import is_id
from cms.entries.reading.serializing import serialize_data
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.media.images import IMAGE_FORMATS
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema


@dataclass(frozen=True)
class EntryCard:
    id: str
    title: str
    type_label: str
    status: str
    url: str
    # An asset's thumbnail, if it is a picture, and its words for those who cannot see it.
    picture: str = ""
    alt: str = ""
    is_asset: bool = False


def card_of(actor: Actor, site: SiteSchema, entry: Snapshot) -> EntryCard:
    card = EntryCard(
        entry.id,
        title_of(actor, site, entry.content_type, entry.data),
        entry.content_type.label,
        "deleted" if entry.deleted else entry.status,
        reverse("admin:entry", args=[site.slug, entry.id]),
        is_asset=entry.content_type.name == ASSET_TYPE,
    )
    if entry.content_type.name != ASSET_TYPE:
        return card
    data = serialize_data(actor, site, entry.content_type, entry.data)
    if data.get("mime") not in IMAGE_FORMATS:
        return card
    alt = data.get("alt", "")
    file = reverse("admin:asset-file", args=[site.slug, entry.id])
    return replace(
        card,
        picture=f"{file}?size=thumb",
        alt=alt.get(site.locale_shown(alt, site.default_locale), "") if isinstance(alt, dict) else alt,
    )


def cards_of(actor: Actor, site: SiteSchema, entry_ids: Collection[str]) -> dict[str, EntryCard]:
    found = load_snapshots(actor, site, [each for each in entry_ids if is_id(each)])
    return {key: card_of(actor, site, entry) for key, entry in found.items()}
