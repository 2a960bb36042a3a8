"""Building the change set that reverts some versions and publications. Both revert and undo use it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from cms.changesets.models import ChangeSet, ChangeSetReversal
from cms.changesets.proposals.actions import create_change_set
from cms.changesets.proposals.new_operations import NewOperations
from cms.changesets.reverts.entry_operations import EntryReversal, KeptChange
from cms.changesets.reverts.history import EntryHistory, PublicationStep, VersionStep
from cms.core.actor import Actor
from cms.definitions.planning import PlannedRevision
from cms.entries.diff import FieldPath
from cms.entries.models import Publication, Version
from cms.entries.reading.snapshots import Snapshot, load_snapshots_unchecked, load_versions_unchecked
from cms.entries.writing.publish_checks import built_in_findings
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

_ENTRIES_AT_A_TIME = 500


def build_reverting_change_set(
    actor: Actor,
    site: SiteSchema,
    *,
    title: str,
    versions: QuerySet[Version],
    publications: QuerySet[Publication],
    description: str = "",
    revisions: Sequence[PlannedRevision] = (),
    kept: Sequence[KeptChange] = (),
    reverts: ChangeSet | None = None,
) -> tuple[ChangeSet | None, list[KeptChange]]:
    """Opens and submits it, field by field, for drafts and live. The caller holds the site's lock.

    What others have changed since is kept, and listed. There is no change set if nothing is left to take back.
    """
    actor.check(Action.REVERT, site.resource)
    then = site.with_types(each.new for each in revisions)
    own_versions = defaultdict(set)
    for entry_id, number in versions.filter(entry__site_id=site.id).values_list("entry_id", "number"):
        own_versions[entry_id].add(number)
    own_publications = dict(publications.filter(entry__site_id=site.id).values_list("id", "entry_id"))
    entry_ids = sorted({*own_versions, *own_publications.values()})
    reversals = {
        entry.id: EntryReversal(entry, history)
        for start in range(0, len(entry_ids), _ENTRIES_AT_A_TIME)
        for entry, history in _load_histories(
            then, entry_ids[start : start + _ENTRIES_AT_A_TIME], own_versions, own_publications
        )
    }
    # What cannot go through, such as deleting what someone now uses, must not hold up the rest.
    while True:
        operations = [*revisions, *(op for each in reversals.values() for op in each.operations(then))]
        new_operations = NewOperations(actor, site, [], operations, limited=False)
        if not _drop_failing_operations(reversals, operations, new_operations):
            break
    kept = [*kept, *(item for each in reversals.values() for item in each.kept())]
    if not operations:
        return None, kept
    reversal = ChangeSetReversal(reverts=reverts, kept=kept)
    return create_change_set(
        actor, site, title[:200], description, new_operations, submit=True, reversal=reversal
    ), kept


def _drop_failing_operations(
    reversals: dict[str, EntryReversal], operations: list[Any], new_operations: NewOperations
) -> bool:
    # An entry's later operations may have failed only because its first did.
    first: dict[str, int] = {}
    for index in sorted(new_operations.problems):
        first.setdefault(operations[index]["entry"], index)
    for entry, index in first.items():
        reversals[entry].give_up(operations[index], new_operations.problems[index])
    if first:
        return True
    unfit = {
        (finding.entry, finding.field): finding
        for finding in built_in_findings(new_operations.batch)
        if finding.entry and (finding.check == "dangling" or not finding.overridable)
    }
    given_up = [reversals[entry].give_up_live(finding) for (entry, _), finding in unfit.items()]
    return any(given_up)


def _load_histories(
    site: SiteSchema,
    entry_ids: list[str],
    own_versions: dict[str, set[int]],
    own_publications: dict[str, str],
) -> Iterator[tuple[Snapshot, EntryHistory]]:
    entries = load_snapshots_unchecked(site, entry_ids)
    steps: dict[str, dict[int, VersionStep]] = defaultdict(dict)
    written_at = defaultdict(list)
    columns = ("entry_id", "at", "number", "parent", "operation", "live_only", "changed")
    for entry_id, at, number, parent, operation, live_only, changed in (
        Version.objects.filter(entry_id__in=entry_ids).order_by("number").values_list(*columns)
    ):
        written_at[entry_id].append(at)
        own = number in own_versions[entry_id]
        if own or steps[entry_id]:
            steps[entry_id][number] = VersionStep(
                number, parent, operation, live_only, frozenset(FieldPath(*path) for path in changed), own
            )

    moves: dict[str, list[PublicationStep]] = defaultdict(list)
    for each in Publication.objects.filter(entry_id__in=entry_ids).order_by("id"):
        move = PublicationStep(
            each.before,
            each.after,
            bisect_right(written_at[each.entry_id], each.at),
            each.id in own_publications,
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
            EntryHistory(
                entry.content_type,
                steps[entry.id],
                moves[entry.id],
                data[entry.id],
                entry.draft_version,
                entry.live_version,
            ),
        )
