"""Whether a person may approve or publish one entry's change. A grant's limits bind these as they bind a write."""

from cms.core.actor import Actor
from cms.entries.diff import Change, changed_paths
from cms.entries.models import LIVE
from cms.entries.writing.entry_state import EntryState
from cms.permissions.resources import Action
from cms.schema.definition import Data

HIDDEN_FIELDS = "(fields that it cannot read)"


def check_review_move(actor: Actor, move: Action, state: EntryState, view: str) -> None:
    """For what a batch does to the entry in that view."""
    before, after = state.before_and_after(view)
    if before is not None or after is not None:
        _check_change(actor, move, state, before, after)
    for each in state.briefly_live if view == LIVE else ():
        _check_change(actor, move, state, before, each.data)


def _check_change(
    actor: Actor, move: Action, state: EntryState, before: Data | None, after: Data | None
) -> None:
    content_type = state.content_type
    paths = () if after is None else changed_paths(content_type, before or {}, after)
    seen = content_type.seen_by(actor).by_id
    shown = tuple(path for path in paths if path.field in seen)
    hidden = (HIDDEN_FIELDS,) if len(shown) < len(paths) else ()
    actor.check_write(content_type, move, Change(state.id, before, after, shown, hidden))
