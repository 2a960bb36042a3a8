"""The SQL conditions that search and passages share. They test a row with the alias `held`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from cms.core.db.sql import in_clause, on_postgresql
from cms.entries.reading.value_sql import Sql, compose_sql, join_sql
from cms.schema.site_schema import SiteSchema
from cms.search.models import BOTH
from cms.search.words import language_of

NOTHING = Sql("1 = 0")


def in_fields(fields: Mapping[str, Sequence[str]], chain: Sequence[str] | None = None) -> Sql:
    """`fields` are ids by view. With a `chain` of locales, only a field's first value along it counts."""
    tests = []
    for view, field_ids in fields.items():
        if field_ids:
            own = [Sql(f"""held."view" IN (%s, '{BOTH}')""", [view]), one_of("held.field", field_ids)]
            tests.append(join_sql("AND", own if chain is None else [*own, _first_along(chain, view)]))
    return any_of(tests)


def _first_along(chain: Sequence[str], view: str) -> Sql:
    tests = [one_of("held.locale", ["", chain[0]])]
    for place in range(1, len(chain)):
        tests.append(
            compose_sql(
                f"""{{}} AND (SELECT 1 FROM search_fieldwords nearer WHERE nearer.entry_id = held.entry_id
                    AND nearer.field = held.field AND nearer."view" IN ({{}}, '{BOTH}') AND {{}} LIMIT 1) IS NULL""",
                one_of("held.locale", [chain[place]]),
                Sql("%s", [view]),
                one_of("nearer.locale", chain[:place]),
            )
        )
    return any_of(tests)


def one_of(column: str, values: Sequence[str]) -> Sql:
    condition, parameter = in_clause(column, values)
    return Sql(condition, [parameter])


def any_of(tests: Sequence[Sql]) -> Sql:
    return compose_sql("({})", join_sql("OR", tests)) if tests else NOTHING


def languages_of(site: SiteSchema, locales: Iterable[str] | None) -> dict[str, str]:
    """By each `locale` that a row may have, the language that its words are stemmed in."""
    return {each: language_of(each or site.default_locale) for each in ("", *(locales or site.locales))}


def holds_words(languages: Mapping[str, str], query_in: Callable[[str], str]) -> Sql:
    """`query_in` gives a language's full-text query, or "" for none. The next three functions build one."""
    queries = {language: query_in(language) for language in dict.fromkeys(languages.values())}
    locales = defaultdict(list)
    for locale, language in languages.items():
        locales[queries[language]].append(locale)
    matches = (
        "array_to_tsvector(string_to_array(held.words, ' ')) @@ %s::tsquery"
        if on_postgresql()
        else "held.id IN (SELECT rowid FROM search_words WHERE search_words MATCH %s)"
    )
    tests = []
    for query in filter(None, locales):
        test = Sql(matches, [query])
        tests.append(
            test if len(locales) == 1 else join_sql("AND", [test, one_of("held.locale", locales[query])])
        )
    return any_of(tests)


def word_query(word: str, *, is_prefix: bool = False) -> str:
    """Words have no quotes or operators in them, so quoting them is enough."""
    return f"'{word}'{':*' * is_prefix}" if on_postgresql() else f'"{word}"{"*" * is_prefix}'


def all_words(queries: Sequence[str]) -> str:
    return f"({(' & ' if on_postgresql() else ' AND ').join(queries)})" if all(queries) else ""


def any_word(queries: Iterable[str]) -> str:
    joined = (" | " if on_postgresql() else " OR ").join(filter(None, queries))
    return joined and f"({joined})"
