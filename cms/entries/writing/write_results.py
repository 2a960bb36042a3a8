"""What a write answers: its result, or that the entry has changed meanwhile."""

from collections.abc import Mapping
from typing import Any

from cms.core.actor import Operation
from cms.core.errors import VersionConflict
from cms.entries.diff import FieldPath
from cms.entries.writes import ExpectedVersions, WriteResult
from cms.entries.writing.entry_state import EntryState
from cms.wording import listed, quoted


def check_expected_versions(state: EntryState, pin: ExpectedVersions | None) -> None:
    if (
        pin
        and state.was_draft
        and tuple(pin) != (state.was_draft.number, state.was_live and state.was_live.number)
    ):
        raise version_conflict(state, [])


def version_conflict(state: EntryState, fields: list[str]) -> VersionConflict:
    current = (state.was_draft or state.draft).number
    what = f"{listed(fields)} of entry {quoted(state.id)}" if fields else f"The entry {quoted(state.id)}"
    return VersionConflict(
        f"{what} changed meanwhile. Read it again (it is at version {current}) and redo the change.",
        entry=state.id,
        fields=fields,
        current_version=current,
    )


def write_result(
    state: EntryState,
    operation: Operation,
    changed: tuple[FieldPath, ...] = (),
    values: Mapping[FieldPath, Any] | None = None,
    edited: frozenset[FieldPath] = frozenset(),
) -> WriteResult:
    live = state.live.number if state.live else None
    return WriteResult(state.id, state.draft.number, live, operation, changed, values or {}, edited)
