"""Finding entries for the pickers and for "Go to…"."""

from collections.abc import Sequence

from cms.core.actor import Actor
from cms.core.ids import is_id
from cms.core.paging import Paging
from cms.entries.reading.lists import find_entries_by_title
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.search.queries import search_entries


def find_entries(
    actor: Actor, site: SiteSchema, limit: int, types: Sequence[Definition], text: str
) -> tuple[list[Snapshot], dict[str, str]]:
    """Those whose title or key holds the text, then what a list's search finds. Of the latter, also where."""
    named = {each.id: each for each in find_entries_by_title(actor, site, limit, types, text)}
    if is_id(text) or len(named) == limit:
        return list(named.values()), {}
    hits = search_entries(actor, site, text, Paging(limit=limit), among=types).results
    snippets = {
        hit["id"]: "" if hit["snippet"] == hit["title"] else hit["snippet"]
        for hit in hits
        if hit["id"] not in named
    }
    found = load_snapshots(actor, site, list(snippets))
    return [*named.values(), *(found[each] for each in snippets if each in found)][:limit], snippets
