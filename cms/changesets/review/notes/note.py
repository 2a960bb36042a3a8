"""One thing to look at, and the places where it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from cms.changesets.review.changed_values import ChangedValue
from cms.entries.writing.findings import Finding

# In the order in which they are shown, each with its heading and its icon.
NOTE_KINDS = {
    "conflict": ("Conflicts", "call_split"),
    "finding": ("Findings", "rule"),
    "outlier": ("Unusual numbers", "trending_down"),
    "mixed_script": ("Mixed scripts", "translate"),
    "hidden_character": ("Hidden characters", "visibility_off"),
    "new_host": ("New link hosts", "link"),
    "deletion": ("Deletions", "delete"),
    "emptied": ("Emptied fields", "backspace"),
    "outdated": ("Outdated translations", "history"),
    "restated": ("Same as a running sale", "schedule"),
}
_PLACES_IN_DOCUMENT = 20


class Place(NamedTuple):
    entry: str
    # The top-level field's name.
    field: str | None = None
    locale: str | None = None


def place_of(value: ChangedValue) -> Place:
    return Place(value.entry, value.field.name, value.locale or None)


@dataclass(frozen=True)
class Note:
    kind: str
    message: str
    places: list[Place]
    # For a note about a definition.
    type: str | None = None
    # For a note about findings, the first of them.
    finding: Finding | None = None

    def document(self) -> dict[str, Any]:
        places = [each._asdict() for each in self.places[:_PLACES_IN_DOCUMENT]]
        about = {"type": self.type} if self.type else {}
        return {
            "kind": self.kind,
            "message": self.message,
            "count": len(self.places),
            "places": places,
        } | about


def gather_notes(kind: str, found: Iterable[tuple[str, Place | None]]) -> list[Note]:
    """One note for each message. The rarest come first, so that a thousand alike cannot bury one that differs."""
    places: dict[str, dict[Place, None]] = {}
    for message, place in found:
        places.setdefault(message, {}).update({place: None} if place else {})
    return sorted(
        (Note(kind, message, list(at)) for message, at in places.items()), key=lambda note: len(note.places)
    )
