"""The interface of derived data, and what indexes kept in one table share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from django.db.models import Exists, Model, OuterRef, QuerySet

from cms.entries.models import DRAFT, LIVE, Entry
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema

Row = tuple[Any, ...]
# A field's id and a locale, which is "" for a field that is not localized.
FieldLocale = tuple[str, str]


class EntryData(NamedTuple):
    """What an entry holds, and what it held when its derived data was last stored.

    None stands for an entry that is new, deleted or not live.
    """

    id: str
    content_type: Definition
    draft: Data | None
    live: Data | None
    was_draft: Data | None = None
    was_live: Data | None = None

    def changed_views(self) -> Iterator[tuple[tuple[str, ...], Data | None, Data | None]]:
        """The views, with their data before and after. Draft and live come together if they changed alike."""
        if self.draft is self.live and self.was_draft is self.was_live:
            if self.was_draft is not self.draft:
                yield (DRAFT, LIVE), self.was_draft, self.draft
            return
        if self.was_draft is not self.draft:
            yield (DRAFT,), self.was_draft, self.draft
        if self.was_live is not self.live:
            yield (LIVE,), self.was_live, self.live

    def fields_changed(self) -> list[Field]:
        """In either view. They come in the order of a table's key, which fills its pages best."""
        changed = {
            field.id: field
            for _, before, after in self.changed_views()
            for field in changed_fields(self.content_type, before, after)
        }
        return [changed[key] for key in sorted(changed)]


def changed_fields(content_type: Definition, before: Data | None, after: Data | None) -> Sequence[Field]:
    if before is None or after is None:
        return content_type.fields
    return [field for field in content_type.fields if before.get(field.id) != after.get(field.id)]


class DerivedData(ABC):
    """Every method runs in its caller's transaction."""

    # As a sentence names it, such as "search index".
    name: ClassVar[str]
    # It has the column `entry_id`, and `field` unless `erase` is overridden.
    model: ClassVar[type[Model]]

    @abstractmethod
    def update(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        """Follows a write, in a number of statements that does not grow with `entries`."""

    def clear(self, entries: QuerySet[Entry], field_ids: Collection[str] | None = None) -> None:
        """Before `rebuild`. What is costly to work out can stay, if `rebuild` then removes all that is stale."""
        self.erase(entries, field_ids)

    def rebuild(self, site: SiteSchema, entries: Sequence[EntryData]) -> None:
        """Stores again what `clear` removed. Each entry's type has only the fields that were cleared."""
        self.update(site, entries)

    @abstractmethod
    def verify(self, site: SiteSchema, entries: Sequence[EntryData]) -> set[str]:
        """The ids of the entries for which something is missing, wrong or left over."""

    def erase(self, entries: QuerySet[Entry], field_ids: Collection[str] | None = None) -> None:
        """Removes what was derived from these fields of the entries. With no `field_ids`, it leaves no trace."""
        self.stored_rows(entries, field_ids).delete()

    def update_empty_fields(  # noqa: B027
        self, content_type: Definition, added: Sequence[FieldLocale], removed: Sequence[FieldLocale]
    ) -> None:
        """Follows a change of fields or locales that no entry has a value in. Most indexes need do nothing."""

    def follow_locale_chains(self, before: SiteSchema, site: SiteSchema) -> None:  # noqa: B027
        """Follows a change of what some locale falls back to. Only an index that stores fallbacks need."""

    def verify_storage(self) -> Iterator[str]:
        """A sentence for each fault that belongs to no entry."""
        if self._orphans().exists():
            yield f"The {self.name} names an entry that does not exist."

    def repair_storage(self) -> None:
        """Mends what `verify_storage` finds."""
        self._orphans().delete()

    def stored_rows(self, entries: QuerySet[Entry], field_ids: Collection[str] | None) -> QuerySet[Any]:
        stored = self.model._default_manager.filter(entry_id__in=entries.values("id"))
        return stored if field_ids is None else stored.filter(field__in=field_ids)

    def _orphans(self) -> QuerySet[Any]:
        return self.model._default_manager.filter(~Exists(Entry.objects.filter(id=OuterRef("entry_id"))))


class DerivedTable(DerivedData):
    """Derived data whose rows are worked out from each entry alone."""

    # Of a row from `rows`. The first is `entry_id`.
    columns: ClassVar[tuple[str, ...]]

    @abstractmethod
    def rows(self, site: SiteSchema, entries: Sequence[EntryData]) -> Iterable[Row]:
        """The rows to add. For an entry that held nothing before, those are all its rows."""

    def verify(self, site: SiteSchema, entries: Sequence[EntryData]) -> set[str]:
        stored = self.model._default_manager.filter(entry_id__in=[entry.id for entry in entries])
        wanted, found = Counter(self.rows(site, entries)), Counter(stored.values_list(*self.columns))
        return {row[0] for row in (wanted - found) + (found - wanted)}
