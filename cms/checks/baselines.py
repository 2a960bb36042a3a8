"""The last value that a person put live, which a run of automatic changes is measured from."""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef

from cms.entries.diff import FieldPath, value_at
from cms.entries.models import Publication
from cms.entries.reading.snapshots import load_versions_unchecked
from cms.schema.site_schema import SiteSchema

EntryAndPath = tuple[str, FieldPath]


def last_reviewed_values(site: SiteSchema, slots: Collection[EntryAndPath]) -> dict[EntryAndPath, Any]:
    """Only a publication that changed the field itself counts. If no person ever set it, its first live value is
    used.
    """
    values = _replay(site, slots, automatic_too=False)
    return values | _replay(site, [slot for slot in slots if slot not in values], automatic_too=True)


def _replay(
    site: SiteSchema, slots: Collection[EntryAndPath], *, automatic_too: bool
) -> dict[EntryAndPath, Any]:
    paths: dict[str, list[FieldPath]] = {}
    for entry, path in slots:
        paths.setdefault(entry, []).append(path)
    if not paths:
        return {}
    # An entry that never moved by itself is measured from live, which `review` has done.
    moved_by_itself = Exists(Publication.objects.filter(entry=OuterRef("entry"), automatic=True))
    publications = Publication.objects.filter(moved_by_itself, entry__id__in_list=paths, after__isnull=False)
    if not automatic_too:
        publications = publications.filter(automatic=False)
    moves: list[Any] = list(
        publications.order_by("at", "id").values_list("entry_id", "before", "after", "automatic")
    )
    versions = load_versions_unchecked(
        site, {(move[0], number) for move in moves for number in move[1:3] if number}
    )
    values: dict[EntryAndPath, Any] = {}
    for entry, before, after, automatic in moves:
        old, new = versions[entry, before].data if before else {}, versions[entry, after].data
        for path in paths[entry]:
            value = value_at(new, path)
            if values.get((entry, path)) is None if automatic else value != value_at(old, path):
                values[entry, path] = value
    return {slot: value for slot, value in values.items() if value is not None}
