"""A set that writes the value that is there already makes no version, but it holds that value all the same.

Otherwise the end of one sale would take away the price of another that asks the same.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus
from cms.changesets.reverts.history import SetStep
from cms.changesets.reverts.strikes import operation_views
from cms.changesets.reverts.version_values import fingerprint_of
from cms.changesets.rules.stored_rules import StoredRule
from cms.entries.diff import cached_field_path

Times = Mapping[str, Sequence[datetime]]


def load_set_steps(
    entry_ids: Collection[str], written_at: Times, published_at: Times
) -> dict[str, list[SetStep]]:
    """By entry, oldest first. The times are those of each entry's versions and publications."""
    steps = defaultdict(list)
    updates = ChangeOperation.objects.filter(
        entry_id__in=entry_ids,
        op="update",
        change_set__status=ChangeSetStatus.PUBLISHED,
        change_set__reversal__isnull=True,
    ).order_by("change_set__published_at", "position")
    rows: Any = updates.values_list(
        "entry_id", "change_set_id", "change_set__published_at", "payload", "rule"
    )
    sources = cache(lambda key: [StoredRule(**each).sources for each in ChangeSet.objects.get(id=key).rules])
    for entry, change_set, at, payload, rule in rows.iterator(chunk_size=200):
        steps[entry].append(
            SetStep(
                change_set,
                operation_views("update", payload.get("target")),
                {cached_field_path(*path): fingerprint_of(value) for *path, value in payload["values"]},
                bisect_right(written_at[entry], at),
                bisect_right(published_at[entry], at),
                payload.get("base"),
                {} if rule is None else sources(change_set)[rule],
            )
        )
    return steps
