"""Finding entries by path and by parent. These ask no actor, so load what they find with one."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from cms.core.db.compiled_queries import compiled_query
from cms.entries.models import LIVE
from cms.entries.paths.models import EntryPlace, FormerPath, path_hash
from cms.entries.paths.planning import PLACE_COLUMNS, PagePlace, places_from_rows


def places_at(site_id: int, path: str) -> dict[str, tuple[str, PagePlace]]:
    """By locale, the entry that is live at the path, with its place."""
    return {
        locale: (entry_id, place)
        for entry_id, place in places_from_rows(_rows_at(site_id, path_hash(path))).items()
        for locale, own in place.paths.items()
        if own.lower() == path.lower()
    }


def former_holders(site_id: int, path: str) -> dict[str, str]:
    """By locale, the entry that was last live at the path."""
    return dict(_former(site_id, path_hash(path)))


def child_ids(type_id: int, view: str, parents: Collection[str], *, most: int | None = None) -> list[str]:
    """Oldest first. With no parents, the entries at the top."""
    rows = EntryPlace.objects.filter(entry__content_type=type_id, view=view, parent_id__isnull=not parents)
    rows = rows.filter(parent_id__in_list=parents) if parents else rows
    return list(rows.order_by("entry_id").values_list("entry_id", flat=True).distinct()[:most])


@compiled_query
def _rows_at(site_id: int, digest: str) -> QuerySet[Any, Any]:
    holders = EntryPlace.objects.filter(path_hash=digest, site=site_id, view=LIVE).values("entry_id")
    return EntryPlace.objects.filter(entry_id__in=holders, view=LIVE).values_list(*PLACE_COLUMNS)


@compiled_query
def _former(site_id: int, digest: str) -> QuerySet[Any, Any]:
    return FormerPath.objects.filter(path_hash=digest, site=site_id).values_list("locale", "entry_id")
