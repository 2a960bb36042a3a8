"""Searching. A score comes from the entry's own readable words alone, so hidden content cannot reorder results."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from cms.core.actor import Actor
from cms.core.db.sql import fetch_all, on_postgresql, text_position
from cms.core.errors import Invalid
from cms.core.paging import Page, Paging, decode_cursor, encode_cursor
from cms.entries.models import DraftOrLive
from cms.entries.readable import ReadableType, get_readable_types
from cms.entries.reading.filtersets import EntryFilterSet
from cms.entries.reading.readable_sql import readable_condition
from cms.entries.reading.serializing import entry_title, view_for
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.entries.reading.value_sql import Sql, compose_sql, join_sql
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.search.fields import is_searched
from cms.search.index_sql import all_words, any_word, holds_words, in_fields, languages_of, one_of, word_query
from cms.search.snippets import find_snippets
from cms.search.words import fold, parse_search_terms, plain_spelling, stems_in

LONGEST_QUERY = 200
_MOST_TERMS = 16


def search_entries(
    actor: Actor,
    site: SiteSchema,
    query: str,
    paging: Paging,
    *,
    content_type: Definition | None = None,
    view: str | None = None,
    among: Collection[Definition] | None = None,
) -> Page:
    """Best first. Each result has `id`, `type`, `title`, `version`, `status`, `field` and `snippet`."""
    actor.check_site(site.slug)
    if content_type:
        types, view = [ReadableType.of(actor, site, content_type)], view_for(actor, content_type, view)
    else:
        types, view = get_readable_types(actor, site), view or DraftOrLive.DRAFT
    if among is not None:
        types = [each for each in types if each.content_type in among]
    views = {each.seen: DraftOrLive.LIVE if each.live_only else view for each in types}
    matches, values = _matches(site, views, query, None, scored=True)
    if test := readable_condition(types, view, "matched.entry_id"):
        matches, values = f"SELECT * FROM ({matches}) matched WHERE {test.text}", [*values, *test.values]
    name = f"search/{site.id}/{view}/{content_type and content_type.id}/{query}"
    score, last = decode_cursor(paging.cursor, name) if paging.cursor else (2**31 - 1, "")
    rows = fetch_all(
        f"""SELECT score, entry_id FROM ({matches}) found WHERE score < %s OR (score = %s AND entry_id > %s)
            ORDER BY score DESC, entry_id LIMIT %s""",
        [*values, score, score, last, paging.limit + 1],
    )
    shown = rows[: paging.limit]
    found = load_snapshots(actor, site, [entry_id for _, entry_id in shown], view)
    return Page(
        list(_results(actor, site, [found[each] for _, each in shown if each in found], view, query)),
        encode_cursor(shown[-1], name) if len(rows) > len(shown) else None,
        fetch_all(f"SELECT count(*) FROM ({matches}) found", values)[0][0] if paging.count else None,
    )


def is_a_search(text: str) -> bool:
    """A longer text can still be a question."""
    return len(text) <= LONGEST_QUERY and len(parse_search_terms(text)) <= _MOST_TERMS


def search_filter(filters: EntryFilterSet, query: Any) -> Sql:
    """The filter `q` of a list of entries."""
    return _matches(
        filters.site, {filters.seen: filters.view}, query, searched_locales(filters), scored=False
    )


def searched_locales(filters: EntryFilterSet) -> Sequence[str] | None:
    """A visitor who names a locale searches the values that they get. Others search every locale."""
    if filters.locale and filters.actor.is_visitor:
        return filters.site.locale_chain(filters.locale) if filters.fallback else (filters.locale,)
    return None


def _matches(
    site: SiteSchema, seen: Mapping[Definition, str], query: Any, chain: Sequence[str] | None, *, scored: bool
) -> Sql:
    """The entries that hold every term, in any field of these types, each in its view."""
    if not isinstance(query, str) or not query.strip() or len(query) > LONGEST_QUERY:
        raise Invalid.at("q", f"Give 1 to {LONGEST_QUERY} characters to search for.")
    terms = parse_search_terms(query)
    if len(terms) > _MOST_TERMS:
        raise Invalid.at("q", f"Search for at most {_MOST_TERMS} words.")
    fields: dict[str, list[str]] = {}
    for each, view in seen.items():
        for field in filter(is_searched, each.fields):
            fields.setdefault(str(view), []).append(field.id)
    if not terms or not fields:
        return Sql(f"SELECT entry_id{', 0 AS score' if scored else ''} FROM search_fieldwords WHERE 1 = 0")
    readable, languages = in_fields(fields, chain), languages_of(site, chain)
    in_title = one_of("field", [each.title_field.id if each.title_field else "" for each in seen])
    selects = [
        compose_sql(
            "SELECT entry_id, max({}) AS score FROM search_fieldwords held WHERE {} AND {} GROUP BY entry_id",
            _score(term, in_title, languages) if scored else Sql("0"),
            _holds_term(term, is_prefix, languages),
            readable,
        )
        for term, is_prefix in terms
    ]
    return compose_sql(
        f"""SELECT entry_id{", sum(score) AS score" if scored else ""} FROM ({{}}) terms
            GROUP BY entry_id HAVING count(*) = {len(terms)}""",
        join_sql("UNION ALL", selects),
    )


def _score(term: str, in_title: Sql, languages: Mapping[str, str]) -> Sql:
    """A word counts for more in a title, when it is whole, when it comes again, and in a short field."""
    stems = [stems_in(each)[term] for each in languages.values()] if " " not in term else []
    times = [
        Sql(
            "(length(words) + 2 - length(replace(' ' || words || ' ', %s, ''))) / %s",
            [f" {form} ", len(form) + 2],
        )
        for form in dict.fromkeys([fold(term), *stems])
    ]
    return compose_sql(
        f"""(CASE WHEN {{}} THEN 8 ELSE 1 END) * (2 + {"least" if on_postgresql() else "min"}(4, {{}}))
            * (100 + 4000 / (20 + length(words)))""",
        in_title,
        join_sql("+", times),
    )


def _holds_term(term: str, is_prefix: bool, languages: Mapping[str, str]) -> Sql:
    if " " in term:
        every_pair = holds_words(languages, lambda _: all_words([*map(word_query, term.split(" "))]))
        return join_sql("AND", [every_pair, Sql(f"{text_position('words')} > 0", [term])])
    plain = plain_spelling(term)

    def query_in(language: str) -> str:
        stem = stems_in(language)[term]
        return any_word([word_query(plain, is_prefix=is_prefix), word_query(stem) * (stem != plain)])

    return holds_words(languages, query_in)


def _results(
    actor: Actor, site: SiteSchema, entries: list[Snapshot], view: str, query: str
) -> Iterator[dict[str, Any]]:
    for entry, (field, snippet) in zip(
        entries, find_snippets(actor, site, entries, view, query), strict=True
    ):
        yield {
            "id": entry.id,
            "type": entry.content_type.name,
            "title": entry_title(actor, site, entry.content_type, entry.data),
            "version": entry.version,
            "status": entry.status,
            "field": field,
            "snippet": snippet,
        }
