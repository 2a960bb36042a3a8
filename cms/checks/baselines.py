"""Values that a person put live. A run of automatic changes is measured from the last."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from cms.changesets.models import ChangeSet
from cms.core.actor import Author
from cms.core.batches import batched
from cms.entries.diff import FieldPath, value_at
from cms.entries.models import Publication, Version
from cms.entries.reading.snapshots import load_versions_unchecked
from cms.schema.site_schema import SiteSchema

EntryAndPath = tuple[str, FieldPath]
_MOVES_AT_A_TIME = 200


def last_reviewed_values(site: SiteSchema, slots: Collection[EntryAndPath]) -> dict[EntryAndPath, Any]:
    """Only a publication that changed the field itself counts. If no person ever set it, its first live value is
    used.
    """
    values = _replay(site, slots, automatic_too=False)
    return values | _replay(site, [slot for slot in slots if slot not in values], automatic_too=True)


def going_back(
    site: SiteSchema, change_set: str | None, author: Author, wanted: Mapping[EntryAndPath, Any]
) -> set[EntryAndPath]:
    """The slots where a person only goes back to a value that a person published.

    An agent's or a script's work is always measured, or it could bring back the price of any old sale.
    """
    if author.is_agent or not wanted:
        return set()
    proposer, reversal = ChangeSet.objects.filter(id=change_set).values_list(
        "author_kind", "reversal"
    ).first() or ("", None)
    if proposer == "agent" or not (reversal or author.kind == "person"):
        return set()
    if not reversal:
        written = Version.objects.filter(entry__id__in_list={entry for entry, _ in wanted})
        newest_writers = {
            (entry, FieldPath(*path)): kind
            for entry, type_id, revision, kind, changed in written.order_by("number").values_list(
                "entry_id", "entry__content_type", "revision", "author_kind", "changed"
            )
            for path in site.types_by_id[type_id].upgrade_paths(changed, revision)
        }
        wanted = {slot: value for slot, value in wanted.items() if newest_writers.get(slot) != "agent"}
    return _published_before(site, wanted)


def _published_before(site: SiteSchema, wanted: Mapping[EntryAndPath, Any]) -> set[EntryAndPath]:
    """The slots in which a person has at some time put the wanted value live."""
    by_people = Publication.objects.filter(automatic=False)
    return {slot for slot, old, new, _ in _moves(site, wanted, by_people) if old != new == wanted[slot]}


def _replay(
    site: SiteSchema, slots: Collection[EntryAndPath], *, automatic_too: bool
) -> dict[EntryAndPath, Any]:
    # An entry that never moved by itself is measured from live, which `review` has done.
    publications = Publication.objects.filter(
        Exists(Publication.objects.filter(entry=OuterRef("entry"), automatic=True))
    )
    values: dict[EntryAndPath, Any] = {}
    for slot, old, new, automatic in _moves(
        site, slots, publications if automatic_too else publications.filter(automatic=False)
    ):
        if values.get(slot) is None if automatic else new != old:
            values[slot] = new
    return {slot: value for slot, value in values.items() if value is not None}


def _moves(
    site: SiteSchema, slots: Collection[EntryAndPath], among: QuerySet[Publication]
) -> Iterator[tuple[EntryAndPath, Any, Any, bool]]:
    """Oldest first: a slot, its live value before and after a publication, and whether that was automatic."""
    paths = defaultdict(list)
    for entry, path in slots:
        paths[entry].append(path)
    publications = among.filter(entry__id__in_list=list(paths), after__isnull=False).order_by("at", "id")
    rows: Any = publications.values_list("entry_id", "before", "after", "automatic") if paths else []
    for portion in batched(rows, _MOVES_AT_A_TIME):
        versions = load_versions_unchecked(site, {(row[0], n) for row in portion for n in row[1:3] if n})
        for entry, before, after, automatic in portion:
            old, new = versions[entry, before].data if before else {}, versions[entry, after].data
            for path in paths[entry]:
                yield (entry, path), value_at(old, path), value_at(new, path), automatic
