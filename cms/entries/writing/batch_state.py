"""The entries that a batch of writes has loaded, and what it has done to them so far."""

from collections.abc import Mapping, Sequence

from cms.core.actor import Actor, Author, Operation
from cms.core.errors import Invalid, Problem
from cms.core.ids import is_id
from cms.entries.models import version_id
from cms.entries.readable import get_read_limit, matches_clauses, no_such_entry, within_limit
from cms.entries.writes import Create, Restore, Write, WriteResult, versions_named
from cms.entries.writing.entry_state import EntryState, VersionData, load_states
from cms.entries.writing.link_validation import LinkedEntry, LinkValidator
from cms.entries.writing.repeated_data_limit import RepeatedDataLimit
from cms.entries.writing.requested_changes import RequestedChanges
from cms.entries.writing.size_limits import check_write_size
from cms.permissions.resources import Action
from cms.schema.cleaning import ValueCleaner
from cms.schema.site_schema import SiteSchema


class BatchState:
    def __init__(
        self,
        actor: Actor,
        site: SiteSchema,
        *,
        proposing: bool = False,
        direct: bool = False,
        handles: Mapping[str, str] | None = None,
    ) -> None:
        self.actor = actor
        self.site = site
        self.proposing = proposing
        self.direct = direct
        # By the write's index, where the writes are not the actor's own.
        self.authors: Sequence[Author] = ()
        self.targets = LinkValidator(actor, site)
        self.repeated_data = RepeatedDataLimit(limited=proposing)
        self.cleaner = ValueCleaner(site.locales, handles or {}, self.targets.field_id)
        self.states: dict[str, EntryState] = {}
        self.contents: dict[str, VersionData] = {}
        self.written: dict[int, WriteResult] = {}
        self.problems: dict[int, Problem] = {}
        self._index = 0
        self._hidden: set[str] = set()
        # By entry, what a schedule's updates have asked for, and whether their edits follow the text.
        self.scheduled: dict[str, list[tuple[RequestedChanges, bool]]] = {}

    @property
    def touched(self) -> list[EntryState]:
        return [state for state in self.states.values() if state.versions or state.publications]

    def _load(self, writes: Sequence[Write], lock: bool) -> None:
        existing = [write for write in writes if not isinstance(write, Create) and is_id(write.entry)]
        named = [(write.entry, number) for write in existing for number in versions_named(write)]
        self.states, self.contents = load_states(
            self.site, {write.entry for write in existing}, named, lock=lock
        )
        self._hide_unreadable()
        mentioned: set[str] = set()
        for index, write in enumerate(writes):
            try:
                mentioned.update(check_write_size(write))
            except Problem as problem:
                self.problems[index] = problem
            # A write may point at an entry that a later one creates or restores.
            if isinstance(write, Create) and write.id and write.type in self.site.types:
                self.targets.known[write.id] = LinkedEntry(self.site.types[write.type])
            elif isinstance(write, Restore) and (state := self.states.get(write.entry)):
                self.targets.known[state.id] = LinkedEntry(state.content_type)
        self.targets.load(mentioned)

    def _hide_unreadable(self) -> None:
        """Judged under the lock, so an entry that has just left the actor's sight cannot be written."""
        types = {state.content_type for state in self.states.values()}
        limits = {each: limit for each in types if (limit := get_read_limit(self.actor, each))}
        for state in list(self.states.values()) if limits else ():
            if (limit := limits.get(state.content_type)) is None:
                continue
            shown = state.live if limit.live_only else state.draft
            if not shown or not within_limit(
                limit, state.content_type, state.id, state.draft.data, shown.data
            ):
                self._hidden.add(self.states.pop(state.id).id)

    def get_state(self, entry_id: str, operation: Operation) -> EntryState:
        state = self.states.get(entry_id)
        if state is None:
            raise no_such_entry(self.site, entry_id, hidden=entry_id in self._hidden)
        self.actor.check_write(state.content_type, operation, about=state.id)
        self.repeated_data.count_write(state.id, state.content_type.seen_by(self.actor), state.draft.data)
        state.index = self._index
        return state

    def check_may_publish(self, target: str) -> None:
        if target != "draft" and not self.proposing:
            self.actor.check(Action.PUBLISH, self.site.resource)

    def get_version(self, state: EntryState, number: int, name: str) -> VersionData:
        made = (version.content for version in state.versions if version.content.number == number)
        content = self.contents.get(version_id(state.id, number)) or next(made, None)
        limit = get_read_limit(self.actor, state.content_type)
        if content is None or (limit and not matches_clauses(state.content_type, limit.where, content.data)):
            raise Invalid.at(name, f"This entry has no version {number}. Its newest is {state.draft.number}.")
        return content
