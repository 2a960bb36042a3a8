"""A conflict as its card shows it: whose edit is in the way, beside what was proposed."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from cms.changesets.queries import ChangeSetReader
from cms.changesets.review.conflicts import edit_conflicts, latest_edits
from cms.entries.diff import value_at
from cms.entries.models import Version
from cms.permissions.resources import Action
from cms.schema.field import Field
from cms.schema.values import show_part


class ContestedPart(NamedTuple):
    field: Field
    locale: str
    base: Any
    theirs: Any
    proposed: Any
    # The version that wrote theirs.
    edit: Version | None


def conflict_choices(review: ChangeSetReader, entry_ids: Collection[str]) -> dict[str, list[dict[str, Any]]]:
    """By entry. `entry_ids` are entries that the reader may read."""
    if not review.problems or not review.actor.can(Action.REVIEW, review.site.resource):
        return {}
    conflicts = list(edit_conflicts(review.simulation, entry_ids))
    latest, names = latest_edits(review.actor, conflicts), review.site_after.field_names
    choices = defaultdict(list)
    for conflict in conflicts:
        entry, fields = conflict.state.id, conflict.state.content_type.seen_by(review.actor).by_id
        parts = [
            ContestedPart(
                field,
                path.locale,
                base=show_part(field, value_at(conflict.base, path), names),
                theirs=show_part(field, value_at(conflict.current.data, path), names),
                proposed=show_part(field, conflict.proposed.get(path), names),
                edit=latest.get((entry, path)),
            )
            for path in conflict.paths
            if (field := fields.get(path.field))
        ]
        choices[entry].append(
            {
                "operation": conflict.operation,
                "version": conflict.current.number,
                "is_about_values": bool(conflict.proposed),
                "parts": parts,
                "edit": latest.get((entry, None)),
            }
        )
    return dict(choices)
