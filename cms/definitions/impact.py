"""What a breaking revision would do to the entries and credentials that exist."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

from cms.core.actor import Actor
from cms.core.batches import batched
from cms.core.errors import BreakingChange, Invalid, TooLarge
from cms.core.locks.heavy_work import expect_heavy_work
from cms.definitions.planning import PlannedRevision
from cms.entries.derived.filter_index import unique_claims
from cms.entries.derived.path_index import check_pages_fit
from cms.entries.links import find_links
from cms.entries.models import DraftOrLive, Entry, Link, Version
from cms.entries.reading.changed_parts import ChangedPart
from cms.entries.reading.snapshots import Snapshot, iter_snapshots, load_versions
from cms.entries.writing.link_validation import LinkValidator
from cms.entries.writing.size_limits import check_stored_size
from cms.permissions.resources import Action
from cms.schema.cleaning import ValueCleaner
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.revision_diff import moves_paths
from cms.schema.site_schema import SiteSchema
from cms.schema.values import leaves_of, missing_required, parts_by_locale, show_part, show_value
from cms.wording import counted, quoted

_NAMED = 100
_CONVERSIONS_SHOWN = 20
_VERSIONS_AT_A_TIME = 200

# Given a site's slug, a type's name and field ids, each names the credentials that a change to them affects.
GRANT_HOLDERS: list[Callable[[str, str, set[str]], list[dict[str, Any]]]] = []


@dataclass(frozen=True)
class IncompatibleValue:
    """Stored content that the new definition has no place for."""

    entry: str
    # `draft` or `live`, or for a value that is only in history, `deleted` or `earlier`.
    view: str
    field: str
    message: str


@dataclass
class RevisionImpact:
    # Those with a value that is renamed, converted, removed, missing or unfit.
    entries: dict[str, None] = field(default_factory=dict)
    # The revision waits until these are fixed.
    misfits: list[IncompatibleValue] = field(default_factory=list)
    # These cannot be fixed, since versions never change. They stay in history.
    history_misfits: list[IncompatibleValue] = field(default_factory=list)
    # The entries whose text gets other markup, and the first few such texts by entry.
    converted: set[str] = field(default_factory=set)
    conversions: list[tuple[str, ChangedPart]] = field(default_factory=list)
    credentials: list[dict[str, Any]] = field(default_factory=list)

    def document(self) -> dict[str, Any]:
        return {
            "entries_affected": len(self.entries),
            "entries": list(self.entries)[:_NAMED],
            "misfit_count": len(self.misfits),
            "misfits": [vars(each) for each in self.misfits[:_NAMED]],
            "history_misfit_count": len(self.history_misfits),
            "history_misfits": [vars(each) for each in self.history_misfits[:_NAMED]],
            "entries_converted": len(self.converted),
            "credentials": self.credentials,
        }


def check_fit(actor: Actor, site: SiteSchema, revised: PlannedRevision) -> None:
    impact = get_impact(actor, site, revised, with_history=False)
    if impact.misfits:
        first = impact.misfits[0]
        # One that is in the draft and live is one value to fix.
        count = len({(each.entry, each.field, each.message) for each in impact.misfits})
        raise BreakingChange(
            f"{counted(count, 'stored value')} would not fit the new definition, starting with "
            f"{quoted(first.field)} of entry {quoted(first.entry)} ({first.view}): {first.message} "
            "Fix and publish those entries first.",
            misfits=impact.document()["misfits"],
        )
    if revised.old and moves_paths(revised.old, revised.new):
        check_pages_fit(actor, site.with_types([revised.new]), [revised.new])


def get_impact(
    actor: Actor, site: SiteSchema, revised: PlannedRevision, *, with_history: bool = True
) -> RevisionImpact:
    """An agent is told only of the type's own entries, which it may read whole."""
    old = revised.old
    if old is None or not revised.breaking:
        return RevisionImpact()
    actor.check_read(old)
    expect_heavy_work(Entry.objects.filter(content_type=old.id).count)
    survey = _ImpactSurvey(actor, site, old, revised)
    # Live comes first, so that a conversion is shown on the text that visitors read.
    for view in (DraftOrLive.LIVE, DraftOrLive.DRAFT):
        for snapshot in iter_snapshots(actor, site, old, view):
            survey.add_current(snapshot, view.value)
    impact = survey.impact
    impact.misfits.sort(key=lambda each: (each.entry, each.view))
    if with_history:
        for snapshot in _history(actor, site, old, revised):
            survey.add_past(snapshot)
    if actor.can(Action.REVIEW, site.resource):
        impact.misfits += _citations_lost(site, old, revised.new)
        impact.entries |= dict.fromkeys(each.entry for each in impact.misfits)
        impact.credentials = [
            each for holders in GRANT_HOLDERS for each in holders(site.slug, old.name, survey.field_ids)
        ]
    return impact


class _ImpactSurvey:
    def __init__(self, actor: Actor, site: SiteSchema, old: Definition, revised: PlannedRevision) -> None:
        self.impact = RevisionImpact()
        self.site, self.old, self.new = site, old, revised.new
        self.field_ids = {each.field_id for each in revised.breaking if each.field_id}
        self.site_after = site.with_types([revised.new])
        self.field_names = self.site_after.field_names
        self.cleaner = ValueCleaner(site.locales)
        self.targets = LinkValidator(actor, site)
        # Each claim on a unique value, with the entry that made it.
        self.taken: dict[str, str] = {}
        self.unfit: set[tuple[str, str, bytes]] = set()

    def add_current(self, snapshot: Snapshot, view: str) -> None:
        before = snapshot.data
        after, faults = self.new.try_upgrade(snapshot.stored, snapshot.revision)
        for field_id in sorted(self.field_ids):
            old, new = self.old.by_id.get(field_id), self.new.by_id.get(field_id)
            if self._outline(old, before) != self._outline(new, after):
                self.impact.entries[snapshot.id] = None
            if not (old and new and field_id in before):
                continue
            if message := (
                faults.get(field_id)
                or self._misfit(old, new, before, after)
                or self._duplicate(snapshot.id, view, old, new, after)
                or self._overflow(new, before, after)
            ):
                self.impact.misfits.append(self._note(snapshot, view, new, message))
            else:
                self._add_conversions(snapshot.id, old, new, before, after)

    def add_past(self, snapshot: Snapshot) -> None:
        """A value is counted once, however many versions hold it."""
        before = snapshot.data
        after, faults = self.new.try_upgrade(snapshot.stored, snapshot.revision)
        is_deleted = snapshot.deleted and snapshot.version == snapshot.draft_version
        for field_id in sorted(self.field_ids & before.keys()):
            old, new = self.old.by_id[field_id], self.new.by_id.get(field_id)
            if is_deleted and self._outline(old, before) != self._outline(new, after):
                self.impact.entries[snapshot.id] = None
            if new is None or self._key(snapshot, new) in self.unfit:
                continue
            if message := faults.get(field_id) or (is_deleted and self._misfit(old, new, before, after)):
                view = "deleted" if is_deleted else "earlier"
                self.impact.history_misfits.append(self._note(snapshot, view, new, message))

    def _note(self, snapshot: Snapshot, view: str, new: Field, message: str) -> IncompatibleValue:
        self.impact.entries[snapshot.id] = None
        self.unfit.add(self._key(snapshot, new))
        return IncompatibleValue(snapshot.id, view, new.name, message)

    def _key(self, snapshot: Snapshot, of: Field) -> tuple[str, str, bytes]:
        return snapshot.id, of.id, orjson.dumps(snapshot.data[of.id], option=orjson.OPT_SORT_KEYS)

    def _outline(self, of: Field | None, data: Data) -> Any:
        """All that a client would notice of a field in one entry: its names, kinds and values, and what is missing."""
        if of is None:
            return None
        missing = len(list(missing_required([of], data, *self.site.fallback_chain)))
        if of.id not in data:
            return missing or None
        kinds = [leaf.kind for leaf, _ in _leaves(of, data)]
        return missing, of.name, kinds, show_value(of, data[of.id], self.field_names)

    def _misfit(self, old: Field, new: Field, before: Data, after: Data) -> str | None:
        value = after.get(new.id)
        try:
            self.cleaner.value(new, show_value(new, value, self.field_names))
        except Invalid as invalid:
            return " ".join(dict.fromkeys(each.message for each in invalid.field_errors[:3]))
        allowed_before = set(find_links([old], before))
        for use in find_links([new], {new.id: value}):
            target = self.targets.get(use.target) if use.to and use not in allowed_before else None
            if target and target.content_type.name not in use.to:
                return f"It refers to a {quoted(target.content_type.name)}."
        return None

    def _overflow(self, new: Field, before: Data, after: Data) -> str | None:
        """An entry past the size limit could not be saved again."""
        if len(orjson.dumps(after.get(new.id))) > len(orjson.dumps(before[new.id])):
            try:
                check_stored_size(self.site_after, self.new, after)
            except TooLarge as problem:
                return f"Converted, it is too large. {problem.detail}"
        return None

    def _duplicate(self, entry: str, view: str, old: Field, new: Field, after: Data) -> str | None:
        claims = unique_claims(new, view, after.get(new.id)) if new.unique else {}
        # Values that differ only in case, and that the field already holds as unique, may stay.
        for claim in claims if old.unique and old.kind is new.kind else claims.values():
            if (other := self.taken.setdefault(claim, entry)) != entry:
                self.impact.entries[other] = None
                return f"The entry {quoted(other)} has the same value."
        return None

    def _add_conversions(self, entry: str, old: Field, new: Field, before: Data, after: Data) -> None:
        texts = {leaf.id: leaf.kind for leaf, _ in _leaves(old, before) if leaf.kind.is_formatted}
        if entry in self.impact.converted or not any(
            leaf.kind.is_formatted and texts.get(leaf.id, leaf.kind) is not leaf.kind
            for leaf, _ in _leaves(new, after)
        ):
            return
        self.impact.converted.add(entry)
        # Both sides are shown as the new field, which must be able to hold them.
        is_alike = (old.many, old.localized) == (new.many, new.localized)
        if is_alike and len(self.impact.conversions) < _CONVERSIONS_SHOWN:
            was = dict(parts_by_locale(old, before[old.id]))
            for locale, part in parts_by_locale(new, after[new.id]):
                shown = show_part(old, was[locale], self.field_names), show_part(new, part, self.field_names)
                if [(each.name, each.many) for each in old.walk()][1:] == [
                    (each.name, each.many) for each in new.walk()
                ][1:]:
                    self.impact.conversions.append((entry, ChangedPart(new, locale, *shown)))


def _leaves(of: Field, data: Data) -> Iterator[tuple[Field, Any]]:
    for _, part in parts_by_locale(of, data.get(of.id)):
        yield from leaves_of(of, part)


def _history(actor: Actor, site: SiteSchema, old: Definition, revised: PlannedRevision) -> Iterator[Snapshot]:
    """The drafts of deleted entries, and then the versions that wrote a field which is to be converted."""
    converted = revised.reshape.changed.keys() if revised.reshape else set()
    versions = Version.objects.filter(entry__content_type_id=old.id)
    deleted = versions.filter(entry__deleted=True, deleted=True).order_by("entry_id", "-number")
    wanted = list(deleted.values_list("entry_id", "number"))
    if converted:
        rows = versions.order_by("id").values_list("entry_id", "number", "changed").iterator()
        wanted += [(entry, number) for entry, number, paths in rows if any(f in converted for f, _ in paths)]
    for portion in batched(wanted, _VERSIONS_AT_A_TIME):
        found = load_versions(actor, site, set(portion))
        yield from (found[key] for key in portion if key in found)


def _citations_lost(site: SiteSchema, old: Definition, new: Definition) -> Iterator[IncompatibleValue]:
    kept = {each.id for each in new.fields if each.is_fact and new.entity}
    dropped = old.by_id.keys() - new.by_id.keys()
    lost = [each.id for each in old.fields if each.id not in kept]
    for link in Link.objects.filter(target__content_type_id=old.id, target_field__in=lost).exclude(
        field__in=dropped
    ):
        message = f"It cites {quoted(old.field_names[link.target_field])}, which would no longer be a fact."
        for view in link.views:
            yield IncompatibleValue(link.entry_id, view, site.field_names[link.field], message)
