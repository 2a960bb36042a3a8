"""Active markup that would newly go live. An agent's blocks publishing, and anyone else's gets a note."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cms.core.batches import batched
from cms.entries.diff import FieldPath
from cms.entries.models import Version
from cms.entries.reading.snapshots import load_versions_unchecked
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.entry_state import EntryState
from cms.entries.writing.findings import Finding, going_live
from cms.schema.definition import Data, Definition
from cms.schema.facts import FACT
from cms.schema.field import Field
from cms.schema.markup.active_markup import ActiveMarkup
from cms.schema.site_schema import SiteSchema
from cms.schema.values import leaves_of, parts_by_locale
from cms.wording import quoted

_KINDS_NAMED = 5
_VERSIONS_AT_A_TIME = 50
_Added = tuple[EntryState, Field, set[ActiveMarkup]]


def markup_findings(batch: WriteBatch, *, notes: bool) -> Iterator[Finding]:
    """Without `notes`, only what blocks is looked for."""
    added: list[_Added] = []
    for state, live in going_live(batch):
        if notes or state.was_draft or any(_is_agents(batch, each.index) for each in state.versions):
            before = state.was_live.data if state.was_live else {}
            for field in state.content_type.fields:
                if markup := added_markup(batch.site, field, before.get(field.id), live.data.get(field.id)):
                    added.append((state, field, markup))
    by_agents = _added_by_agents(batch, added) if added else {}
    for state, field, markup in added:
        if blocked := markup & by_agents[state.id, field.id]:
            message = f"An agent added active markup to {quoted(field.name)}: {markup_in_words(blocked)}."
            yield Finding("active_markup", message, state.id, field.name)
        elif notes:
            message = f"{quoted(field.name)} gains active markup: {markup_in_words(markup)}."
            yield Finding("active_markup", message, state.id, field.name, "warn")


def markup_notes(
    site: SiteSchema, content_type: Definition, values: Mapping[FieldPath, Any]
) -> Iterator[str]:
    """For a person's own write or import, from the `values` of one write's result."""
    for path, part in values.items():
        field = content_type.by_id[path.field]
        if not (field.kind.is_formatted or field.is_nested):
            continue
        value = {path.locale: part} if path.locale else part
        if markup := added_markup(site, field, None, value):
            yield f"{quoted(field.name)} holds active markup: {markup_in_words(markup)}."


def markup_in_words(markup: set[ActiveMarkup]) -> str:
    return ", ".join(sorted({each.what for each in markup})[:_KINDS_NAMED])


def added_markup(site: SiteSchema, field: Field, before: Any, after: Any) -> set[ActiveMarkup]:
    """All locales count as one, so that a translation may repeat what its original has."""
    if after is None or not (field.kind.is_formatted or field.is_nested) or after == before:
        return set()
    found = markup_in(site, field, after)
    return found and found - markup_in(site, field, before)


def markup_in(site: SiteSchema, field: Field, value: Any) -> set[ActiveMarkup]:
    def without_checked_facts(text: str) -> str:
        # A URL, a number or a date is validated, and cannot turn into a script.
        return FACT.sub(lambda found: found[0] if found[2] in site.prose_fields else "0", text)

    return {
        each
        for _, part in parts_by_locale(field, value)
        for leaf, item in leaves_of(field, part)
        if leaf.kind.is_formatted
        for each in leaf.kind.active_markup(without_checked_facts(item))
    }


def _is_agents(batch: WriteBatch, index: int) -> bool:
    return (batch.authors[index] if batch.authors else batch.actor.author).is_agent


def _added_by_agents(batch: WriteBatch, added: Sequence[_Added]) -> dict[tuple[str, str], set[ActiveMarkup]]:
    """By entry and field, what an agent's version has that its parent has not: in this batch, or stored before it."""
    found: dict[tuple[str, str], set[ActiveMarkup]] = defaultdict(set)
    inherited: dict[str, list[Field]] = defaultdict(list)

    def difference(field: Field, before: Data, after: Data) -> set[ActiveMarkup]:
        return added_markup(batch.site, field, before.get(field.id), after.get(field.id))

    for state, field, markup in added:
        data = {each.number: each.data for each in (state.was_draft, state.was_live) if each}
        data |= {each.content.number: each.content.data for each in state.versions}
        written: set[ActiveMarkup] = set()
        for version in state.versions:
            written |= (new := difference(field, data.get(version.parent or 0, {}), version.content.data))
            if _is_agents(batch, version.index):
                found[state.id, field.id] |= new
        if markup - written:
            inherited[state.id].append(field)
    for entry, before, after in _stored_agent_edits(batch.site, inherited):
        for field in inherited[entry]:
            found[entry, field.id] |= difference(field, before, after)
    return found


def _stored_agent_edits(site: SiteSchema, fields: dict[str, list[Field]]) -> Iterator[tuple[str, Data, Data]]:
    if not fields:
        return
    versions = Version.objects.filter(entry__id__in_list=list(fields), author_kind="agent")
    edits = [
        (entry, number, parent)
        for entry, number, parent, changed in versions.values_list("entry_id", "number", "parent", "changed")
        if {path[0] for path in changed} & {field.id for field in fields[entry]}
    ]
    for chunk in batched(edits, _VERSIONS_AT_A_TIME):
        loaded = load_versions_unchecked(
            site, {(edit[0], each) for edit in chunk for each in edit[1:] if each}
        )
        for entry, number, parent in chunk:
            yield entry, loaded[entry, parent].data if parent else {}, loaded[entry, number].data
