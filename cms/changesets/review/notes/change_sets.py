"""The notes on a change set's diff."""

from collections.abc import Iterator, Sequence

from cms.changesets.review.changed_values import ChangedEntry
from cms.changesets.review.diff import DefinitionDiff, Diff, EntryDiff
from cms.changesets.review.notes.collect import collect_notes
from cms.changesets.review.notes.note import Note, Place, gather_notes
from cms.changesets.review.notes.translations import outdated_translations
from cms.core.actor import Actor
from cms.core.errors import Problem, VersionConflict
from cms.entries.locales import written_locales
from cms.entries.writing.findings import Finding
from cms.schema.site_schema import SiteSchema
from cms.wording import listed, quoted


def change_set_notes(
    actor: Actor, site: SiteSchema, diff: Sequence[Diff], findings: Sequence[Finding]
) -> list[Note]:
    """The diff and the findings are as the actor may read them, and its hidden fields are left out here."""
    entries = [item for item in diff if isinstance(item, EntryDiff)]
    changes: list[ChangedEntry] = [each for item in entries for each in _noted_changes(actor, item)]
    others = [
        *gather_notes(
            "conflict", ((_conflict(item.problem), Place(item.id)) for item in entries if item.problem)
        ),
        *(
            note
            for item in diff
            if isinstance(item, DefinitionDiff)
            for note in _definition_notes(actor, item)
        ),
        *gather_notes(
            "deletion", ((message, Place(item.id)) for item in entries if (message := _removal(actor, item)))
        ),
        *gather_notes("emptied", (each for item in entries for each in _unfit_values(actor, item))),
        *gather_notes("outdated", outdated_translations(actor, site, entries)),
        *gather_notes("restated", (each for item in entries for each in _restated_values(actor, item))),
    ]
    return collect_notes(changes, findings, others)


def _conflict(problem: Problem) -> str:
    if isinstance(problem, VersionConflict) and "current_version" in problem.members:
        return "Someone else has changed this since it was proposed."
    return problem.detail


def _noted_changes(actor: Actor, item: EntryDiff) -> Iterator[ChangedEntry]:
    """A locale that is taken down empties nothing, since the draft keeps its values."""
    live, draft = item.changes_for(actor)
    if live and (down := _taken_down(actor, item)):
        live = live._replace(values=[each for each in live.values if each.locale not in down])
    return filter(None, (live, draft))


def _taken_down(actor: Actor, item: EntryDiff) -> list[str]:
    if not (down := item.locale_moves(actor).get("down")):
        return []
    drafted = written_locales(item.content_type.seen_by(actor), item.draft[1])
    return [each for each in down if each in drafted]


def _removal(actor: Actor, item: EntryDiff) -> str | None:
    if down := _taken_down(actor, item):
        return f"Taken off the site in {listed(down)}."
    if item.draft[0] is not None and item.draft[1] is None:
        return "Deleted."
    return "Taken off the site." if item.live[0] is not None and item.live[1] is None else None


def _unfit_values(actor: Actor, item: EntryDiff) -> Iterator[tuple[str, Place]]:
    for field in item.content_type.seen_by(actor).fields if item.unfit else ():
        if field.id in item.unfit:
            message = f"It comes back without {quoted(field.name)}, whose value no longer fits. Its history keeps it."
            yield message, Place(item.id, field.name)


def _restated_values(actor: Actor, item: EntryDiff) -> Iterator[tuple[str, Place]]:
    """While the other sale runs, the diff shows nothing of them."""
    for operation in item.operations:
        for field_id in operation.payload.get("restated", ()):
            field = item.content_type.seen_by(actor).by_id.get(field_id)
            if field and any(each[0] == field_id for each in operation.payload["values"]):
                message = f"It sets {quoted(field.name)} to a sale's value, which then outlasts that sale."
                yield message, Place(item.id, field.name)


def _definition_notes(actor: Actor, item: DefinitionDiff) -> Iterator[Note]:
    content_type = item.content_type
    if content_type.seen_by(actor).has_hidden_fields:
        return
    if item.problem:
        yield Note("conflict", item.problem.detail, [], content_type.name)
    elif item.revised.old and not item.revised.old.seen_by(actor).has_hidden_fields:
        for each in item.revised.differences:
            if each.kind == "drop":
                yield Note(
                    "deletion",
                    f"In the type {quoted(content_type.name)}, {each.message}",
                    [],
                    content_type.name,
                )
