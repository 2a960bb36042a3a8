"""An entry's ETag, and making a whole write conditional on it."""

from collections.abc import Collection

from cms.core.errors import Denied, PreconditionFailed
from cms.entries.writing.batch import WriteBatch
from cms.wording import quoted


def entry_etag(version: int, live_version: int | None) -> str:
    return f'"{version}.{live_version or 0}"'


def check_etags(batch: WriteBatch, etags: Collection[str]) -> None:
    """Judged under the entries' locks, on what the batch found. A refusal of the scope comes first."""
    if "*" in etags or any(isinstance(problem, Denied) for problem in batch.problems.values()):
        return
    for state in batch.states.values():
        draft, live = state.was_draft, state.was_live
        if draft and entry_etag(draft.number, live.number if live else None) not in etags:
            raise PreconditionFailed(
                f"The entry {quoted(state.id)} no longer has the ETag in `If-Match`. Read it again and redo the change.",
                entry=state.id,
                current_version=draft.number,
            )
