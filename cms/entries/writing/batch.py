"""Runs writes on entries in memory. `write_entries` stores the result; a simulation only looks at it."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from cms.core.actor import Operation
from cms.core.db.sql import on_postgresql
from cms.core.errors import FieldError, Invalid, Problem, ScopeDenied, WrongStatus
from cms.core.ids import new_id
from cms.core.strict_json import same_json
from cms.entries import events
from cms.entries.diff import (
    Change,
    FieldPath,
    changed_paths,
    conflicting_paths,
    field_names,
    value_at,
    with_values,
)
from cms.entries.locales import written_locales
from cms.entries.writes import Create, Delete, Publish, Restore, Revert, Unpublish, Update, Write, WriteResult
from cms.entries.writing.batch_state import BatchState
from cms.entries.writing.entry_state import EntryState
from cms.entries.writing.measured_fields import check_measured_fields
from cms.entries.writing.publishing_writes import PublishingWrites
from cms.entries.writing.requested_changes import RequestedChanges, fill_defaults
from cms.entries.writing.size_limits import check_stored_size
from cms.entries.writing.unfit_values import check_values_fit, has_converted_hidden_fields
from cms.entries.writing.write_results import check_expected_versions, version_conflict, write_result
from cms.permissions.resources import Action
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import get_content_type
from cms.schema.values import show_data
from cms.wording import limit_suggestions, quoted


class WriteBatch(BatchState):
    """A write that fails is left out and its problem kept, by the write's index.

    With `proposing`, moves of live are only asked for, so an agent is checked as if it wrote them to the draft.
    A `direct` batch is in no change set, so nobody reviews its result.
    """

    @limit_suggestions()
    def run(self, writes: Sequence[Write], *, lock: bool) -> None:
        self.targets.holds_keys = lock and on_postgresql()
        self._load(writes, lock)
        for index, write in enumerate(writes):
            if index in self.problems:
                continue
            self._index = index
            try:
                self.written[index] = self._apply(write)
            except Problem as problem:
                self.problems[index] = problem

    def _apply(self, write: Write) -> WriteResult:
        match write:
            case Create():
                return self._create(write)
            case Update():
                return self._update(write)
            case Revert():
                return self._revert(write)
            case Delete():
                return self._delete(write)
            case Restore():
                return self._restore(write)
            case Publish():
                return PublishingWrites(self).publish(write)
            case Unpublish():
                return PublishingWrites(self).unpublish(write)

    def _create(self, write: Create) -> WriteResult:
        content_type = get_content_type(self.actor, self.site, write.type, Operation.CREATE)
        self.check_may_publish(write.target)
        requested = self._requested_changes(content_type, {})
        requested.read_data(write.data, "set")
        data = with_values({}, requested.values)
        if content_type.fields.nested:
            data = deepcopy(data)
        fill_defaults(content_type.fields, data, self.cleaner, self.repeated_data.for_defaults())
        change = Change(None, None, data, requested.paths, tuple(requested.unknown))
        self.actor.check_write(content_type, Operation.CREATE, change)
        field_errors = self.targets.check_new(content_type, data, [], data)
        field_errors += check_measured_fields(write, content_type, {}, data)
        self._check_result(content_type, requested.field_errors + field_errors, data)

        state = EntryState.create(write.id or new_id(), content_type, data, write.message, self._index)
        state.first_published_at = write.first_published_at
        self.states[state.id] = state
        if write.target != "draft":
            state.move_live(state.draft)
        return write_result(state, Operation.CREATE, change.paths, requested.values)

    def _revert(self, write: Revert) -> WriteResult:
        state = self.get_state(write.entry, Operation.UPDATE)
        old = self.get_version(state, write.version, "version")
        seen = state.content_type.seen_by(self.actor)
        if not write.skip_unfit:
            check_values_fit(seen, state.id, old)
        base = (
            self.get_version(state, write.base_version, "base_version") if write.base_version else state.draft
        )
        kept = {key: value for key, value in base.data.items() if key in old.unfit}
        data = show_data(seen.fields, old.data | kept, self.site.field_names)
        message = write.message or f"Reverted to version {write.version}"
        return self._update(
            Update(write.entry, write.base_version, data, "put", message=message), events.REVERTED
        )

    def _update(self, write: Update, event: str = events.UPDATED) -> WriteResult:
        state = self.get_state(write.entry, Operation.UPDATE)
        self.check_may_publish(write.target)
        content_type, live = state.content_type, state.live if write.target != "draft" else None
        current = live if write.target == "live" else state.draft
        if current is None:
            raise WrongStatus("This entry is not live, so it has no live version to change.", entry=state.id)
        base = self.get_version(state, write.base_version, "base_version") if write.base_version else current
        requested = self._requested_changes(content_type, base.data)
        requested.read_data(write.data, write.mode)
        if write.seen_version:
            requested.mark_all_changed(write.data, write.edits)
        else:
            requested.mark_all_changed(write.data if write.writes_all else {}, ())
            requested.read_edits(write.edits)
        following = requested.edited.keys() if write.reapply_edits else set()
        asked = {path: value for path, value in requested.values.items() if path not in following}

        # Only the difference is applied: an old value sent back unchanged must not undo someone's newer one.
        values, missed = requested.reapply_edits(current.data) if following else (requested.values, [])
        after = with_values(current.data, values)
        change = Change(state.id, current.data, after, requested.paths, tuple(requested.unknown))
        self.actor.check_write(content_type, Operation.UPDATE, change)
        fields = [path.field for path in values]
        field_errors = self.targets.check_new(
            content_type, fields, [current.data], after, live=write.target == "live"
        )
        live_after, live_missed = after if live else None, missed if live is current else []
        if live and live is not current:
            live_values, live_missed = requested.reapply_edits(live.data) if following else (values, [])
            waiting = _waiting_locales(state, base.data, live.data) & {path.locale for path in live_values}
            live_values = {path: value for path, value in live_values.items() if path.locale not in waiting}
            live_missed = [path for path in live_missed if path.locale not in waiting]
            state.waiting_locales |= waiting
            live_after, missed = with_values(live.data, live_values), missed + live_missed
            # Live may be outside a `where` that the draft is inside.
            self.actor.check_write(content_type, Operation.UPDATE, Change(state.id, live.data, live_after))
            field_errors += self.targets.check_new(
                content_type, fields, [live.data, after], live_after, live=True
            )
        field_errors += check_measured_fields(write, content_type, current.data, after)
        self._check_result(content_type, requested.field_errors + field_errors, after)
        if current.deleted and not (write.keeps_later_draft and live):
            raise WrongStatus("This entry is deleted. Restore it before changing it.", entry=state.id)
        if write.seen_version:
            base = self.get_version(state, write.seen_version, "base_version")
            current = (state.was_live if write.target == "live" else state.was_draft) or current
        strict = self.direct and not write.absolute
        clashes = missed + conflicting_paths(base.data, current.data, asked, strict_numbers=strict)
        if write.keeps_later_draft:
            after, clashes = _with_later_draft(state, after, clashes), live_missed
        if clashes:
            raise version_conflict(state, field_names(content_type, clashes))

        if write.keeps_later_draft and write.target != "live":
            self.scheduled.setdefault(state.id, []).append((requested, bool(following)))
        draft_after = state.draft.data if write.target == "live" else after
        changed = state.amend(draft_after, live_after, event, write.message)
        result = write_result(state, Operation.UPDATE, changed, asked, frozenset(following & values.keys()))
        if self.proposing and not write.writes_all and (repeated := requested.repeated(write.data)):
            return replace(result, repeated=repeated)
        return result

    def _delete(self, write: Delete) -> WriteResult:
        state = self.get_state(write.entry, Operation.DELETE)
        may_publish = self.actor.can(Action.PUBLISH, state.content_type.resource)
        target = write.target or ("both" if may_publish else "draft")
        self.check_may_publish(target)
        self.actor.check_write(state.content_type, Operation.DELETE, Change(state.id, state.draft.data, None))
        if target != "draft" and state.live:
            self.actor.check_write(
                state.content_type, Operation.DELETE, Change(state.id, state.live.data, None)
            )
        check_expected_versions(state, write.pin)
        if (
            write.base_version
            and self.get_version(state, write.base_version, "base_version") is not state.draft
        ):
            raise version_conflict(state, [])
        if state.draft.deleted and (target == "draft" or state.live is None):
            raise WrongStatus("This entry is already deleted. It can be restored.", entry=state.id)
        if not (state.draft.deleted or write.keeps_later_draft):
            state.move_draft(state.draft.data, Operation.DELETE, events.DELETED, write.message)
        if target != "draft":
            state.move_live(None)
        return write_result(state, Operation.DELETE)

    def _restore(self, write: Restore) -> WriteResult:
        state = self.get_state(write.entry, Operation.DELETE)
        self.check_may_publish(write.target)
        seen = state.content_type.seen_by(self.actor)
        self.actor.check_write(state.content_type, Operation.DELETE, Change(state.id, None, state.draft.data))
        # This is refused whatever the hidden value is, since a refusal that depended on the value would reveal it.
        if any(field.id not in seen.by_id for field in state.content_type.fields.unique):
            raise _hidden_field_error(seen.name, "a unique field")
        if self.direct and has_converted_hidden_fields(state.content_type, seen, state.draft):
            raise _hidden_field_error(seen.name, "a revised field")
        if self.proposing and write.target != "draft" and (live := state.live or state.was_live):
            # It replaces what is live with the whole draft, as publishing does.
            self.actor.check_write(state.content_type, Operation.DELETE, Change(state.id, live.data, None))
            if seen.has_hidden_fields or changed_paths(seen, live.data, state.draft.data):
                PublishingWrites(self).check_whole_difference(state, replace(state.draft, deleted=False))
        check_expected_versions(state, write.pin)
        if not state.draft.deleted:
            raise WrongStatus("This entry is not deleted, so there is nothing to restore.", entry=state.id)
        if self.direct and not write.skip_unfit:
            check_values_fit(seen, state.id, state.draft)
        state.move_draft(state.draft.data, "restore", events.RESTORED, write.message)
        if write.target != "draft":
            state.move_live(state.draft)
        return write_result(state, Operation.DELETE)

    def _requested_changes(self, content_type: Definition, base: Data) -> RequestedChanges:
        seen = content_type.seen_by(self.actor)
        return RequestedChanges(seen, base, self.cleaner, self.site.field_names, self.repeated_data)

    def _check_result(self, content_type: Definition, field_errors: list[FieldError], data: Data) -> None:
        if field_errors:
            raise Invalid(field_errors)
        # Only readable fields count. Otherwise padding an entry to the limit would reveal the size of hidden values.
        check_stored_size(self.site, content_type.seen_by(self.actor), data)


def _waiting_locales(state: EntryState, base: Data, live: Data) -> set[str]:
    """An update that builds on a locale which was left unpublished must not put a piece of it up."""
    if not state.published_by_locale:
        return set()
    return written_locales(state.content_type, base) - written_locales(state.content_type, live)


def _with_later_draft(state: EntryState, after: Data, clashes: list[FieldPath]) -> Data:
    """A draft value that is also live is nobody's unpublished work, so it follows live."""
    if state.draft.deleted:
        return state.draft.data
    later = {path: value_at(state.draft.data, path) for path in clashes}
    live = state.was_live.data if state.was_live else None
    return with_values(
        after,
        {
            path: value
            for path, value in later.items()
            if live is None or not same_json(value, value_at(live, path))
        },
    )


def _hidden_field_error(type_name: str, field: str) -> ScopeDenied:
    return ScopeDenied(
        f"You may not restore a {quoted(type_name)}, since that type has {field} that you cannot "
        "read. Ask someone who may read all of it.",
        part="fields",
        content_type=type_name,
        refused=[],
        allowed=[],
    )
