"""What a breaking revision would do to the entries and credentials that exist."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from cms.core.actor import Actor
from cms.core.errors import BreakingChange, Invalid
from cms.definitions.planning import PlannedRevision
from cms.entries.filter_index import unique_hashes
from cms.entries.links import find_links
from cms.entries.models import DraftOrLive, Link
from cms.entries.reading.snapshots import iter_snapshots
from cms.entries.writing.link_validation import LinkValidator
from cms.permissions.resources import Action
from cms.schema.cleaning import ValueCleaner
from cms.schema.conversion import convert
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.schema.values import missing_required, show_value
from cms.wording import counted, quoted

_NAMED = 100

# Given a site's slug, a type's name and field ids, each names the credentials that a change to them affects.
GRANT_HOLDERS: list[Callable[[str, str, set[str]], list[dict[str, Any]]]] = []


@dataclass(frozen=True)
class IncompatibleValue:
    """Stored content that the new definition has no place for. The revision waits until it is fixed."""

    entry: str
    view: str
    field: str
    message: str


@dataclass
class RevisionImpact:
    entries: dict[str, None] = field(default_factory=dict)
    misfits: list[IncompatibleValue] = field(default_factory=list)
    credentials: list[dict[str, Any]] = field(default_factory=list)

    def document(self) -> dict[str, Any]:
        return {
            "entries_affected": len(self.entries),
            "entries": list(self.entries)[:_NAMED],
            "misfit_count": len(self.misfits),
            "misfits": [vars(each) for each in self.misfits[:_NAMED]],
            "credentials": self.credentials,
        }

    def check_fit(self) -> None:
        if self.misfits:
            first = self.misfits[0]
            raise BreakingChange(
                f"{counted(len(self.misfits), 'stored value')} would not fit the new definition, starting with "
                f"{quoted(first.field)} of entry {quoted(first.entry)} ({first.view}): {first.message} "
                "Fix and publish those entries first.",
                misfits=self.document()["misfits"],
            )


def get_impact(actor: Actor, site: SiteSchema, revised: PlannedRevision) -> RevisionImpact:
    """An agent is told only of the type's own entries, which it may read whole."""
    impact, old = RevisionImpact(), revised.old
    if old is None or not revised.breaking:
        return impact
    actor.check_read(old)
    field_ids = {each.field_id for each in revised.breaking if each.field_id}
    for view in DraftOrLive.values:
        judge = _CompatibilityChecker(actor, site, revised.new, view)
        for snapshot in iter_snapshots(actor, site, old, view):
            data = snapshot.data
            for field_id in field_ids:
                new = revised.new.by_id.get(field_id)
                if field_id in data or (new and any(missing_required([new], data, site.default_locale))):
                    impact.entries[snapshot.id] = None
                if new and field_id in data and (message := judge.misfit(old.by_id[field_id], new, data)):
                    impact.misfits.append(IncompatibleValue(snapshot.id, view, new.name, message))
    if actor.can(Action.REVIEW, site.resource):
        impact.misfits += _citations_lost(site, old, revised.new)
        impact.credentials = [
            each for holders in GRANT_HOLDERS for each in holders(site.slug, old.name, field_ids)
        ]
    return impact


class _CompatibilityChecker:
    def __init__(self, actor: Actor, site: SiteSchema, new: Definition, view: str) -> None:
        self.site, self.view = site, view
        self.field_names = site.with_types([new]).field_names
        self.cleaner = ValueCleaner(site.locales)
        self.targets = LinkValidator(actor, site)
        self.taken: set[str] = set()

    def misfit(self, old: Field, new: Field, data: Data) -> str | None:
        try:
            value = convert(old, new, data[old.id], self.site.default_locale)
            self.cleaner.value(new, show_value(new, value, self.field_names))
        except Invalid as invalid:
            return invalid.detail
        if new.unique:
            claims = set(unique_hashes(new, self.view, value).values())
            if claims & self.taken:
                return "Another entry has the same value."
            self.taken |= claims
        allowed_before = set(find_links([old], data))
        for use in find_links([new], {new.id: value}):
            target = self.targets.get(use.target) if use.to and use not in allowed_before else None
            if target and target.content_type.name not in use.to:
                return f"It refers to a {quoted(target.content_type.name)}."
        return None


def _citations_lost(site: SiteSchema, old: Definition, new: Definition) -> Iterator[IncompatibleValue]:
    kept = {each.id for each in new.fields if each.is_fact and new.entity}
    dropped = old.by_id.keys() - new.by_id.keys()
    lost = [each.id for each in old.fields if each.id not in kept]
    for link in Link.objects.filter(target__content_type_id=old.id, target_field__in=lost).exclude(
        field__in=dropped
    ):
        message = f"It cites {quoted(old.field_names[link.target_field])}, which would no longer be a fact."
        yield IncompatibleValue(link.entry_id, link.view, site.field_names[link.field], message)
