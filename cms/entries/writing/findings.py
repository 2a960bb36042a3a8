"""What a check holds against publishing."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson

from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.entry_state import EntryState, VersionData


@dataclass(frozen=True)
class Finding:
    check: str
    message: str
    entry: str | None = None
    # The top-level field's name.
    field: str | None = None
    severity: str = "block"
    # Live data must fit its schema document, whatever the reason given.
    overridable: bool = True
    # The check has not answered yet. `finish`, called with no lock held, would get its answer.
    unfinished: bool = False
    finish: Callable[[], object] | None = None
    # The linked entry whose state it tells of.
    target: str | None = None
    # The cited fact that it tells of, as `type.field`.
    fact: str | None = None

    @property
    def id(self) -> str:
        """The same for as long as it says the same. An override names the findings that it passes by this."""
        # The words for a check that has not answered change while it is awaited.
        said = [self.check] if self.unfinished else self._said()
        return hashlib.blake2b(orjson.dumps(said), digest_size=12).hexdigest()

    def document(self) -> dict[str, Any]:
        return self._said() | {"id": self.id}

    def _said(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("check", "severity", "entry", "field", "message")}


def going_live(batch: WriteBatch) -> list[tuple[EntryState, VersionData]]:
    return [(state, state.live) for state in batch.touched if state.publications and state.live]
