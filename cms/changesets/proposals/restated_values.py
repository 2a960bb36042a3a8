"""An update keeps only its difference from its base. But a running sale's value is about to go, so an update that
names it means it: otherwise a second sale at the same price would hold nothing.
"""

from collections.abc import Collection, Mapping
from typing import Any

from cms.changesets.models import ChangeOperation, ChangeSetStatus
from cms.changesets.payloads import payload_values
from cms.core.actor import Operation
from cms.core.errors import Denied
from cms.core.strict_json import same_json
from cms.entries.diff import Change, FieldPath
from cms.entries.writing.batch import WriteBatch
from cms.schema.site_schema import SiteSchema


def restated_values(batch: WriteBatch, places: Collection[int]) -> dict[int, Mapping[FieldPath, Any]]:
    """For those of the batch's writes that repeat only what running sales hold, and may write it."""
    repeating = {place: each for place in places if (each := batch.written.get(place)) and each.repeated}
    if not repeating:
        return {}
    on_sale = running_sale_values(batch.site, {each.entry for each in repeating.values()})
    restated = {}
    for place, written in repeating.items():
        # One that repeats anything else is sending the entry back as it was read.
        if all(
            any(same_json(value, each) for each in on_sale.get((written.entry, path), ()))
            for path, value in written.repeated.items()
        ):
            state = batch.states[written.entry]
            change = Change(state.id, state.draft.data, state.draft.data, tuple(written.repeated))
            try:
                batch.actor.check_write(state.content_type, Operation.UPDATE, change)
            except Denied:
                continue
            restated[place] = written.repeated
    return restated


def running_sale_values(
    site: SiteSchema, entry_ids: Collection[str]
) -> dict[tuple[str, FieldPath], list[Any]]:
    """What running sales have written to those entries, by entry and path."""
    found: dict[tuple[str, FieldPath], list[Any]] = {}
    for theirs in ChangeOperation.objects.filter(
        change_set__site_id=site.id,
        change_set__status=ChangeSetStatus.PUBLISHED,
        change_set__schedule__revert_at__isnull=False,
        entry_id__in_list=entry_ids,
    ):
        for path, value in payload_values(theirs.payload).items():
            found.setdefault((theirs.entry_id or "", path), []).append(value)
    return found
