"""All the notes on a change, for one reader."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cms.changesets.review.changed_values import ChangedEntry, ChangedValue
from cms.changesets.review.notes.note import NOTE_KINDS, Note, Place, gather_notes, place_of
from cms.changesets.review.notes.numbers import number_notes
from cms.changesets.review.notes.texts import text_notes
from cms.entries.writing.findings import Finding
from cms.schema.values import leaves_of
from cms.wording import quoted


def collect_notes(
    changes: Sequence[ChangedEntry], findings: Sequence[Finding], others: Iterable[Note] = ()
) -> list[Note]:
    """The changes and findings are those that the reader may see. `others` are notes that the caller has made."""
    staying = [change for change in changes if change.after is not None]
    values = [value for change in staying for value in change.values]
    notes = [
        *others,
        *_finding_notes([each for each in findings if each.severity == "block"], "blocks"),
        *_finding_notes([each for each in findings if each.severity != "block"], "warns"),
        *number_notes(values),
        *text_notes(staying),
        *gather_notes(
            "emptied", ((message, place_of(value)) for value in values for message in _emptied(value))
        ),
    ]
    return sorted(notes, key=lambda note: list(NOTE_KINDS).index(note.kind))


def _finding_notes(findings: Sequence[Finding], verb: str) -> list[Note]:
    said = [(f"{quoted(each.check)} {verb}: {each.message}", each) for each in findings]
    first = dict(reversed(said))
    found = ((message, Place(each.entry, each.field) if each.entry else None) for message, each in said)
    return [replace(note, finding=first[note.message]) for note in gather_notes("finding", found)]


def _emptied(value: ChangedValue) -> Iterator[str]:
    if not (value.field.is_nested or value.field.many or value.after is None or isinstance(value.after, str)):
        return
    before, after = (
        {
            leaf.id: leaf.name
            for leaf, item in leaves_of(value.field, part)
            if not isinstance(item, str) or item.strip()
        }
        for part in (value.before, value.after)
    )
    name = quoted(value.field.name)
    if (before and not after) or value.after is None:
        yield f"{name} is emptied."
    else:
        yield from (
            f"{quoted(inner)} in {name} is emptied." for key, inner in before.items() if key not in after
        )
