"""Who may move or cancel a running sale's end.

A start is judged by its scheduler's role when it comes. An end is not, so a role's limits bind here.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cms.changesets.models import ChangeOperation, ChangeSet
from cms.changesets.payloads import payload_paths
from cms.core.actor import Actor
from cms.core.batches import batched
from cms.core.errors import Denied, Forbidden
from cms.entries.diff import Change, changed_paths
from cms.entries.models import LIVE, Publication
from cms.entries.reading.snapshots import load_snapshots_unchecked, load_versions_unchecked
from cms.permissions.resources import Action, Resource
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

_ENTRIES_AT_A_TIME = 200


def check_may_move_end(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> None:
    if change_set.publish_at:
        return
    names = change_set.operations.values_list("type_name", flat=True).distinct()
    if not (limited := [name for name in names if not actor.holds_whole(Resource(site.slug, name))]):
        return
    if change_set.schedule.author_id != actor.author.id:
        cause = "This is somebody else's sale, in a type of which your role holds only a part."
    elif not _may_still_publish(actor, site, change_set, limited):
        cause = "This sale changes something that your role may no longer publish."
    else:
        return
    raise Forbidden(
        f"{cause} Ask an editor.", part="operation", refused=["reschedule", "unschedule"], allowed=[]
    )


def _may_still_publish(actor: Actor, site: SiteSchema, sale: ChangeSet, type_names: Sequence[str]) -> bool:
    operations = sale.operations.filter(type_name__in=type_names)
    if operations.filter(op="define").exists():
        return False
    try:
        for some in batched(operations, _ENTRIES_AT_A_TIME):
            for content_type, change in (*_written(site, some), *_put_live(site, sale, some)):
                actor.check_write(content_type, Action.PUBLISH, change)
    except Denied:
        # Its own words could name a hidden field.
        return False
    return True


def _written(site: SiteSchema, operations: Sequence[ChangeOperation]) -> Iterator[tuple[Definition, Change]]:
    """On each entry as it now is. A value that was live already made no publication, but the sale holds it too."""
    ids = {each.entry_id for each in operations if each.entry_id}
    entries = load_snapshots_unchecked(site, ids, LIVE)
    entries |= load_snapshots_unchecked(site, ids - entries.keys())
    for operation in operations:
        if entry := entries.get(operation.entry_id or ""):
            paths = [
                each for each in payload_paths(operation.payload) if each.field in entry.content_type.by_id
            ]
            yield entry.content_type, Change(entry.id, entry.data, entry.data, tuple(paths))


def _put_live(
    site: SiteSchema, sale: ChangeSet, operations: Sequence[ChangeOperation]
) -> Iterator[tuple[Definition, Change]]:
    """From what was live before the sale to what it left live."""
    ids = [each.entry_id for each in operations]
    moves = defaultdict(list)
    for move in Publication.objects.filter(change_set_id=sale.id, entry_id__in=ids).order_by("id"):
        moves[move.entry_id].append(move)
    ends = {entry: (each[0].before, each[-1].after) for entry, each in moves.items()}
    versions = load_versions_unchecked(site, [(entry, n) for entry, pair in ends.items() for n in pair if n])
    for entry, pair in ends.items():
        old, new = (versions.get((entry, number or 0)) for number in pair)
        if either := old or new:
            before, after = old.data if old else None, new.data if new else None
            paths = () if after is None else changed_paths(either.content_type, before or {}, after)
            yield either.content_type, Change(entry, before, after, paths)
