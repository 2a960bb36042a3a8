"""What can be asked of `write_entries`. Data here is as clients send it, keyed by field name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import pydantic

from cms.core.actor import Operation
from cms.core.shapes import Shape
from cms.entries.diff import FieldPath
from cms.entries.locales import WHOLE_ENTRY, LocaleChoice
from cms.entries.reading.snapshots import Snapshot

# Anything but "draft" moves live, and so is a review move. "both" changes live only in the fields written.
WriteTarget = Literal["draft", "live", "both"]
# The draft and live version numbers that the writer saw. If either has moved, the write conflicts.
ExpectedVersions = tuple[int, int | None]


def base_number(sent: int | Literal["latest"] | None) -> int | None:
    """A `base_version` as clients send it, for a write: there, None means the latest."""
    return None if sent == "latest" else sent


class TextEdit(Shape):
    """Replaces text that occurs exactly once in a field, or with `all`, every occurrence."""

    field: str
    locale: str | None = None
    find: str = pydantic.Field(min_length=1)
    replace: str
    all: bool = False

    @pydantic.model_validator(mode="before")
    @classmethod
    def _locale_in_name(cls, sent: Any) -> Any:
        """Filters, formulas and tasks name a locale as `title.de`, so an edit may too."""
        if isinstance(sent, dict) and isinstance(name := sent.get("field"), str) and not sent.get("locale"):
            field, _, locale = name.partition(".")
            return sent | {"field": field, "locale": locale} if locale else sent
        return sent


@dataclass(frozen=True)
class Create:
    type: str
    data: Mapping[str, Any]
    # Give one from `new_id()` to refer to the entry in the same batch.
    id: str | None = None
    target: WriteTarget = "draft"
    message: str = ""
    # Set by an upload alone: the data's hash, size and the like were taken from bytes that the writer sent.
    measured: bool = False
    # From an import: when the source published it.
    first_published_at: datetime | None = None


@dataclass(frozen=True)
class Update:
    entry: str
    # None means the latest.
    base_version: int | None
    data: Mapping[str, Any] = field(default_factory=dict)
    # "patch": a merge patch. "put": all the data. "set": each named field whole, or each named locale of it.
    mode: Literal["patch", "put", "set"] = "patch"
    edits: Sequence[TextEdit] = ()
    # Apply the edits to the text as it now is, instead of conflicting when that has changed.
    reapply_edits: bool = False
    target: WriteTarget = "draft"
    message: str = ""
    measured: bool = False
    # Its numbers are stated, as a file's are, not worked out from the base. So finding one already there is no conflict.
    absolute: bool = False
    # In place of a base, for a stored operation that builds on an earlier one: the version that its writer saw.
    # All that it names then counts as changed, and conflicts with what others have written since.
    seen_version: int | None = None
    # For a schedule: where someone has written the draft since, only live changes, and nothing conflicts.
    keeps_later_draft: bool = False
    # For a stored operation: all of `data` is to be written, also a value that its base has.
    writes_all: bool = False


@dataclass(frozen=True)
class Revert:
    entry: str
    version: int
    base_version: int | None = None
    message: str = ""
    # Where the version's value no longer fits its field, the field stays as it is. Otherwise that is refused.
    skip_unfit: bool = False


@dataclass(frozen=True)
class Delete:
    entry: str
    base_version: int | None = None
    # Unless given: it takes the live version down if the actor may publish, and otherwise leaves it up.
    target: WriteTarget | None = None
    pin: ExpectedVersions | None = None
    message: str = ""
    # For a schedule: someone has written the draft since, so the entry only leaves live.
    keeps_later_draft: bool = False


@dataclass(frozen=True)
class Restore:
    entry: str
    target: WriteTarget = "draft"
    pin: ExpectedVersions | None = None
    message: str = ""
    # A value that no longer fits its field is left out. Otherwise that is refused, unless a review shows it.
    skip_unfit: bool = False


@dataclass(frozen=True)
class Publish:
    """Publishing a deleted version takes the entry down."""

    entry: str
    # None means the draft as the batch has left it. Use it only where the person wrote or saw that.
    version: int | None
    # For a part of the entry, it conflicts only if that part has moved.
    pin: ExpectedVersions | None = None
    part: LocaleChoice = WHOLE_ENTRY
    # For a schedule of a part: live gains what was approved at `pin`, whatever the draft now holds.
    keeps_later_draft: bool = False


@dataclass(frozen=True)
class Unpublish:
    """Taking down an entry's last locale takes the entry down."""

    entry: str
    # None is the whole entry.
    locales: Sequence[str] | None = None


# A write to an entry that exists.
EntryWrite = Update | Revert | Delete | Restore | Publish | Unpublish
Write = Create | EntryWrite


def versions_named(write: Write) -> list[int]:
    """The numbers of the versions that it needs, besides its entry's draft and live version."""
    match write:
        case Update():
            numbers = [write.base_version, write.seen_version]
        case Revert():
            numbers = [write.base_version, write.version]
        case Delete():
            numbers = [write.base_version]
        case Publish():
            numbers = [write.version, *(write.pin if write.pin and not write.part.is_whole else ())]
        case _:
            numbers = []
    return [number for number in numbers if number]


@dataclass(frozen=True, slots=True)
class WriteResult:
    """What one write did. `version` is the draft after it."""

    entry: str
    version: int
    live_version: int | None
    operation: Operation
    # What the draft gained.
    changed: tuple[FieldPath, ...] = ()
    # What the write asked for, as stored: its difference from its base, before any text edit that follows.
    values: Mapping[FieldPath, Any] = field(default_factory=dict)
    # The paths that those text edits change.
    edited: frozenset[FieldPath] = frozenset()
    # The new draft, so that an answer need not load it. Left out of a batch, which would keep them all in memory.
    draft: Snapshot | None = field(default=None, compare=False)
    # For a proposed update: the values that it names though its base has them.
    repeated: Mapping[FieldPath, Any] = field(default_factory=dict)
