"""The checks that run on whatever is about to go live: the built-in ones, and those that a site has configured."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from cms.core.actor import Actor
from cms.core.errors import ChecksFailed, ChecksRunning, Invalid
from cms.core.prepare_and_retry import PreparationNeeded
from cms.entries.links import find_links
from cms.entries.locales import written_locales
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.entry_state import EntryState, VersionData
from cms.entries.writing.fact_findings import fact_findings
from cms.entries.writing.findings import Finding, going_live
from cms.entries.writing.markup_findings import markup_findings
from cms.entries.writing.readable_findings import as_told_to_publisher
from cms.schema.asset_type import names_a_file
from cms.schema.cleaning import ValueCleaner
from cms.schema.facts import LINKED
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.values import missing_in_empty_groups, missing_required, show_value
from cms.wording import counted, quoted

_FINDINGS_IN_DETAIL = 3
FINDINGS_IN_PROBLEM = 200


def override_record(reason: str | None, findings: Sequence[Finding]) -> dict[str, Any]:
    """What an event keeps of an override: the reason, and the findings that it passed."""
    if not (reason and findings):
        return {}
    return {
        "override": reason,
        "overridden": [each.document() for each in findings[:FINDINGS_IN_PROBLEM]],
        "overridden_count": len(findings),
    }


# Each is given the batch and the id of the change set being published, if any.
Guard = Callable[[WriteBatch, str | None], Iterable[Finding]]
GUARDS: list[Guard] = []


def check_going_live(
    batch: WriteBatch, change_set: str | None, override: str | None, shown: Collection[str] | None = None
) -> list[Finding]:
    """Returns the findings that the override let pass. With `shown`, it passes only those of these ids."""
    if not any(state.publications for state in batch.touched):
        return []
    findings = all_findings(batch, change_set, notes=False)
    blocking = [each for each in findings if each.severity == "block"]
    ids = None if shown is None else set(shown)
    if standing := [
        each for each in blocking if not (override and each.overridable and (ids is None or each.id in ids))
    ]:
        standing = as_told_to_publisher(batch, standing)
        first = " ".join(
            f"{quoted(each.check)} on entry {quoted(each.entry)}: {each.message}"
            if each.entry
            else each.message
            for each in standing[:_FINDINGS_IN_DETAIL]
        )
        may_override = all(each.overridable for each in standing)
        if all(each.unfinished for each in standing):
            skip = "The override does not cover it." if override else "A reason in `override` skips it."
            raise _still_running(f"Nothing was published yet. {first} {skip}", standing)
        count = counted(len(standing), "finding")
        if override and may_override:
            cause = f"{count} that came up after the override was given. {first} Review it again"
        else:
            cause = f"{count}. {first} Fix that{', or give a reason in `override`' if may_override else ''}"
        raise ChecksFailed(
            f"Nothing was published, because of {cause}.",
            findings=[each.document() for each in standing[:FINDINGS_IN_PROBLEM]],
        )
    return blocking


def all_findings(batch: WriteBatch, change_set: str | None, *, notes: bool = True) -> list[Finding]:
    return [
        *built_in_findings(batch, notes=notes),
        *(each for guard in GUARDS for each in guard(batch, change_set)),
    ]


def _still_running(detail: str, findings: list[Finding]) -> ChecksRunning:
    documents = [each.document() for each in findings]
    if steps := [each.finish for each in findings if each.finish]:
        return PreparationNeeded(detail, lambda: [step() for step in steps], findings=documents)
    return ChecksRunning(detail, findings=documents)


def built_in_findings(
    batch: WriteBatch, reader: Actor | None = None, *, notes: bool = True
) -> Iterator[Finding]:
    """Their messages are for `reader`, or else for the batch's actor. `notes` adds those that block nothing."""
    for state, live in going_live(batch):
        yield from _schema_findings(batch, state, live)
    yield from _link_findings(batch)
    yield from fact_findings(batch, reader or batch.actor)
    yield from markup_findings(batch, notes=notes)


def _schema_findings(batch: WriteBatch, state: EntryState, live: VersionData) -> Iterator[Finding]:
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
    if state.content_type.name == ASSET_TYPE and not state.was_live and _names_no_file(state, live):
        yield Finding("required", "This asset has no file. Upload one first.", state.id, overridable=False)
    # Data from before a revision may not fit any more. An old version can hold
    # such data, and so can a draft that was deleted at the time. Only a new entry's has all just been cleaned.
    if state.was_draft is not None:
        cleaner = ValueCleaner(batch.site.locales)
        for field in fields:
            value = live.data.get(field.id)
            if value is not None and not (state.was_live and state.was_live.data.get(field.id) is value):
                try:
                    cleaner.value(field, show_value(field, value, batch.site.field_names))
                except Invalid as invalid:
                    message = f"{quoted(field.name)} does not fit the definition. {invalid.detail}"
                    yield Finding("schema", message, state.id, field.name, overridable=False)


def _names_no_file(asset: EntryState, live: VersionData) -> bool:
    by_name = asset.content_type.by_name
    return not names_a_file(lambda name: live.data.get(by_name[name].id))


def _link_findings(batch: WriteBatch) -> Iterator[Finding]:
    new = []
    for state, live in going_live(batch):
        fields = state.content_type.fields
        old = set(find_links(fields, state.was_live.data)) if state.was_live else set()
        new += [(state, use) for use in dict.fromkeys(find_links(fields, live.data)) if use not in old]
    # A link in text is delivered as its words until its target is live.
    new = [(state, use) for state, use in new if use.target_field != LINKED]
    batch.targets.load(use.target for _, use in new)
    for state, use in new:
        name = state.content_type.by_id[use.field].name
        target, moved = batch.targets.get(use.target), batch.states.get(use.target)
        # Without its parent, a page has no place in the tree and no path.
        may_pass = state.content_type.by_id[use.field] is not state.content_type.parent_field
        cited = target.content_type.by_id.get(use.target_field) if target else None
        is_live = moved.live is not None if moved else bool(target and target.is_live)
        if target is None or (target.deleted and not is_live):
            message = f"{quoted(name)} points at {quoted(use.target)}, which is deleted."
            yield Finding("dangling", message, state.id, name, overridable=may_pass, target=use.target)
        elif use.target_field and not (cited and cited.is_fact and target.content_type.entity):
            message = f"{quoted(name)} cites a fact that no longer exists."
            yield Finding("dangling", message, state.id, name, target=use.target)
        elif not is_live:
            message = f"{quoted(name)} points at {quoted(use.target)}, which is not live. Publish that too."
            yield Finding("not_live", message, state.id, name, overridable=may_pass, target=use.target)
