"""Which of a type's entries may be read, where a grant has `read_entries`, `read_where` or `read_view`."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from cms.permissions.scope import Clause, Grant


@dataclass(frozen=True, slots=True)
class ReadLimit:
    """All that an actor's grants on one type ask of an entry."""

    # None for any id.
    entries: frozenset[str] | None
    # The version that is shown must meet these.
    where: tuple[Clause, ...]
    # The draft must meet these. A live-only grant adds none, nor does one that narrows it: an entry that
    # vanished would tell of its draft.
    draft_where: tuple[Clause, ...]
    live_only: bool

    def allows_id(self, entry_id: str) -> bool:
        return self.entries is None or entry_id in self.entries


def read_limit(grants: Iterable[Grant]) -> ReadLimit | None:
    """None where every entry may be read, in every version. Each grant narrows those before it."""
    limiting = [
        each
        for each in grants
        if each.read_entries is not None or each.read_where or each.read_view == "live"
    ]
    if not limiting:
        return None
    ids = [frozenset(each.read_entries) for each in limiting if each.read_entries is not None]
    with_drafts = list(takewhile(lambda each: each.read_view != "live", limiting))
    return ReadLimit(
        entries=frozenset.intersection(*ids) if ids else None,
        where=tuple(clause for each in limiting for clause in each.read_where or ()),
        draft_where=tuple(clause for each in with_drafts for clause in each.read_where or ()),
        live_only=len(with_drafts) < len(limiting),
    )
