"""What an actor may be told of the findings about a batch."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cms.core.actor import Actor
from cms.entries.readable import get_read_limit, get_readable_types, within_limit
from cms.entries.reading.snapshots import hidden_entry_ids
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.findings import Finding

_WITHHELD = Finding(
    "withheld",
    "Something that your role may not read stands in the way. Ask an editor to publish this.",
    overridable=False,
)


def hidden_in_batch(actor: Actor, batch: WriteBatch) -> set[str]:
    """The batch's entries that a read limit hides from the actor, those that it would create included."""
    types = {state.content_type for state in batch.states.values()}
    limits = {each: limit for each in types if (limit := get_read_limit(actor, each))}
    hidden = set()
    for state in batch.states.values() if limits else ():
        if limit := limits.get(state.content_type):
            draft = (state.was_draft or state.draft).data
            if limit.live_only or not within_limit(limit, state.content_type, state.id, draft):
                hidden.add(state.id)
    return hidden


def readable_among(actor: Actor, batch: WriteBatch, findings: Sequence[Finding]) -> Callable[[Finding], bool]:
    """Tells which of these are about entries and fields that the actor may read."""
    seen = {each.id: each.seen for each in get_readable_types(actor, batch.site)}
    hidden = hidden_in_batch(actor, batch)
    linked = (each.target for each in findings if each.target)
    types = {each: target.content_type for each in linked if (target := batch.targets.get(each))}
    hidden_targets = hidden_entry_ids(actor, batch.site, types, or_live=True)

    def is_readable(finding: Finding) -> bool:
        state = batch.states.get(finding.entry or "")
        content_type = seen.get(state.content_type.id) if state and state.id not in hidden else None
        if content_type is None:
            return finding.entry is None
        if finding.fact:
            type_name, _, name = finding.fact.partition(".")
            source = seen.get(batch.site.types[type_name].id)
            if source is None or name not in source.by_name:
                return False
        return finding.field in content_type.by_name if finding.field else not content_type.has_hidden_fields

    return lambda finding: is_readable(finding) and finding.target not in hidden_targets


def as_told_to_publisher(batch: WriteBatch, findings: Sequence[Finding]) -> list[Finding]:
    """One finding stands in for all that block and that the batch's actor may not read."""
    if not findings:
        return []
    is_readable, told = readable_among(batch.actor, batch, findings), []
    for each in findings:
        if is_readable(each):
            told.append(each)
        elif each.unfinished:
            told.append(replace(each, message="It has not answered yet.", entry=None, field=None))
        elif each.severity == "block" and _WITHHELD not in told:
            told.append(_WITHHELD)
    return told
