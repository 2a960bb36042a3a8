"""Holding what a change set touches, so that a simulation of it stays true until the transaction ends."""

from collections.abc import Sequence

from cms.changesets.models import ChangeOperation, ChangeSet
from cms.changesets.proposals.simulation import REVIEWER, ChangeSetPlan
from cms.core.db.sql import on_postgresql
from cms.core.locks.heavy_work import expect_heavy_work
from cms.definitions.locks import concerns_other_types, lock_for_revision
from cms.entries.writing.locks import lock_entries
from cms.schema.site_schema import SiteSchema


def lock_what_it_touches(site: SiteSchema, change_sets: Sequence[ChangeSet]) -> None:
    """The caller has the site's turn. Types come before entries, as they do in every write."""
    if not (change_sets and on_postgresql()):
        return
    expect_heavy_work(sum(each.operation_count for each in change_sets))
    operations = ChangeOperation.objects.filter(change_set__in=change_sets)
    touched = list(operations.values_list("op", "entry_id"))
    if any(op == "define" for op, _ in touched):
        plan = ChangeSetPlan(site, limited=False)
        plan.add_definitions(REVIEWER, list(operations.filter(op="define").order_by("position")))
        for revised in sorted(plan.revisions.values(), key=lambda each: not concerns_other_types(site, each)):
            lock_for_revision(REVIEWER, site, revised)
    lock_entries(site, {entry_id for _, entry_id in touched if entry_id})
