"""The overlay of an entry's draft or working copy, with what would have to go live beside it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.db.models import QuerySet

from cms.admin.conventions import Convention, using_convention
from cms.core.actor import Operation, Person
from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import CredentialRefused, Invalid, NotFound, Problem
from cms.core.languages import find_locale
from cms.delivery.previews.cache import BuiltOverlay, cached_overlay
from cms.delivery.previews.overlay import Overlay, PreviewedChange
from cms.delivery.previews.tokens import PreviewToken
from cms.editing.form.entry_form import EntryForm
from cms.editing.models import WorkingCopy
from cms.editing.working_copies import as_posted
from cms.entries.actions import simulate_writes
from cms.entries.links import find_links
from cms.entries.models import LIVE
from cms.entries.paths.planning import locales_shown
from cms.entries.readable import is_live_only
from cms.entries.reading.serializing import serialize_entry
from cms.entries.reading.snapshots import Snapshot, load_snapshots, load_snapshots_unchecked
from cms.entries.reading.versions import find_version
from cms.entries.writes import Create, Update
from cms.schema.definition import Data, Definition
from cms.schema.facts import LINKED
from cms.schema.site_schema import SiteSchema

# Once a preview holds so many entries, it follows no further references.
_FOLLOWED_ENTRIES = 1000


def id_for_new_entry(working_copy: str) -> str:
    """It sorts as the newest, and no stored entry has it."""
    return f"ffffffff-ffff-7fff-8fff-{working_copy[-12:]}"


def draft_overlay(maker: Person, site: SiteSchema, token: PreviewToken) -> Overlay | Problem:
    """Once its working copy is saved or discarded, a token shows the draft."""
    typed = _sequence(maker.user_id, token.working_copy) if token.working_copy else []
    key = token.subject, maker.user_id, token.working_copy
    return cached_overlay(
        site, key, (typed, token.language, maker.scopes), partial(_build, maker, site, token)
    )


def _build(maker: Person, site: SiteSchema, token: PreviewToken) -> BuiltOverlay:
    entry_id = token.subject
    draft = _readable_drafts(maker, site, {entry_id}).get(entry_id)
    copy = WorkingCopy.objects.filter(
        user=maker.user_id, key=token.working_copy, entry=entry_id if draft else None
    ).first()
    content_type = draft.content_type if draft else site.types_by_id.get(copy.content_type_id if copy else 0)
    is_new = entry_id == id_for_new_entry(token.working_copy)
    if not content_type or not (draft or (is_new and maker.can(Operation.CREATE, content_type.resource))):
        ended = "This preview has ended: its entry is gone, or whoever made it may no longer read it."
        return BuiltOverlay(CredentialRefused(ended), {entry_id})
    data = draft.data if draft else {}
    left_out: list[str] = []
    if copy:
        with using_convention(Convention(find_locale(token.language) if token.language else None)):
            data, left_out = _as_typed(maker, site, content_type, draft, copy)
    live = load_snapshots_unchecked(site, [entry_id], LIVE).get(entry_id)
    first = _change(maker, entry_id, content_type, data, draft, live)
    sources = {entry_id}
    overlay = Overlay.of(site, [first, *_needed_by(maker, site, first, sources)])
    overlay.left_out = left_out
    return BuiltOverlay(overlay, sources)


def _as_typed(
    maker: Person, site: SiteSchema, content_type: Definition, draft: Snapshot | None, copy: WorkingCopy
) -> tuple[Data, list[str]]:
    """The draft with what was typed, and the labels of the fields in which that is not valid yet."""
    seen, saved = content_type.seen_by(maker), draft.data if draft else {}
    try:
        base = draft and find_version(maker, site, draft, copy.base_version or draft.version)
    except NotFound:
        base = draft
    form = EntryForm(site, seen, serialize_entry(maker, site, base)["data"] if base else {}, as_posted(copy))
    changes = form.changes()
    while True:
        write = Update(draft.id, None, changes, "set") if draft else Create(content_type.name, changes)
        batch = simulate_writes(maker, site, [write])
        if written := batch.written.get(0):
            return batch.states[written.entry].draft.data, [each.label for each in form.marked]
        if isinstance(problem := batch.problems[0], Invalid):
            form.add_error(problem)
        valid = {name: each for name, each in changes.items() if seen.by_name[name] not in form.marked}
        if len(valid) == len(changes):
            return saved, [seen.by_name[name].label for name in form.changes()]
        changes = valid


def _needed_by(
    maker: Person, site: SiteSchema, first: PreviewedChange, sources: set[str]
) -> Iterator[PreviewedChange]:
    """The drafts that it uses and that are not live, and ancestors that are not live in all of its locales."""
    locales = set(locales_shown(site, first.content_type, first.after or {}))
    level, parent = [(first.content_type, first.after or {})], _parent_of(first.content_type, first.after)
    while (level or parent) and len(sources) < _FOLLOWED_ENTRIES:
        links = (link for of_type, data in level for link in find_links(of_type.seen_by(maker).fields, data))
        used = {link.target for link in links if link.target_field != LINKED} - sources
        wanted = used | ({parent} if parent else set())
        is_repeat = parent in sources
        sources |= wanted
        lives, level = load_snapshots_unchecked(site, wanted, LIVE), []
        lacking = wanted - lives.keys()
        if (above := lives.get(parent or "")) and locales - set(
            locales_shown(site, above.content_type, above.data)
        ):
            lacking.add(above.id)
        above_data = above.data if above else None
        for key, draft in _readable_drafts(maker, site, lacking - {first.id}).items():
            yield (change := _change(maker, key, draft.content_type, draft.data, draft, lives.get(key)))
            level.append((draft.content_type, change.after or {}))
            above_data = change.after if key == parent else above_data
        # Typing can close a cycle.
        parent = None if is_repeat else _parent_of(first.content_type, above_data)


def _parent_of(content_type: Definition, data: Data | None) -> str | None:
    return data.get(content_type.parent_field.id) if data and content_type.parent_field else None


def _readable_drafts(maker: Person, site: SiteSchema, entry_ids: set[str]) -> dict[str, Snapshot]:
    found = load_snapshots(maker, site, entry_ids).items()
    return {key: each for key, each in found if not (each.deleted or is_live_only(maker, each.content_type))}


def _change(
    maker: Person,
    entry_id: str,
    content_type: Definition,
    data: Data,
    draft: Snapshot | None,
    live: Snapshot | None,
) -> PreviewedChange:
    """A field that is hidden from the maker stays as it is live."""
    seen, before = content_type.seen_by(maker).by_id, live.data if live else None
    after = {key: each for key, each in (before or {}).items() if key not in seen}
    after |= {key: each for key, each in data.items() if key in seen}
    times = (draft.created_at, draft.first_published_at) if draft else (None, None)
    return PreviewedChange(entry_id, content_type, before, after, *times)


@compiled_query
def _sequence(user_id: int, key: str) -> QuerySet[Any, Any]:
    return WorkingCopy.objects.filter(user=user_id, key=key).values_list("sequence")
