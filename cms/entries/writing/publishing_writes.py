"""The writes of a batch that move only live: publishing and unpublishing, whole or by locale."""

from dataclasses import replace

from cms.core.actor import Operation, Person
from cms.core.errors import Denied, WrongStatus
from cms.core.strict_json import same_json
from cms.entries.diff import Change, changed_paths, field_names, value_at, with_values
from cms.entries.locales import WHOLE_ENTRY, LocaleChoice, written_locales
from cms.entries.models import Version, version_id
from cms.entries.writes import Publish, Unpublish, WriteResult
from cms.entries.writing.batch_state import BatchState
from cms.entries.writing.entry_state import EntryState, VersionData
from cms.entries.writing.locale_moves import check_has_a_locale, check_part, is_part_unmoved, moved_locales
from cms.entries.writing.review_rights import HIDDEN_FIELDS
from cms.entries.writing.size_limits import check_stored_size
from cms.entries.writing.unfit_values import check_values_fit
from cms.entries.writing.write_results import check_expected_versions, version_conflict, write_result
from cms.permissions.resources import Action


class PublishingWrites:
    def __init__(self, batch: BatchState) -> None:
        self.batch, self.actor, self.site = batch, batch.actor, batch.site

    def publish(self, write: Publish) -> WriteResult:
        self.batch.check_may_publish("live")
        state = self.batch.get_state(write.entry, Operation.READ)
        content = self.batch.get_version(state, write.version, "version") if write.version else state.draft
        if not write.part.is_whole:
            return self._publish_part(write, state, content)
        if self.batch.proposing:
            self.check_whole_difference(state, content)
        # Two change sets can publish the same version, as when both use one new picture.
        if self.batch.direct or not (write.pin and state.is_already_live(write.pin[0], content.number)):
            check_expected_versions(state, write.pin)
        if self.batch.direct and not content.deleted:
            seen = state.content_type.seen_by(self.actor)
            check_values_fit(seen, state.id, content, "Revert the draft to it, and publish that.")
        state.move_live(None if content.deleted else content)
        return write_result(state, Operation.UPDATE)

    def _publish_part(self, write: Publish, state: EntryState, content: VersionData) -> WriteResult:
        content_type, part = state.content_type, write.part
        check_part(self.site, part)
        live = state.live.data if state.live else None
        draft_then, live_then = (
            self.batch.contents.get(version_id(state.id, number or 0)) for number in write.pin or (0, 0)
        )
        if write.keeps_later_draft and draft_then:
            content = content if write.version else self._with_scheduled_updates(state, draft_then)
        if content.deleted:
            raise WrongStatus("This version is deleted, so it has no locales to publish.", entry=state.id)
        # Another schedule may have moved live since. Only the difference was approved.
        since = live_then.data if write.keeps_later_draft and live_then and live is not None else live
        paths = part.differences(content_type, since, content.data)
        data = with_values(live or {}, {path: value_at(content.data, path) for path in paths})
        if self.batch.proposing:
            self.check_whole_difference(state, replace(content, data=data), part)
        if not (write.keeps_later_draft or is_part_unmoved(state, part, draft_then, live_then, content)):
            check_expected_versions(state, write.pin)
        seen = content_type.seen_by(self.actor)
        if self.batch.direct:
            check_values_fit(seen, state.id, content, "Revert the draft to it, and publish that.")
        check_has_a_locale(seen, part, content.data, data)
        check_stored_size(self.site, seen, data)
        state.move_locales(data, content, moved_locales(self.site, content_type, live, data))
        return write_result(state, Operation.UPDATE)

    def _with_scheduled_updates(self, state: EntryState, approved: VersionData) -> VersionData:
        """The draft as the set would have left it, had nobody written since."""
        data = approved.data
        for requested, follows in self.batch.scheduled.get(state.id, ()):
            values, missed = requested.reapply_edits(data) if follows else (requested.values, [])
            if missed:
                raise version_conflict(state, field_names(state.content_type, missed))
            data = with_values(data, values)
        if same_json(data, approved.data):
            return approved
        return state.draft if same_json(data, state.draft.data) else replace(approved, number=0, data=data)

    def unpublish(self, write: Unpublish) -> WriteResult:
        if as_deleter := self.batch.proposing and not self.actor.can(Action.UNPUBLISH, self.site.resource):
            # Whoever may propose to delete an entry may propose less.
            state = self._get_deletable_state(write.entry)
        else:
            self.actor.check(Action.UNPUBLISH, self.site.resource)
            state = self.batch.get_state(write.entry, Operation.READ)
        if write.locales is None:
            state.move_live(None)
            return write_result(state, Operation.UPDATE)
        content_type, part = state.content_type, LocaleChoice(write.locales)
        check_part(self.site, part)
        live = state.live.data if state.live else {}
        if locales := moved_locales(
            self.site, content_type, live, rest := part.published(content_type, live, {})
        ):
            if self.batch.proposing or not self.actor.holds_whole(content_type.resource):
                # Also where it is the last locale, which the gate would see only as the entry's leaving.
                paths = changed_paths(content_type.seen_by(self.actor), live, rest)
                needed = Operation.DELETE if as_deleter else Action.PUBLISH
                self.actor.check_write(content_type, needed, Change(state.id, live, rest, paths))
            if written_locales(content_type, rest):
                state.move_locales(rest, None, locales)
            else:
                state.move_live(None)
        return write_result(state, Operation.UPDATE)

    def _get_deletable_state(self, entry_id: str) -> EntryState:
        state = self.batch.get_state(entry_id, Operation.DELETE)
        for shown in filter(None, (state.draft, state.live)):
            self.actor.check_write(state.content_type, Operation.DELETE, Change(state.id, shown.data, None))
        return state

    def check_whole_difference(
        self, state: EntryState, content: VersionData, part: LocaleChoice = WHOLE_ENTRY
    ) -> None:
        replaced = state.live or state.was_live
        content_type, live = state.content_type, replaced.data if replaced else None
        if content.deleted:
            self.actor.check_write(content_type, Operation.DELETE, Change(state.id, content.data, live))
            return
        # Hidden fields always count as changed, since a refusal that depended on their values would reveal them.
        seen = content_type.seen_by(self.actor)
        moves_shared = part.covers("", is_live=state.live is not None)
        moves_hidden = seen.has_hidden_fields and (
            moves_shared or any(each.localized and each.id not in seen.by_id for each in content_type.fields)
        )
        is_unseen = moves_hidden and (live is not None or not self._wrote_alone(state))
        hidden = (HIDDEN_FIELDS,) if is_unseen else ()
        change = Change(state.id, live, content.data, changed_paths(seen, live or {}, content.data), hidden)
        try:
            self.actor.check_write(content_type, Operation.UPDATE, change)
        except Denied as denied:
            try:
                if live is not None:
                    raise
                self.actor.check_write(content_type, Operation.CREATE, change)
            except Denied:
                raise denied from None
        self.batch.targets.check_new(content_type, content.data, [state.draft.data, live or {}], content.data)

    def _wrote_alone(self, state: EntryState) -> bool:
        """Whether a person made every version, so that the fields hidden from them hold nobody else's work."""
        others = Version.objects.filter(entry_id=state.id).exclude(author_id=self.actor.author.id)
        return isinstance(self.actor, Person) and not others.exists()
