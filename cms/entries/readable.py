"""What an actor may read of a site's entries. The querysets, the list planner, search and the loaders start here."""

from collections.abc import Sequence
from dataclasses import dataclass

from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.ids import is_id
from cms.permissions.conditions import entry_matches
from cms.permissions.read_limits import ReadLimit, read_limit
from cms.permissions.resources import Action
from cms.permissions.scope import Clause
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


class HiddenEntry(NotFound):
    """The entry exists, but not for this actor. It is answered exactly as a missing one is."""


@dataclass(frozen=True, slots=True)
class ReadableType:
    """A type that the actor may read."""

    site: SiteSchema
    content_type: Definition
    # With only the fields that the actor may read.
    seen: Definition
    limit: ReadLimit | None

    @classmethod
    def of(cls, actor: Actor, site: SiteSchema, content_type: Definition) -> "ReadableType":
        actor.check_read(content_type)
        actor.types_read.add(content_type.id)
        return cls(site, content_type, content_type.seen_by(actor), get_read_limit(actor, content_type))

    @property
    def id(self) -> int:
        return self.content_type.id

    @property
    def live_only(self) -> bool:
        return self.limit is not None and self.limit.live_only

    @property
    def hides_entries(self) -> bool:
        """Whether some are hidden by their id or their values."""
        return self.limit is not None and (self.limit.entries is not None or bool(self.limit.where))

    def field_of(self, clause: Clause) -> Field | None:
        """None if it was dropped or changed since the grant was made. The clause then matches nothing."""
        field = self.content_type.by_id.get(clause.field)
        if field is None or field.kind.name != clause.kind:
            return None
        return field if clause.locale in self.site.locales_of(field) else None


def get_readable_types(actor: Actor, site: SiteSchema) -> list[ReadableType]:
    return [
        ReadableType(site, each, each.seen_by(actor), get_read_limit(actor, each))
        for each in actor.readable_types(site)
    ]


def get_read_limit(actor: Actor, content_type: Definition) -> ReadLimit | None:
    return read_limit(scope.grant_for(content_type.name) for scope in actor.scopes.in_site(content_type.site))


def is_live_only(actor: Actor, content_type: Definition) -> bool:
    limit = get_read_limit(actor, content_type)
    return limit is not None and limit.live_only


def check_reads_drafts(actor: Actor, content_type: Definition) -> None:
    """For a draft, an old version or the history. The answer is the same whether or not there is one."""
    actor.check(Action.READ, content_type.resource._replace(view="draft"))


def within_limit(
    limit: ReadLimit, content_type: Definition, entry_id: str, draft: Data, *shown: Data | None
) -> bool:
    """The decision for an entry in memory. `shown` are the versions that the actor would be told of."""
    return (
        limit.allows_id(entry_id)
        and matches_clauses(content_type, limit.draft_where, draft)
        and all(matches_clauses(content_type, limit.where, each) for each in shown if each is not None)
    )


def matches_clauses(content_type: Definition, clauses: Sequence[Clause], data: Data) -> bool:
    return entry_matches(clauses, content_type.comparable(data))


def no_such_entry(site: SiteSchema, entry_id: str, *, hidden: bool = False) -> NotFound:
    hint = "" if is_id(entry_id) else " That is not an entry id."
    problem = HiddenEntry if hidden else NotFound
    return problem(f"The site {quoted(site.slug)} has no entry {quoted(entry_id)}.{hint}")
