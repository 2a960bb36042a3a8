"""Entries by their titles, where a page has only their ids."""

from collections.abc import Collection, Iterable, Sequence

from cms.core.actor import Actor
from cms.core.ids import ids_in
from cms.entries.models import DraftOrLive, Entry
from cms.entries.reading.changed_parts import ChangedPart
from cms.entries.reading.serializing import entry_title
from cms.entries.reading.snapshots import load_snapshots
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema


def title_of(actor: Actor, site: SiteSchema, content_type: Definition, data: Data) -> str:
    return (entry_title(actor, site, content_type, data) or "").strip() or "Untitled"


def titles_of(actor: Actor, site: SiteSchema, entry_ids: Collection[str]) -> dict[str, str]:
    found = load_snapshots(actor, site, entry_ids)
    return {key: title_of(actor, site, entry.content_type, entry.data) for key, entry in found.items()}


def titles_across(actor: Actor, sites: Iterable[SiteSchema], entry_ids: Collection[str]) -> dict[str, str]:
    return {key: title for site in sites for key, title in titles_of(actor, site, entry_ids).items()}


def reviewed_title(
    actor: Actor, site: SiteSchema, content_type: Definition, live: Data | None, draft: Data | None
) -> str:
    """The live title comes first: an agent can rename a draft, to pass one entry off as another."""
    first, *others = dict.fromkeys(
        title_of(actor, site, content_type, data)
        for data in [each for each in (live, draft) if each is not None] or [{}]
    )
    return f"{first} (draft: {others[0]})" if others else first


def reviewed_titles(actor: Actor, site: SiteSchema, entry_ids: Collection[str]) -> dict[str, str]:
    drafts = load_snapshots(actor, site, entry_ids)
    live = load_snapshots(actor, site, list(drafts), DraftOrLive.LIVE)
    return {
        key: reviewed_title(
            actor, site, draft.content_type, live[key].data if key in live else None, draft.data
        )
        for key, draft in drafts.items()
    }


def titles_in_changes(actor: Actor, site: SiteSchema, parts: Iterable[ChangedPart]) -> dict[str, str]:
    """The titles of the entries that the changed values refer to, embed or cite."""
    return reviewed_titles(actor, site, ids_in(repr([(part.before, part.after) for part in parts])))


def first_titles(actor: Actor, site: SiteSchema, type_names: Collection[str], limit: int) -> dict[str, str]:
    """Up to `limit` entries of these types, in order of title."""
    types = [each.id for each in site.types.values() if each.name in type_names]
    entries = Entry.objects.filter(content_type_id__in=types).listed_for(actor, site)
    ids = entries.values_list("id", flat=True)[:limit]
    return dict(sorted(titles_of(actor, site, list(ids)).items(), key=lambda pair: pair[1].casefold()))


def replace_ids_with_titles(actor: Actor, sites: Sequence[SiteSchema], sentences: Sequence[str]) -> list[str]:
    titled = list(sentences)
    for entry_id, title in titles_across(actor, sites, ids_in(" ".join(sentences))).items():
        titled = [sentence.replace(entry_id, title) for sentence in titled]
    return titled
