"""The files that a change would put live, so that whoever publishes it sees more than a name and a hash."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.urls import reverse

from cms.core.actor import Actor
from cms.entries.links import find_links
from cms.entries.models import DraftOrLive
from cms.entries.reading.serializing import serialize_data
from cms.entries.reading.snapshots import load_snapshots
from cms.media.images import IMAGE_FORMATS
from cms.schema.definition import Data, Definition
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema

# An entry's type, and its stored data before and after.
ChangedEntry = tuple[Definition, Data | None, Data | None]


@dataclass(frozen=True)
class ChangedFile:
    role: str
    filename: str
    # It names the bytes, so that a later upload cannot change what the page shows.
    url: str
    is_picture: bool


def changed_files(
    actor: Actor, site: SiteSchema, changes: Mapping[str, ChangedEntry]
) -> dict[str, list[ChangedFile]]:
    """By entry id: an asset's own file, and the files that an entry starts or stops using."""
    used = {key: [_targets(type_, data) for data in pair] for key, (type_, *pair) in changes.items()}
    differing = {target for old, new in used.values() for target in old ^ new}
    found = load_snapshots(actor, site, differing) | load_snapshots(actor, site, differing, DraftOrLive.LIVE)
    assets = {key: each for key, each in found.items() if each.content_type.name == ASSET_TYPE}

    def shown(role: str, asset: str, content_type: Definition, stored: Data | None) -> list[ChangedFile]:
        data = serialize_data(actor, site, content_type, stored or {})
        if "sha256" not in data:
            return []
        url = f"{reverse('admin:asset-file', args=[site.slug, asset])}?sha256={data['sha256']}"
        return [ChangedFile(role, data.get("filename", ""), url, data.get("mime") in IMAGE_FORMATS)]

    files: dict[str, list[ChangedFile]] = {key: [] for key in changes}
    for key, (content_type, before, after) in changes.items():
        if content_type.name == ASSET_TYPE:
            own = shown("Before", key, content_type, before) + shown("After", key, content_type, after)
            is_replaced = len({each.url for each in own}) > 1
            files[key] += own if is_replaced else shown("", key, content_type, after or before)
        old, new = used[key]
        for role, targets in (("Taken out", old - new), ("Put in", new - old)):
            for asset in sorted(targets & assets.keys()):
                files[key] += shown(role, asset, assets[asset].content_type, assets[asset].data)
    return files


def _targets(content_type: Definition, data: Data | None) -> set[str]:
    return {use.target for use in find_links(content_type.fields, data or {})}
