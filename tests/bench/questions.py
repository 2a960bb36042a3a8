"""A question among 100,000 entries, against a filtered list of them.

    DATABASE_URL=postgres://… uv run python -m tests.bench.questions [ENTRIES]

An entry has a title of 4 words and a text of 40, drawn by Zipf's law from 30,000 words without the 50 commonest, which
stand for stop words. A question has 5 words of one entry, and none is asked twice. It fails if a question ranked by
words takes over 5 times as long as the list. For the cost of meaning, a real model embeds each question, and every
passage is given a stand-in vector of the same size. It measures CPU time, so PostgreSQL must run on this Linux machine.
"""

import random
import sys
from itertools import accumulate, product

from tests.bench.in_process import BENCH, Shop, compare, cpu_clock, send, within

# isort: split
from django.conf import settings
from django.db import connection

from cms.core.db.sql import on_postgresql
from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.writes import Create
from cms.search.meaning.embedding import embed_texts, model_hash
from cms.search.meaning.vector_sql import check_vectors_can_be_compared, stored_vector
from cms.search.passages import bm25

KINDS = {"title": "text", "body": "markdown", "price": "integer"}
WORDS = ["".join(each) for each in product("bdfgklmnprt", "aiou", "bdfgklmnprt", "aiou", "bdfgkmnpt", "ao")][
    :30_000
]
WEIGHTS = list(accumulate(1 / rank for rank in range(51, len(WORDS) + 51)))
ROUNDS = 200


def words_of(number):
    return random.Random(number).choices(WORDS, cum_weights=WEIGHTS, k=44)


def fill(shop, entries):
    fields = [{"name": name, "kind": kind} for name, kind in KINDS.items()]
    site = define_types(BENCH, shop.site, [{"name": "article", "fields": fields}])
    for start in range(0, entries, 5000):
        texts = {number: words_of(number) for number in range(start, min(start + 5000, entries))}
        data = [
            {"title": " ".join(w[:4]), "body": " ".join(w[4:]), "price": n % 100} for n, w in texts.items()
        ]
        write_entries(BENCH, site, [Create("article", each) for each in data])
    run("VACUUM ANALYZE" if on_postgresql() else "SELECT 1")


def run(sql, values=None):
    with connection.cursor() as cursor:
        cursor.execute(sql, values)


def measure(path, token, entries):
    chooser, found, clock = random.Random(0), [], cpu_clock()

    def ask(filters=""):
        words = words_of(chooser.randrange(entries))
        answer = send(
            token, "GET", f"{path}/passages?q=how+can+I+{'+'.join(chooser.sample(words, 5))}{filters}"
        )
        found.append(" ".join(words[4:]).encode() in answer)

    def ask_cold(_):
        bm25._counts.clear()
        ask()

    work = {
        "filtered list": lambda n: send(
            token, "GET", f"{path}/types/article/entries?data.price__gte={n % 90}"
        ),
        "question": lambda _: ask(),
    }
    times = compare(work, ROUNDS, clock)
    print(f"{sum(found)} of {len(found)} questions found the entry that they were drawn from")
    compare({"question with a filter": lambda _: ask("&type=article&data.price__gte=50")}, 20, clock)
    compare({"question with no count kept": ask_cold}, 10, clock)
    return within("question against list", times["question"] / times["filtered list"], 5), ask


def measure_meaning(ask):
    settings.REMIT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
    check_vectors_can_be_compared(install=True)
    run(
        f"""INSERT INTO search_passagevector (entry_id, "view", field, locale, model_hash, text_hash, vector)
            SELECT entry_id, "view", field, locale, %s, '', %s{"::real[]" * on_postgresql()} FROM search_fieldwords""",
        [model_hash(), stored_vector(embed_texts(["A passage"])[0])],
    )
    run("VACUUM ANALYZE search_passagevector" if on_postgresql() else "SELECT 1")
    compare({"question with meaning": lambda _: ask()}, 3, cpu_clock())


if __name__ == "__main__":
    shop, size = Shop(0), int(sys.argv[1]) if sys.argv[1:] else 100_000
    fill(shop, size)
    holds, ask = measure(shop.path, shop.operator(), size)
    measure_meaning(ask)
    sys.exit(not holds)
