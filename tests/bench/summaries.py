"""A summary of 100,000 entries, against the same `GROUP BY` on a plain table with JSON data.

    DATABASE_URL=postgres://… uv run python -m tests.bench.summaries [ENTRIES]

It fails if the two answers differ, or on PostgreSQL if the summary takes over three times as long.
"""

import sys
from decimal import Decimal

import orjson

from tests.bench.in_process import BENCH, Shop, compare, send, within

# isort: split
from django.db import connection

from cms.core.db.sql import on_postgresql
from cms.entries.actions import write_entries
from cms.entries.writes import Create

PLAIN = """SELECT data ->> 'shelf', count(*), sum(CAST(data ->> 'price' AS numeric) * CAST(data ->> 'cost' AS numeric))
           FROM plain GROUP BY 1 ORDER BY 1"""


def run(sql, rows=None):
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows) if rows else cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None


def fill(shop, entries):
    run("DROP TABLE IF EXISTS plain")
    run(f"CREATE TABLE plain (data {'jsonb' if on_postgresql() else 'text'})")
    for start in range(0, entries, 5000):
        data = [
            {
                "name": f"P {n}",
                "sku": f"S{n}",
                "shelf": f"Shelf {n % 50:02}",
                "price": n % 9973 / 100,
                "cost": n % 40,
            }
            for n in range(start, min(start + 5000, entries))
        ]
        write_entries(BENCH, shop.site, [Create("product", each) for each in data])
        run("INSERT INTO plain VALUES (%s)", [[orjson.dumps(each).decode()] for each in data])
    if on_postgresql():
        # As autovacuum does by itself.
        run("VACUUM ANALYZE")


if __name__ == "__main__":
    shop = Shop(0)
    fill(shop, int(sys.argv[1]) if sys.argv[1:] else 100_000)
    token = shop.agent({})[1]
    address = f"{shop.path}/types/product/summary?group_by=shelf&measure=count&measure=sum(price*cost)"
    times = compare(
        {"summary": lambda _: send(token, "GET", address), "plain table": lambda _: run(PLAIN)}, 9
    )
    found = [
        (shelf, count, Decimal(str(total)))
        for shelf, count, total in orjson.loads(send(token, "GET", address))["rows"]
    ]
    # SQLite's own sums are not exact.
    is_right = found == [(shelf, count, round(Decimal(total), 2)) for shelf, count, total in run(PLAIN)]
    is_fast = not on_postgresql() or within(
        "summary / plain table", times["summary"] / times["plain table"], 3
    )
    sys.exit(not (is_right and is_fast))
