"""Validating the references, facts and embedded assets that a batch's writes add."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from cms.core.actor import Actor
from cms.core.db.compiled_queries import compiled_query
from cms.core.db.sql import fetch_all, in_clause
from cms.core.errors import FieldError
from cms.core.ids import is_id
from cms.entries.links import FoundLink, find_links
from cms.entries.models import Entry
from cms.entries.readable import is_live_only
from cms.entries.reading.snapshots import hidden_entry_ids
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import did_you_mean, listed, quoted

_MAX_ERRORS = 50
_HIDDEN_DEFAULT = FieldError("data", "A default of this type cannot be applied. Ask an editor to mend it.")


@dataclass(frozen=True, slots=True)
class LinkedEntry:
    content_type: Definition
    deleted: bool = False
    is_live: bool = False


class LinkValidator:
    def __init__(self, actor: Actor, site: SiteSchema) -> None:
        self.actor = actor
        self.site = site
        # Every entry, since going live is judged on all of them.
        self.known: dict[str, LinkedEntry | None] = {}
        # Those of them that a read limit hides from the actor.
        self.hidden: set[str] = set()
        # Whether what it loads must not be deleted or unpublished until the transaction ends.
        self.holds_keys = False

    def load(self, entry_ids: Iterable[str]) -> None:
        if missing := {each for each in entry_ids if each not in self.known and is_id(each)}:
            self.known |= dict.fromkeys(missing)
            found = (_held_entries if self.holds_keys else _entries)(missing, self.site.id)
            for entry_id, type_id, deleted, live in found:
                if content_type := self.site.types_by_id.get(type_id):
                    self.known[entry_id] = LinkedEntry(content_type, deleted, live is not None)
            types = {each: target.content_type for each in missing if (target := self.known[each])}
            self.hidden |= hidden_entry_ids(self.actor, self.site, types, or_live=True)

    def get(self, entry_id: str) -> LinkedEntry | None:
        if entry_id not in self.known:
            self.load([entry_id])
        return self.known.get(entry_id)

    def get_visible(self, entry_id: str) -> LinkedEntry | None:
        target = self.get(entry_id)
        return None if entry_id in self.hidden else target

    def field_id(self, entry_id: str, name: str) -> str | None:
        target = self.get(entry_id)
        field = target.content_type.by_name.get(name) if target else None
        return field.id if field else None

    def check_new(
        self,
        content_type: Definition,
        field_ids: Iterable[str],
        before: Sequence[Data],
        after: Data,
        *,
        live: bool = False,
    ) -> list[FieldError]:
        """Checks what these fields of `after` point at, unless one of `before` already did.

        A new link needs `read` on its target, or the resolved view would be a way to read anything.
        """
        uses = dict.fromkeys(find_links(map(content_type.by_id.__getitem__, dict.fromkeys(field_ids)), after))
        if not uses:
            return []
        # Links in hidden fields do not count as already there, or an agent could guess at them.
        seen = content_type.seen_by(self.actor)
        old = {use for data in before for use in find_links(seen.fields, data)}
        held = {(use.target, use.target_field) for use in old}
        new = [use for use in uses if use not in old and not (use.target_field and use[1:3] in held)]
        self.load(use.target for use in new)
        # Only a default puts a link in a hidden field. The actor cannot follow it, nor be told about it.
        for use in new:
            if (target := self.get_visible(use.target)) and use[1:3] not in held and use.field in seen.by_id:
                self.actor.check_read(target.content_type)
        field_errors = []
        for use in new:
            if message := self._link_error(use, live):
                field = seen.by_id.get(use.field)
                field_errors.append(FieldError(f"data.{field.name}", message) if field else _HIDDEN_DEFAULT)
                if len(field_errors) == _MAX_ERRORS:
                    break
        return field_errors

    def _link_error(self, use: FoundLink, live: bool) -> str | None:
        target = self.get_visible(use.target)
        if target is None:
            return f"This site has no entry {quoted(use.target)}."
        name = target.content_type.name
        if use.to and name not in use.to:
            return f"{quoted(use.target)} is a {quoted(name)}. This takes: {listed(use.to)}."
        # A live-only reader sees an entry until its deletion is published.
        if target.deleted and not live and not is_live_only(self.actor, target.content_type):
            return f"The entry {quoted(use.target)} is deleted. Restore it first."
        if not use.cites_a_fact:
            return None
        if not target.content_type.entity:
            return f"{quoted(name)} is not an entity, so its fields cannot be cited as facts."
        facts = {
            field.id: field.name for field in target.content_type.seen_by(self.actor).fields if field.is_fact
        }
        if use.target_field not in facts:
            cited = target.content_type.field_names.get(use.target_field, use.target_field)
            return f"{quoted(name)} has no fact {quoted(cited)}. {did_you_mean(cited, facts.values())}"
        return None


def _held_entries(entry_ids: Collection[str], site_id: int) -> list[tuple[Any, ...]]:
    """The ORM has no FOR KEY SHARE."""
    condition, parameter = in_clause("id", entry_ids)
    return fetch_all(
        f"""SELECT id, content_type_id, deleted, live_id FROM entries_entry WHERE {condition} AND site_id = %s
            ORDER BY id FOR KEY SHARE""",
        [parameter, site_id],
    )


@compiled_query
def _entries(entry_ids: Collection[str], site_id: int) -> QuerySet[Any, Any]:
    entries = Entry.objects.filter(id__in_list=entry_ids, site=site_id)
    return entries.values_list("id", "content_type_id", "deleted", "live_id")
