"""Who wrote the drafts that a change set puts live. They are its authors too, whoever sent it for review."""

from collections import defaultdict

from django.db.models import Exists, OuterRef

from cms.changesets.payloads import payload_part, payload_paths
from cms.changesets.proposals.simulation import Simulation
from cms.entries.diff import FieldPath, changed_paths
from cms.entries.models import LIVE, Publication, Version


def draft_author_ids(simulation: Simulation) -> set[str | None]:
    """Since each entry was last published: all who wrote one that goes live whole, and else those of its fields."""
    whole: dict[str, int | None] = {}
    fields: dict[str, set[str]] = defaultdict(set)
    parts: dict[str, set[FieldPath]] = {}
    for operation in simulation.operations:
        state = simulation.batch.states.get(operation.entry_id or "")
        if state is None or state.was_draft is None or not state.publications:
            continue
        if operation.op == "publish" and not payload_part(operation.payload).is_whole:
            before, after = state.before_and_after(LIVE)
            parts[state.id] = set(changed_paths(state.content_type, before or {}, after or {}))
        elif operation.op in ("publish", "restore"):
            whole[state.id] = operation.payload.get("version")
        elif operation.op == "update" and state.was_live and state.was_live.number != state.was_draft.number:
            fields[state.id].update(path.field for path in payload_paths(operation.payload))
    if not (whole or fields or parts):
        return set()
    published = Publication.objects.filter(entry_id=OuterRef("entry_id"), after=OuterRef("number"))
    versions = (
        Version.objects.filter(entry__id__in_list=[*whole, *fields, *parts], live_only=False)
        .annotate(was_live=Exists(published))
        .order_by("number")
        .values_list("entry_id", "number", "was_live", "changed", "revision", "author_id", "started_by_id")
    )
    since_live: dict[str, set[str | None]] = defaultdict(set)
    for entry_id, number, was_live, changed, revision, *author_ids in versions:
        if number > (whole.get(entry_id) or number):
            continue
        paths = simulation.batch.states[entry_id].content_type.upgrade_paths(changed, revision)
        if was_live:
            since_live[entry_id].clear()
        elif entry_id in whole or any(
            field in fields[entry_id] or (field, locale) in parts.get(entry_id, ()) for field, locale in paths
        ):
            since_live[entry_id].update(author_ids)
    return {each for author_ids in since_live.values() for each in author_ids}
