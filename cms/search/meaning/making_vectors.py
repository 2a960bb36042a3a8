"""Bringing the vectors up to date with the text. No transaction is open while the model works."""

import hashlib
from collections import defaultdict
from typing import Any

from django.db import transaction

from cms.core.batches import batched
from cms.core.db.sql import dump_json, insert_rows
from cms.core.models import Site
from cms.entries.derived.registry import load_entry_data
from cms.entries.models import Entry
from cms.entries.reading.chunks import in_chunks
from cms.schema.site_schema import get_cached_site, load_site_unchecked
from cms.search.meaning.embedding import embed_texts, embedded_views, model_hash
from cms.search.meaning.vector_index import PassageKey, texts_to_embed
from cms.search.meaning.vector_sql import stored_vector
from cms.search.models import EmbeddingState, FieldWords, PassageVector

_ROWS_AT_A_TIME = 64
# The most that common servers take in one request.
_TEXTS_AT_A_TIME = 32
_COLUMNS = (*PassageKey._fields, "view", "model_hash", "vector")


def follow_settings() -> None:
    """Has every entry of a site looked at again once the model, what it may be sent, or a title field changes."""
    known = dict(EmbeddingState.objects.values_list("site_id", "settings_hash"))
    for slug, stamp in Site.objects.values_list("slug", "stamp"):
        site = get_cached_site(slug, stamp)
        types = [
            (name, embedded_views(site, name), each.title_field and each.title_field.id)
            for name, each in sorted(site.types.items())
        ]
        now = hashlib.blake2b(dump_json([model_hash(), types]).encode(), digest_size=12).hexdigest()
        if known.get(site.id) == now:
            continue
        for entry_ids in in_chunks(Entry.objects.filter(site=site.id)) if site.id in known else ():
            with transaction.atomic():
                _mark(
                    _lock(FieldWords.objects.filter(entry_id__in_list=entry_ids, embedded=True)),
                    embedded=False,
                )
        EmbeddingState.objects.update_or_create(site_id=site.id, defaults={"settings_hash": now})


def embed_some() -> bool:
    """Returns whether it got anything done."""
    waiting = FieldWords.objects.filter(embedded=False)
    entry_ids = set(waiting.values_list("entry_id", flat=True)[:_ROWS_AT_A_TIME])
    # Read before the text, so that whatever changes the text meanwhile removes one of them.
    rows = dict(FieldWords.objects.filter(entry_id__in=entry_ids).values_list("id", "entry_id"))
    by_site = defaultdict(list)
    for entry_id, slug in Entry.objects.filter(id__in=entry_ids).values_list("id", "site__slug"):
        by_site[slug].append(entry_id)
    wanted: dict[PassageKey, tuple[str, str]] = {}
    for slug, ids in by_site.items():
        if site := load_site_unchecked(slug):
            for entry in load_entry_data(site, ids):
                wanted |= texts_to_embed(site, entry, embedded_views(site, entry.content_type.name))
    return bool(rows and _store(rows, wanted, _vectors(entry_ids, wanted)))


def _vectors(entry_ids: set[str], wanted: dict[PassageKey, tuple[str, str]]) -> dict[str, Any]:
    """By the text's hash, as the database takes them. Only the texts that have none yet go to the model."""
    stored = PassageVector.objects.filter(entry_id__in=entry_ids, model_hash=model_hash())
    vectors = {
        text_hash: stored_vector(vector) if isinstance(vector, list) else vector
        for text_hash, vector in stored.values_list("text_hash", "vector")
    }
    missing = {key.text_hash: text for key, (_, text) in wanted.items() if key.text_hash not in vectors}
    for some in batched(missing.items(), _TEXTS_AT_A_TIME):
        hashes, texts = zip(*some, strict=True)
        vectors |= zip(hashes, map(stored_vector, embed_texts(texts)), strict=True)
    return vectors


@transaction.atomic
def _store(
    rows: dict[int, str], wanted: dict[PassageKey, tuple[str, str]], vectors: dict[str, Any]
) -> set[str]:
    """An entry that has changed, or been erased, since its text was read is left for the next round."""
    locked = set(_lock(FieldWords.objects.filter(entry_id__in=set(rows.values()))))
    done = set(rows.values()) - {entry_id for row, entry_id in rows.items() if row not in locked}
    PassageVector.objects.filter(entry_id__in=done).delete()
    model = model_hash()
    insert_rows(
        PassageVector,
        _COLUMNS,
        [
            (*key, view, model, vectors[key.text_hash])
            for key, (view, _) in wanted.items()
            if key.entry_id in done
        ],
    )
    _mark([row for row, entry_id in rows.items() if entry_id in done], embedded=True)
    return done


def _lock(rows: Any) -> list[int]:
    """It never waits, so it can never deadlock with a write."""
    return list(rows.select_for_update(skip_locked=True).values_list("id", flat=True))


def _mark(row_ids: list[int], *, embedded: bool) -> None:
    for some in batched(row_ids, 10_000):
        FieldWords.objects.filter(id__in=some, embedded=not embedded).update(embedded=embedded)
