"""Where a link to an entry leads."""

from collections.abc import Collection
from urllib.parse import urlencode

from cms.delivery.files import FileUrls
from cms.delivery.visitor import Visitor
from cms.entries.models import Entry


def entry_urls(visitor: Visitor, entry_ids: Collection[str], addresses: FileUrls) -> dict[str, str]:
    """Each entry's own address in delivery. One that the visitor cannot read there is left out."""
    query = f"?{urlencode({'preview': addresses.preview})}" if addresses.preview else ""
    live = Entry.objects.filter(site=visitor.site.id, id__in_list=entry_ids, live__isnull=False)
    return {
        entry_id: f"{addresses.base}/{content_type.name}/{entry_id}{query}"
        for entry_id, type_id in live.values_list("id", "content_type_id")
        if (content_type := visitor.site.types_by_id.get(type_id)) and visitor.may_read(content_type.name)
    }
