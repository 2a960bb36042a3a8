"""The best passages for a question."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cms.core import limits
from cms.core.errors import Invalid, Unavailable
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.search.meaning.questions import QuestionMeaning, understand_question
from cms.search.passages.bm25 import Bm25, Term
from cms.search.passages.candidates import entries_by_words, entries_citing
from cms.search.passages.reading import ShownPassage, read_passages
from cms.search.pool import PassagePool
from cms.search.words import split_words, stems_in

Scores = dict[ShownPassage, float]
_FEWEST_CANDIDATES = 20
# Of the best entries, how many may lend their facts' words to the texts that cite them.
_CITED = 3
_TITLE_SHARE = 0.25
_SENTENCE_END = re.compile(r"[.!?](?!\S)|[。！？]")


def find_passages(pool: PassagePool, question: str, limit: int) -> dict[str, Any]:
    """`results`, best first, and `ranked_by`. A `notice` says why a configured model took no part."""
    if not question.strip() or len(question) > limits.QUESTION_LENGTH:
        raise Invalid.at("q", f"Ask a question of 1 to {limits.QUESTION_LENGTH:,} characters.")
    count = max(2 * limit, _FEWEST_CANDIDATES)
    bm25 = Bm25(pool, question)
    entries = _load(pool, entries_by_words(pool, bm25, count))
    further = []
    if cited := [each.id for each in entries[:_CITED] if each.content_type.entity]:
        further += entries_citing(pool, cited, count)
    notice: dict[str, str] = {}
    try:
        meaning = understand_question(pool, question)
    except Unavailable as problem:
        meaning, notice = None, {"notice": f"Ranked by words alone. {problem.detail}"}
    if meaning:
        further += meaning.nearest_entries(count)
    known = {each.id for each in entries}
    entries += _load(pool, [each for each in dict.fromkeys(further) if each not in known])
    passages = list(read_passages(pool, entries))
    scores, own = _score_words(pool, bm25, passages)
    if meaning and (closeness := _score_meaning(meaning, passages)):
        scores, ranked_by = _fuse(scores, closeness), ["words", "meaning"]
    else:
        scores, ranked_by = _drop_title_matches(scores, own), ["words"]
    best = sorted(scores, key=lambda each: (-round(scores[each], 9), each.entry.id))[:limit]
    return {"results": [each.document(scores[each]) for each in best], "ranked_by": ranked_by, **notice}


def _load(pool: PassagePool, entry_ids: Sequence[str]) -> list[Snapshot]:
    found = load_snapshots(pool.actor, pool.site, entry_ids, pool.view)
    return [found[each] for each in entry_ids if each in found and not found[each].deleted]


def _score_words(
    pool: PassagePool, bm25: Bm25, passages: list[ShownPassage]
) -> tuple[Scores, set[ShownPassage]]:
    """Each passage counts together with its title. Also, which hold a term themselves."""
    read: dict[ShownPassage, tuple[dict[Term, int], int]] = {}
    for passage in {*passages, *(each.title for each in passages if each.title)}:
        language = pool.languages[passage.locale]
        words = split_words(f"{passage.heading} {passage.text}")
        read[passage] = bm25.find_terms(map(stems_in(language).__getitem__, words), language), len(words)
    whole, own = {}, {each for each in passages if read[each][0]}
    for passage in passages:
        terms, length = read[passage]
        if passage.title and not passage.is_title:
            in_title, more = read[passage.title]
            if terms.keys() <= in_title.keys() and not _SENTENCE_END.search(passage.text):
                # A tag or a SKU that echoes the title would beat the description by being short.
                own.discard(passage)
            terms, length = (
                terms | {term: terms.get(term, 0) + n for term, n in in_title.items()},
                length + more,
            )
        whole[passage] = terms, length
    usual = sum(length for _, length in whole.values()) / max(len(whole), 1) or 1
    scores = {passage: bm25.score(terms, length / usual) for passage, (terms, length) in whole.items()}
    return scores, own


def _drop_title_matches(scores: Scores, own: set[ShownPassage]) -> Scores:
    """A title matches for all of its entry's passages. If none has a word of its own, the fullest stands for them."""
    matched = {each.entry.id for each in own}
    fullest: dict[str, ShownPassage] = {}
    for each in sorted(scores, key=lambda each: -min(len(each.text), 200)):
        if scores[each] and each.entry.id not in matched:
            fullest.setdefault(each.entry.id, each)
    return {
        each: score for each, score in scores.items() if each in own or fullest.get(each.entry.id) is each
    }


def _score_meaning(meaning: QuestionMeaning, passages: list[ShownPassage]) -> Scores:
    """Of those that have a vector. A title has its own, since some who read the text may not see it."""
    near = meaning.closeness({each.entry.id for each in passages})

    def of(passage: ShownPassage | None) -> float | None:
        return near.get((passage.entry.id, passage.field.id, passage.stored.text_hash)) if passage else None

    scores = {}
    for each in passages:
        if (own := of(each)) is not None:
            title = of(each.title)
            scores[each] = own if title is None else own + _TITLE_SHARE * (title - own)
    return scores


def _fuse(words: Scores, closeness: Scores) -> Scores:
    """Words and meaning count alike, each scaled from 0 to 1. A passage with no vector yet goes by its words."""
    by_words, by_meaning = _scaled(words, 0), _scaled(closeness, min(closeness.values()))
    return {
        each: (score + by_meaning.get(each, score)) / 2
        for each, score in by_words.items()
        if score or each in by_meaning
    }


def _scaled(scores: Mapping[ShownPassage, float], least: float) -> Scores:
    span = max(scores.values()) - least
    return {each: (score - least) / span if span else float(score > 0) for each, score in scores.items()}
