"""A question's vector, and the passages that lie near it."""

import time
from collections.abc import Collection
from functools import lru_cache

from django.conf import settings

from cms.core.db.sql import fetch_all, on_postgresql
from cms.core.errors import Unavailable
from cms.entries.reading.value_sql import Sql, compose_sql, join_sql
from cms.search.index_sql import in_fields, one_of
from cms.search.meaning.embedding import Vector, embed_texts, embedded_views, is_outside, model_hash
from cms.search.meaning.vector_sql import check_vectors_can_be_compared, distance_from
from cms.search.meaning.visitor_cap import spend_visitor_question
from cms.search.models import BOTH
from cms.search.pool import PassagePool

# Of a question, a model is given this many characters.
_EMBEDDED_LENGTH = 1000
_VECTORS_AN_ENTRY = 4
# After a failure, questions do not wait for the model for this long.
_SECONDS_OF_REST = 30
_failures: dict[str, tuple[float, str]] = {}


class QuestionMeaning:
    def __init__(self, pool: PassagePool, of_model: Sql, vector: Vector) -> None:
        self.pool, self.of_model, self.distance = pool, of_model, distance_from(vector)

    def nearest_entries(self, count: int) -> list[str]:
        # A distance costs less than the tests, so those run down the sorted rows only until enough have passed.
        query = compose_sql(
            f"""SELECT held.entry_id FROM (
                    SELECT held.entry_id, held."view", held.field, held.locale, {{}} AS distance
                    FROM search_passagevector held WHERE {{}} ORDER BY distance NULLS LAST, held.entry_id
                    LIMIT {"ALL" if on_postgresql() else -1} OFFSET 0
                ) held WHERE {{}} LIMIT {count * _VECTORS_AN_ENTRY}""",
            self.distance,
            self.of_model,
            _wanted(self.pool),
        )
        return list(dict.fromkeys(entry_id for (entry_id,) in fetch_all(*query)))[:count]

    def closeness(self, entry_ids: Collection[str]) -> dict[tuple[str, str, str], float]:
        """By entry, field and the text's hash."""
        query = compose_sql(
            "SELECT held.entry_id, held.field, held.text_hash, {} FROM search_passagevector held WHERE {} AND {}",
            self.distance,
            one_of("held.entry_id", list(entry_ids)),
            self.of_model,
        )
        return {row[:3]: 1 - row[3] for row in fetch_all(*query) if row[3] is not None}


def understand_question(pool: PassagePool, question: str) -> QuestionMeaning | None:
    """None if no model is meant to take part. `Unavailable` says why one cannot."""
    if not settings.REMIT_EMBEDDING_MODEL:
        return None
    fields: dict[str, list[str]] = {}
    for each in pool.types:
        if (view := pool.view_of(each)) in embedded_views(pool.site, each.seen.name):
            fields.setdefault(view, []).extend(field.id for field in pool.fields[each.id])
    if not any(fields.values()):
        return None
    check_vectors_can_be_compared()
    of_model = join_sql("AND", [Sql("held.model_hash = %s", [model_hash()]), in_fields(fields)])
    # No question is paid for while there is nothing to compare it with.
    any_vector = compose_sql(
        "SELECT 1 FROM search_passagevector held WHERE {} AND {} LIMIT 1", of_model, _wanted(pool)
    )
    if not fetch_all(*any_vector):
        return None
    paying = pool.site.id if is_outside() and pool.actor.is_visitor else None
    return QuestionMeaning(
        pool, of_model, _vector(model_hash(), " ".join(question.split())[:_EMBEDDED_LENGTH], paying)
    )


def _wanted(pool: PassagePool) -> Sql:
    """A vector outlives its text until a job has run, but the search index never does."""
    tests = []
    for view, field_ids in pool.field_ids.items():
        has_text = f"""(SELECT 1 FROM search_fieldwords said WHERE said.entry_id = held.entry_id
            AND said.field = held.field AND said.locale = held.locale AND said."view" IN (%s, '{BOTH}') LIMIT 1)"""
        tests.append(
            join_sql("AND", [one_of("held.field", field_ids), Sql(f"{has_text} IS NOT NULL", [view])])
        )
    return compose_sql("({}) AND {}", join_sql("OR", tests), pool.is_wanted)


@lru_cache(maxsize=256)
def _vector(model: str, question: str, paying_site: int | None) -> Vector:
    until, reason = _failures.get(model, (0, ""))
    if time.monotonic() < until:
        raise Unavailable(reason)
    if paying_site is not None:
        spend_visitor_question(paying_site)
    try:
        return embed_texts([question], is_question=True)[0]
    except Unavailable as problem:
        _failures[model] = time.monotonic() + _SECONDS_OF_REST, problem.detail
        raise
