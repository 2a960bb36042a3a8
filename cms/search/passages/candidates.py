"""The entries whose passages are worth ranking, by the words in the index."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from cms.core.db.sql import fetch_all
from cms.entries.reading.value_sql import compose_sql, join_sql
from cms.search.index_sql import all_words, any_word, holds_words, in_fields, one_of
from cms.search.passages.bm25 import FEW_ENTRIES, Bm25, Term
from cms.search.pool import PassagePool

Clause = tuple[Term, ...]
# Among many entries, about this many are scored: those that hold the rarest terms, or several commoner ones.
_WORTH_SCORING = 300
_TERMS_COMBINED, _TERMS_IN_A_CLAUSE = 8, 4
_MOST_ROWS = 10_000
# A long text may hold one very good passage, so it loses only so much for its length.
_LONGEST_COUNTED = 3


def entries_by_words(pool: PassagePool, bm25: Bm25, count: int) -> list[str]:
    """Best first."""
    found: list[str] = []
    for clauses in _widening_clauses(bm25):
        found = _best(pool, bm25, clauses, count)
        if len(found) == count:
            break
    return found


def entries_citing(pool: PassagePool, entry_ids: Sequence[str], count: int) -> list[str]:
    """A fact is in no index, since each reader gets their own. Its words are found in the entry that it comes from."""
    tests = [one_of("held.target_id", entry_ids), in_fields(pool.field_ids), pool.is_readable_entry]
    query = compose_sql(
        f"""SELECT DISTINCT held.target_id, held.entry_id FROM entries_link held
            WHERE held.target_field NOT IN ('', '{{{{link}}}}') AND {{}}
            ORDER BY held.target_id, held.entry_id LIMIT {count}""",
        join_sql("AND", [*tests, pool.passes_filters]),
    )
    return [entry_id for _, entry_id in fetch_all(*query)]


def _widening_clauses(bm25: Bm25) -> Iterator[list[Clause]]:
    """Each list is expected to match ten times the entries of the one before. The last matches all with any term."""
    terms = sorted((term for term in bm25.terms if term.entries), key=lambda term: term.entries)
    singles: list[Clause] = [(term,) for term in terms]
    if bm25.entries > FEW_ENTRIES:
        common = [term for term in terms if term.entries > _WORTH_SCORING // 10][:_TERMS_COMBINED]
        several = [each for size in range(2, _TERMS_IN_A_CLAUSE + 1) for each in combinations(common, size)]
        expected = {
            each: bm25.entries * math.prod(term.entries / bm25.entries for term in each)
            for each in singles + several
        }
        chosen: list[Clause] = []
        total, room = 0.0, _WORTH_SCORING
        for clause in sorted(expected, key=expected.__getitem__):
            if chosen and total + expected[clause] > room:
                yield chosen
                room = math.ceil(max(room * 10, total + expected[clause]))
            # It matches all that a longer clause with its terms does.
            chosen = [*(each for each in chosen if not set(clause) <= set(each)), clause]
            total += expected[clause]
    if singles:
        yield singles


def _best(pool: PassagePool, bm25: Bm25, clauses: list[Clause], count: int) -> list[str]:
    def query_in(language: str) -> str:
        return any_word(all_words([term.query_in(language) for term in clause]) for clause in clauses)

    rows = fetch_all(
        *compose_sql(
            f"""SELECT held.entry_id, held.locale, held.words FROM search_fieldwords held WHERE {{}} AND {{}}
                ORDER BY held.entry_id DESC, held.field, held.locale LIMIT {_MOST_ROWS}""",
            holds_words(pool.languages, query_in),
            pool.is_wanted,
        )
    )
    terms: dict[str, dict[Term, int]] = {}
    lengths: dict[str, int] = {}
    for entry_id, locale, text in rows:
        words = text.split(" ")
        held = terms.setdefault(entry_id, {})
        for term, times in bm25.find_terms(words, pool.languages[locale]).items():
            held[term] = held.get(term, 0) + times
        lengths[entry_id] = lengths.get(entry_id, 0) + len(words)
    usual = sum(lengths.values()) / max(len(lengths), 1)
    return heapq.nlargest(
        count, terms, key=lambda each: bm25.score(terms[each], min(lengths[each] / usual, _LONGEST_COUNTED))
    )
