"""The change set that takes back some versions and publications. Revert and undo both stand on this."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from cms.changesets.actions import open_with
from cms.changesets.adding import Additions
from cms.changesets.models import ChangeSet, ChangeSetReversal
from cms.changesets.past import Move, Past, Step
from cms.changesets.reversal import Kept, Reversal
from cms.core.actor import Actor
from cms.definitions.planning import Revised
from cms.entries.change import Path
from cms.entries.models import Publication, Version
from cms.entries.reading.snapshots import Snapshot, load_snapshots_unchecked, load_versions_unchecked
from cms.entries.writing.going_live import built_in_findings
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

_ENTRIES_AT_A_TIME = 500


def take_back(
    actor: Actor,
    site: SiteSchema,
    *,
    title: str,
    versions: QuerySet[Version],
    publications: QuerySet[Publication],
    description: str = "",
    revisions: Sequence[Revised] = (),
    kept: Sequence[Kept] = (),
    reverts: ChangeSet | None = None,
) -> tuple[ChangeSet | None, list[Kept]]:
    """Opens and submits it, field by field, for drafts and live. The caller holds the site's lock.

    What others have changed since is kept, and listed. There is no change set if nothing is left to take back.
    """
    actor.check(Action.REVERT, site.resource)
    then = site.with_types(each.new for each in revisions)
    own_versions = defaultdict(set)
    for entry_id, number in versions.filter(entry__site_id=site.id).values_list("entry_id", "number"):
        own_versions[entry_id].add(number)
    own_moves = dict(publications.filter(entry__site_id=site.id).values_list("id", "entry_id"))
    entry_ids = sorted({*own_versions, *own_moves.values()})
    reversals = {
        entry.id: Reversal(entry, past)
        for start in range(0, len(entry_ids), _ENTRIES_AT_A_TIME)
        for entry, past in _pasts(
            then, entry_ids[start : start + _ENTRIES_AT_A_TIME], own_versions, own_moves
        )
    }
    # What cannot go through, such as deleting what someone now uses, must not hold up the rest.
    while True:
        operations = [*revisions, *(op for each in reversals.values() for op in each.operations(then))]
        additions = Additions(actor, site, [], operations, limited=False)
        if not _give_up_what_fails(reversals, operations, additions):
            break
    kept = [*kept, *(item for each in reversals.values() for item in each.kept())]
    if not operations:
        return None, kept
    reversal = ChangeSetReversal(reverts=reverts, kept=kept)
    return open_with(actor, site, title[:200], description, additions, submit=True, reversal=reversal), kept


def _give_up_what_fails(reversals: dict[str, Reversal], operations: list[Any], additions: Additions) -> bool:
    # An entry's later operations may have failed only because its first did.
    first: dict[str, int] = {}
    for index in sorted(additions.problems):
        first.setdefault(operations[index]["entry"], index)
    for entry, index in first.items():
        reversals[entry].give_up(operations[index], additions.problems[index])
    if first:
        return True
    unfit = {
        (finding.entry, finding.field): finding
        for finding in built_in_findings(additions.batch)
        if finding.entry and (finding.check == "dangling" or not finding.overridable)
    }
    given_up = [reversals[entry].give_up_live(finding) for (entry, _), finding in unfit.items()]
    return any(given_up)


def _pasts(
    site: SiteSchema, entry_ids: list[str], own_versions: dict[str, set[int]], own_moves: dict[str, str]
) -> Iterator[tuple[Snapshot, Past]]:
    entries = load_snapshots_unchecked(site, entry_ids)
    steps: dict[str, dict[int, Step]] = defaultdict(dict)
    written_at = defaultdict(list)
    columns = ("entry_id", "at", "number", "parent", "operation", "live_only", "changed")
    for entry_id, at, number, parent, operation, live_only, changed in (
        Version.objects.filter(entry_id__in=entry_ids).order_by("number").values_list(*columns)
    ):
        written_at[entry_id].append(at)
        own = number in own_versions[entry_id]
        if own or steps[entry_id]:
            steps[entry_id][number] = Step(
                number, parent, operation, live_only, frozenset(Path(*path) for path in changed), own
            )

    moves: dict[str, list[Move]] = defaultdict(list)
    for each in Publication.objects.filter(entry_id__in=entry_ids).order_by("id"):
        move = Move(
            each.before, each.after, bisect_right(written_at[each.entry_id], each.at), each.id in own_moves
        )
        if move.own or moves[each.entry_id] or move.draft in steps[each.entry_id]:
            moves[each.entry_id].append(move)

    needed = {
        (entry.id, number)
        for entry in entries.values()
        for number in (
            *(step.parent for step in steps[entry.id].values() if step.own),
            *(number for move in moves[entry.id] for number in move[:2]),
            *(entry.draft_version, entry.live_version),
        )
        if number
    }
    data: dict[str, dict[int, Any]] = defaultdict(dict)
    for (entry_id, number), snapshot in load_versions_unchecked(site, needed).items():
        data[entry_id][number] = snapshot.data
    for entry in map(entries.__getitem__, entry_ids):
        yield (
            entry,
            Past(
                entry.content_type,
                steps[entry.id],
                moves[entry.id],
                data[entry.id],
                entry.draft_version,
                entry.live_version,
            ),
        )
