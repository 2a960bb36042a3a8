"""Working out the operations and the strikes of a revert or an undo, a portion of entries at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetReversal, Strike
from cms.changesets.proposals.new_operations import NewOperations
from cms.changesets.reverts.entry_operations import EntryReversal, KeptChange
from cms.changesets.reverts.history import EntryHistory
from cms.changesets.reverts.loading import load_pasts, since_first_strike
from cms.changesets.reverts.revived_fields import RevivedFields
from cms.changesets.reverts.strikes import recorded_strikes
from cms.changesets.reverts.striking import Striking
from cms.changesets.reverts.version_values import VersionValues
from cms.core.actor import Actor
from cms.core.batches import batched
from cms.definitions.planning import PlannedRevision
from cms.entries.models import Publication, Version
from cms.entries.reading.snapshots import load_snapshots_unchecked
from cms.entries.writing.locks import lock_entries
from cms.entries.writing.publish_checks import built_in_findings
from cms.schema.site_schema import SiteSchema

_ENTRIES_AT_A_TIME = 200


@dataclass
class ReversalPlan:
    new_operations: NewOperations
    strikes: list[Strike]
    kept: list[KeptChange]

    @property
    def is_empty(self) -> bool:
        return not (self.strikes or self.new_operations.checked)


def own_work(reversal: ChangeSetReversal) -> Q:
    """Selects the versions and the revisions that it takes back."""
    if reversal.reverts_id:
        return Q(change_set_id=reversal.reverts_id)
    return Q(author_id=reversal.undoes, at__gte=reversal.since)


def plan_reversal(
    actor: Actor,
    site: SiteSchema,
    reversal: ChangeSetReversal,
    revisions: Sequence[PlannedRevision] = (),
    *,
    only: Collection[str] | None = None,
    existing: Sequence[ChangeOperation] = (),
) -> ReversalPlan:
    """With `only`, for those entries alone, to follow the `existing` operations of a set that has its `revisions`."""
    then = site.with_types(each.new for each in revisions)
    revived, strikes = RevivedFields(revisions), _new_strikes(site, reversal)
    entry_ids = sorted({*strikes, *revived.entry_ids()} if only is None else only)
    # An entry and its past are read by several statements, which must agree.
    lock_entries(site, entry_ids)
    reversals = {
        each.entry: each
        for some in batched(entry_ids, _ENTRIES_AT_A_TIME)
        for each in _reverse_entries(then, some, strikes, revived)
    }
    defines = revisions if only is None else ()
    # What cannot go through, such as deleting what someone now uses, must not hold up the rest.
    while True:
        operations = [*defines, *(op for each in reversals.values() for op in each.operations(then))]
        new_operations = NewOperations(actor, site, existing, operations, limited=False)
        if not _drop_failing_operations(reversals, operations, new_operations):
            break
    return ReversalPlan(
        new_operations,
        [strike for each in reversals.values() if (strike := each.strike(then))],
        [item for each in reversals.values() for item in each.kept()],
    )


def _new_strikes(site: SiteSchema, reversal: ChangeSetReversal) -> dict[str, Strike]:
    """By entry: all that the reversal takes back, whether or not it still stands."""
    strikes: dict[str, Strike] = defaultdict(Strike)
    if reversal.reverts_id:
        published, sets = (
            Q(change_set_id=reversal.reverts_id),
            ChangeSet.objects.filter(id=reversal.reverts_id),
        )
        for entry in Strike.objects.filter(published).values_list("entry_id", flat=True):
            strikes[entry].reversals.append(reversal.reverts_id)
    else:
        sets = ChangeSet.objects.filter(
            site_id=site.id, author_id=reversal.undoes, published_at__gte=reversal.since
        )
        published = Q(change_set_id__in=sets.values("id"))
    versions = Version.objects.filter(own_work(reversal), entry__site_id=site.id)
    for entry, number in versions.order_by("number").values_list("entry_id", "number"):
        strikes[entry].versions.append(number)
    publications = Publication.objects.filter(published, entry__site_id=site.id)
    for entry, publication in publications.order_by("id").values_list("entry_id", "id"):
        strikes[entry].publications.append(publication)
    updates = ChangeOperation.objects.filter(op="update", change_set__in=sets)
    for updated, change_set in (
        updates.order_by("change_set_id").values_list("entry_id", "change_set_id").distinct()
    ):
        strikes[updated or ""].publications.append(change_set)
    return strikes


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
        if finding.entry
        and finding.entry in reversals
        and (finding.check == "dangling" or not finding.overridable)
    }
    given_up = [reversals[entry].give_up_live(finding) for (entry, _), finding in unfit.items()]
    return any(given_up)


def _reverse_entries(
    site: SiteSchema, entry_ids: list[str], strikes: Mapping[str, Strike], revived: RevivedFields
) -> Iterator[EntryReversal]:
    entries, recorded = load_snapshots_unchecked(site, entry_ids), recorded_strikes(entry_ids)
    pasts = load_pasts(entry_ids, recorded)
    moves = {key: past.moves for key, past in pasts.items()}
    recent = {each: since_first_strike(pasts[each], [*recorded[each], strikes[each]]) for each in entries}
    last_live = {each: moves[each][-1].after or moves[each][-1].before for each in entries if moves[each]}
    sources = {
        each.id: revived.sources(each, pasts[each.id].steps, moves[each.id]) for each in entries.values()
    }
    needed = {
        (entry.id, number)
        for entry in entries.values()
        for number in (
            *(number for step in recent[entry.id].steps for number in (step.parent, step.number)),
            *(number for move in recent[entry.id].moves for number in (move.previous, move.after)),
            *(number for _, draft, live in recent[entry.id].sets for number in (draft, live)),
            *(source.version for source in sources[entry.id]),
            *(entry.draft_version, last_live.get(entry.id)),
        )
        if number
    }
    values = VersionValues(site, sorted(needed))
    for entry in filter(None, map(entries.get, entry_ids)):
        strike = strikes[entry.id]
        strike.entry_id, strike.publication_count = entry.id, len(moves[entry.id])
        history = EntryHistory(entry, recent[entry.id], values, last_live.get(entry.id))
        yield EntryReversal(
            Striking(history, recorded[entry.id], strike), revived.values(history, sources[entry.id])
        )
