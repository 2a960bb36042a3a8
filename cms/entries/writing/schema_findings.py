"""Data that would go live without fitting its definition. No override passes these."""

from collections.abc import Iterator

from cms.core.errors import Invalid
from cms.entries.locales import written_locales
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.entry_state import EntryState, VersionData
from cms.entries.writing.findings import Finding, going_live
from cms.schema.asset_type import names_a_file
from cms.schema.cleaning import ValueCleaner
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.values import missing_in_empty_groups, missing_required, show_value
from cms.wording import quoted


def schema_findings(batch: WriteBatch) -> Iterator[Finding]:
    for state, live in going_live(batch):
        yield from _missing_values(batch, state, live)
        if state.content_type.name == ASSET_TYPE and not state.was_live:
            yield from _missing_file(state, live)
        # A new entry's data has all just been cleaned.
        if state.was_draft is not None:
            yield from _unfit_values(batch, state, live)


def _missing_values(batch: WriteBatch, state: EntryState, live: VersionData) -> Iterator[Finding]:
    fields, locales = state.content_type.fields, batch.site.fallback_chain
    in_groups = list(missing_in_empty_groups(fields.nested, live.data, *locales))
    if in_groups and state.was_live:
        # An entry that is live without a group can still be corrected, and its sale can still end.
        already = set(missing_in_empty_groups(fields.nested, state.was_live.data, *locales))
        in_groups = [name for name in in_groups if name not in already]
    for name in dict.fromkeys([*missing_required(fields, live.data, *locales), *in_groups]):
        top = state.content_type.by_name[name.split(".")[0]]
        message = f"{quoted(name)} is required."
        is_left_out = state.published_by_locale and locales[0] not in written_locales(
            state.content_type, live.data
        )
        if name == top.name and top.localized and is_left_out:
            message = f"{quoted(name)} is required in {quoted(locales[0])}, so that locale must be live too."
        yield Finding("required", message, state.id, top.name, overridable=False)


def _missing_file(asset: EntryState, live: VersionData) -> Iterator[Finding]:
    if not names_a_file(lambda name: live.data.get(asset.content_type.by_name[name].id)):
        yield Finding("required", "This asset has no file. Upload one first.", asset.id, overridable=False)


def _unfit_values(batch: WriteBatch, state: EntryState, live: VersionData) -> Iterator[Finding]:
    """An old version can hold data from before a revision, and so can a draft that was deleted at the time."""
    cleaner = ValueCleaner(batch.site.locales)
    for field in state.content_type.fields:
        value = live.data.get(field.id)
        if value is not None and not (state.was_live and state.was_live.data.get(field.id) is value):
            try:
                cleaner.value(field, show_value(field, value, batch.site.field_names))
            except Invalid as invalid:
                message = f"{quoted(field.name)} does not fit the definition. {invalid.detail}"
                yield Finding("schema", message, state.id, field.name, overridable=False)
