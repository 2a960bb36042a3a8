"""Notes as the pages that publish show them: in sections, each place a link to its row."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from cms.changesets.review.notes.note import NOTE_KINDS, Note, Place
from cms.core.ids import ids_in

_OPEN_NOTES, _MOST_NOTES, _MOST_PLACES = 4, 50, 3


@dataclass(frozen=True)
class NoteLine:
    note: Note
    # Each with the address of its row.
    links: list[tuple[Place, str]]
    more: int
    # For the page's `?note=`, which shows only this note's entries.
    number: int


@dataclass(frozen=True)
class NoteSection:
    kind: str
    heading: str
    icon: str
    entries: int
    first: list[NoteLine]
    folded: list[NoteLine]
    unlisted: int


def note_sections(notes: Sequence[Note], address: Callable[[Place], str]) -> list[NoteSection]:
    sections = []
    for kind, group in groupby(enumerate(notes), key=lambda pair: pair[1].kind):
        numbered = list(group)
        lines = [
            NoteLine(
                note,
                [(place, address(place)) for place in note.places[:_MOST_PLACES]],
                max(len(note.places) - _MOST_PLACES, 0),
                number,
            )
            for number, note in numbered[:_MOST_NOTES]
        ]
        entries = len({place.entry for _, note in numbered for place in note.places})
        first, folded = lines[:_OPEN_NOTES], lines[_OPEN_NOTES:]
        sections.append(
            NoteSection(kind, *NOTE_KINDS[kind], entries, first, folded, len(numbered) - len(lines))
        )
    return sections


def entries_named(sections: Iterable[NoteSection]) -> set[str]:
    lines = [line for section in sections for line in (*section.first, *section.folded)]
    linked = {place.entry for line in lines for place, _ in line.links}
    return linked | set(ids_in(" ".join(line.note.message for line in lines)))


def notes_by_entry(notes: Iterable[Note]) -> Mapping[str, list[tuple[Note, Place]]]:
    found = defaultdict(list)
    for note in notes:
        for place in note.places:
            found[place.entry].append((note, place))
    return dict(found)
