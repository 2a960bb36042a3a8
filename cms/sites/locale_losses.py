"""What removing locales would drop, counted before anything is dropped."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from cms.core.errors import EntryInUse
from cms.definitions.locale_revisions import localized_field_ids
from cms.entries.models import LIVE, Entry, Link, Version
from cms.entries.reading.chunks import in_chunks
from cms.schema.definition import Data, Definition
from cms.schema.locale_renaming import LocaleRenaming
from cms.schema.site_schema import SiteSchema
from cms.wording import counted, listed, quoted

_NAMED = 25
_VERSIONS_AT_A_TIME = 200
NOUNS = {
    "live": ("live entry", "live entries"),
    "drafts": ("draft", "drafts"),
    "deleted": ("deleted entry", "deleted entries"),
    "change_sets": ("open change set", "open change sets"),
}


class LocaleLosses:
    def __init__(self, before: SiteSchema, after: SiteSchema, renaming: LocaleRenaming) -> None:
        self.before, self.after, self.renaming = before, after, renaming
        self.dropped = {old for old, new in renaming.names.items() if new is None}
        # By locale and by key of `NOUNS`, the ids of what has text in it.
        self.held: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
        self.change_set_titles: dict[str, str] = {}
        # The ids of the types that have such text in any version.
        self.types: set[int] = set()
        # Live entries that would lose a required value or a cited fact, each with that field's name.
        self._emptied: dict[str, str] = {}

    def add(self, locale: str, kind: str, holder_id: str) -> None:
        if locale in self.dropped:
            self.held[locale][kind][holder_id] = None

    def count_entries(self) -> None:
        kept, chain = set(self.after.fallback_chain), map(self.renaming.new_name, self.before.fallback_chain)
        for content_type in self.before.types.values() if self.dropped or not kept.issuperset(chain) else ():
            if localized := localized_field_ids(content_type):
                if self.dropped and set(localized) - content_type.by_id.keys():
                    # A dropped field's values are not read, yet a revert can bring them back.
                    self.types.add(content_type.id)
                for entry_ids in in_chunks(Entry.objects.filter(content_type=content_type.id)):
                    self._count(content_type, entry_ids)

    def _count(self, content_type: Definition, entry_ids: Collection[str]) -> None:
        fields = [field for field in content_type.fields if field.localized]
        citations = Link.objects.filter(target__id__in_list=entry_ids, view=LIVE).exclude(target_field="")
        cited = set(citations.values_list("target_id", "target_field"))
        for entry, kinds, data in _versions(content_type, entry_ids):
            for field in fields:
                value = data.get(field.id, {})
                for locale in self.dropped & value.keys():
                    self.types.add(content_type.id)
                    for kind in kinds:
                        self.add(locale, kind, entry)
                if (
                    "live" in kinds
                    and (field.required or (entry, field.id) in cited)
                    and not value.keys().isdisjoint(self.before.fallback_chain)
                    and self.renaming.keys_of(value).keys().isdisjoint(self.after.fallback_chain)
                ):
                    self._emptied[entry] = field.name

    def check(self, *, accepted: Collection[str]) -> None:
        """Text that only old versions have needs no consent, since they keep it under `dropped`."""
        if unasked := sorted(self.held.keys() - set(accepted)):
            losses = [self._document(locale) for locale in unasked]
            said = " ".join(
                f"The locale {quoted(each['locale'])} still has text in "
                f"{', '.join(counted(each[kind]['count'], *noun) for kind, noun in NOUNS.items() if kind in each)}."
                for each in losses
            )
            entries = (key for kind in ("live", "drafts", "deleted") for key in self.held[unasked[0]][kind])
            raise EntryInUse(
                f"{said} To keep it under another name, use `rename_locales`. To drop it, list the locale in "
                "`drop_locales`: old versions keep the text.",
                locale=unasked[0],
                entry=next(entries, None),
                would_drop=losses,
                change_set_titles={
                    key: self.change_set_titles[key]
                    for each in losses
                    for key in each.get("change_sets", {}).get("ids", ())
                },
            )
        if self._emptied:
            raise EntryInUse(
                f"{counted(len(self._emptied), *NOUNS['live'])} would be left with no "
                f"{listed(sorted(set(self._emptied.values())))}, which is required or cited. "
                f"Publish a value in {quoted(self.after.default_locale)}, or unpublish, first.",
                entries=list(self._emptied)[:_NAMED],
            )

    def _document(self, locale: str) -> dict[str, Any]:
        return {"locale": locale} | {
            kind: {"count": len(ids), "ids": list(ids)[:_NAMED]} for kind, ids in self.held[locale].items()
        }


def _versions(content_type: Definition, entry_ids: Collection[str]) -> Iterator[tuple[str, list[str], Data]]:
    """Every version's entry, what the version is to that entry, and its data."""
    columns = ("id", "entry_id", "entry__draft_id", "entry__live_id", "deleted", "revision", "data")
    rows = Version.objects.filter(entry__id__in_list=entry_ids).order_by("entry_id").values_list(*columns)
    for key, entry, draft, live, deleted, revision, data in rows.iterator(_VERSIONS_AT_A_TIME):
        kinds = ["live"] if key == live else ["deleted" if deleted else "drafts"] if key == draft else []
        yield entry, kinds, content_type.upgrade(data, revision)
