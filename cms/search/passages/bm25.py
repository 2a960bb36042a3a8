"""A question's terms, and BM25. Its statistics are counted among what the caller may read, and nowhere else."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cms.core.db.sql import fetch_all
from cms.entries.reading.value_sql import Sql, compose_sql, join_sql
from cms.search.index_sql import any_word, holds_words, word_query
from cms.search.pool import PassagePool
from cms.search.stop_words import STOP_WORDS
from cms.search.words import plain_spelling, split_words, stems_in

# BM25's customary constants: how soon a repeated word stops adding, and how much length counts against a text.
_K1, _B = 1.5, 0.75
_MOST_TERMS = 100
# Up to this many entries, every count is fresh and every entry that holds a term is scored.
FEW_ENTRIES = 2000
# Among more, a large count is kept for a while, since a few writes hardly move it.
_LARGE_COUNT, _SECONDS_KEPT, _COUNTS_KEPT = 100, 600, 20_000
_counts: dict[tuple[object, ...], tuple[int, float]] = {}


@dataclass(eq=False)
class Term:
    # By language, its stem and its plain spelling. Nothing where it is a stop word.
    forms: Mapping[str, tuple[str, ...]]
    times: int = 0
    # How many entries hold it.
    entries: int = 0
    weight: float = 0

    def query_in(self, language: str) -> str:
        return any_word(map(word_query, self.forms[language]))


class Bm25:
    def __init__(self, pool: PassagePool, question: str) -> None:
        languages = list(dict.fromkeys(pool.languages.values()))
        words = split_words(question)
        self.terms = _terms(words, languages)
        self.entries = _count(pool, self.terms) if self.terms else 0
        self._by_form: dict[str, dict[str, Term]] = {language: {} for language in languages}
        for term in self.terms:
            rarity = (max(self.entries - term.entries, 0) + 0.5) / (term.entries + 0.5)
            term.weight = term.times * math.log(1 + rarity)
            for language, forms in term.forms.items():
                self._by_form[language] |= dict.fromkeys(forms, term)

    def find_terms(self, words: Iterable[str], language: str) -> dict[Term, int]:
        """How often each term is among these stems."""
        by_form = self._by_form[language]
        forms: dict[str, int] = {}
        for form in filter(by_form.__contains__, words):
            forms[form] = forms.get(form, 0) + 1
        found: dict[Term, int] = {}
        for form, times in forms.items():
            # An index row has a word's spelling beside its stem.
            found[by_form[form]] = max(times, found.get(by_form[form], 0))
        return found

    @staticmethod
    def score(found: Mapping[Term, int], relative_length: float) -> float:
        half = _K1 * (1 - _B + _B * relative_length)
        return math.fsum([term.weight * times / (times + half) for term, times in found.items()])


def _terms(words: list[str], languages: list[str]) -> list[Term]:
    # A question of nothing but stop words keeps them.
    asked = set(map(plain_spelling, words))
    stop_words = {language: each for language, each in STOP_WORDS.items() if not asked <= each}
    terms: dict[tuple[tuple[str, ...], ...], Term] = {}
    for word, times in Counter(words).items():
        plain = plain_spelling(word)
        forms = {
            each: ()
            if plain in stop_words.get(each, ())
            else tuple(dict.fromkeys([stems_in(each)[word], plain]))
            for each in languages
        }
        if any(forms.values()):
            terms.setdefault(tuple(each[:1] for each in forms.values()), Term(forms)).times += times
    return sorted(terms.values(), key=lambda term: -term.times)[:_MOST_TERMS]


def _count(pool: PassagePool, terms: list[Term]) -> int:
    """Counts the entries of each term, and returns the number of all. A count is kept only for the same scope."""
    scope = (pool.site.stamp, pool.is_readable.text, repr(pool.is_readable.values))
    keys = [(scope,), *((scope, *term.forms.items()) for term in terms)]
    now = time.monotonic()
    counts = {key: kept[0] for key in keys if (kept := _counts.get(key)) and kept[1] > now}
    missing = {key: term for key, term in zip(keys, [None, *terms], strict=True) if key not in counts}
    if missing:
        queries = [compose_sql("({})", _count_query(pool, term)) for term in missing.values()]
        [row] = fetch_all(*compose_sql("SELECT {}", join_sql(",", queries)))
        counts |= zip(missing, row, strict=True)
    if counts[keys[0]] > FEW_ENTRIES:
        if len(_counts) > _COUNTS_KEPT:
            _counts.clear()
        _counts.update(
            {key: (counts[key], now + _SECONDS_KEPT) for key in missing if counts[key] >= _LARGE_COUNT}
        )
    for key, term in zip(keys[1:], terms, strict=True):
        term.entries = counts[key]
    return counts[keys[0]]


def _count_query(pool: PassagePool, term: Term | None) -> Sql:
    if term is None:
        return pool.count_entries()
    return compose_sql(
        "SELECT count(DISTINCT held.entry_id) FROM search_fieldwords held WHERE {} AND {}",
        holds_words(pool.languages, term.query_in),
        pool.is_readable,
    )
