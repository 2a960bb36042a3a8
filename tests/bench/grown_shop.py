"""One size of `growth.py`, in a process and a database of its own. It times whatever its parent names."""

import random
import sys
import time
from datetime import date, timedelta
from urllib.parse import quote

import orjson

from tests.bench.in_process import BENCH, KINDS, Shop, cpu_clock, send

# isort: split
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client

from cms.core.database_setup import prepare_database
from cms.core.db.sql import execute_many, fetch_all
from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.models import Entry
from cms.entries.writes import Create, Update
from cms.schema.site_schema import get_site
from cms.sites.actions import update_site
from tests.bench.copied_entries import copy_entry

AT_A_TIME, NEWEST, PAGE_SIZE = 2000, 600, 25
PAGE = {"name": "page", "fields": [{"name": "about", "kind": "reference", "many": True}]}
PLAIN_TABLE = """CREATE TABLE plain (
    id text PRIMARY KEY, name text, sku text, shelf text, price float, added text, serial integer)"""


def stocked(size):
    """Fifty shelves, random prices, dates that rise with the entries, and one page that uses the first products."""
    shop, chance = Shop(0), random.Random(1)
    product = shop.site.types["product"].document()
    product["fields"].extend([{"name": "added", "kind": "date"}, {"name": "serial", "kind": "integer"}])
    delivery = {"product": {"public": True, "fields": list(KINDS)}}
    shop.site = update_site(BENCH, define_types(BENCH, shop.site, [product, PAGE]), {"delivery": delivery})

    def data(n):
        shelf, price = f"s{chance.randrange(50)}", chance.randrange(100_000) / 100
        added = date(2026, 1, 1) - timedelta(days=(size - 1 - n) // NEWEST)
        return {
            "name": f"P {n}",
            "sku": f"S{n}",
            "shelf": shelf,
            "price": price,
            "added": str(added),
            "serial": n,
        }

    with connection.cursor() as cursor:
        cursor.execute(PLAIN_TABLE)
        for column in ("name", "shelf", "price", "added", "serial"):
            cursor.execute(f"CREATE INDEX plain_{column} ON plain ({column})")
    copied = size - 1 if connection.vendor == "postgresql" else 0
    for start in range(copied, size, AT_A_TIME):
        rows = [data(n) for n in range(start, min(size, start + AT_A_TIME))]
        written = write_entries(BENCH, shop.site, [Create("product", each, target="both") for each in rows])
        plain = [(each.entry, *row.values()) for each, row in zip(written, rows, strict=True)]
        with transaction.atomic():
            execute_many("INSERT INTO plain VALUES (%s, %s, %s, %s, %s, %s, %s)", plain)
    if copied:
        copy_entry(shop.site, written[0].entry, map(data, range(copied)), copied)
    shop.ids = product_ids()
    write_entries(BENCH, shop.site, [Create("page", {"about": shop.ids[:100]})])
    write_entries(BENCH, shop.site, [Update(each, None, {"cost": 0}) for each in shop.ids[-PAGE_SIZE:]])
    if copied:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
    return shop


def product_ids():
    return [key for (key,) in fetch_all("SELECT id FROM plain ORDER BY serial")]


def kept():
    """The shop that an earlier run left in this database, if any."""
    prepare_database()
    if not (page := Entry.objects.filter(content_type__name="page").first()):
        return None
    shop = Shop.__new__(Shop)
    shop.site = get_site(BENCH, page.site.slug)
    shop.path, shop.ids = f"/sites/{shop.site.slug}", product_ids()
    return shop


def work_on(shop):
    """Each piece of work, and what its answer must hold."""
    token, browser = shop.operator(), Client(headers={"Host": "localhost"})
    browser.force_login(User.objects.get(username=shop.site.slug))
    products, entries = f"{shop.path}/types/product/entries", f"{shop.path}/entries"
    dearest = orjson.loads(send(token, "GET", f"{products}?sort=-data.price&limit=26"))["results"]
    from_there = f"{products}?sort=data.price&data.price__gte={dearest[-1]['data']['price']}&limit=1"
    near_the_end = orjson.loads(send(token, "GET", from_there))["next"]

    def entry(number):
        return shop.ids[number * 7919 % len(shop.ids)]

    def listing(query):
        return lambda n: send(token, "GET", f"{products}?{query(n)}"), b'"sku"', PAGE_SIZE

    # Other than in any earlier run on this database.
    first_cost = int(time.time()) * 1000

    def update(n):
        return send(
            token,
            "PATCH",
            f"{entries}/{entry(n)}",
            {"base_version": "latest", "data": {"cost": first_cost + n}},
        )

    def beside_plain(name, query, sql):
        """The plain table's query runs beside a request for an unfiltered page, which costs both the same."""
        page, *sign = listing(lambda n: "")

        def plain(n):
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT {sql}")
                assert cursor.fetchall()
            return page(n)

        return {name: listing(lambda n: query), f"plain {name}": (plain, *sign)}

    size, page = len(shop.ids), f"LIMIT {PAGE_SIZE + 1}"
    # A few hundred names hold this, whatever the size.
    rare, tenth = "1" * (len(str(size)) - 3), size - size // 10
    # The newest hundred names hold this.
    late = f"P {size // 100 - 1}"
    growing = [
        (
            "contains",
            f"data.name__contains={rare}",
            f"* FROM plain WHERE name LIKE '%{rare}%' ORDER BY id {page}",
        ),
        (
            "contains in the newest",
            f"data.name__contains={quote(late)}",
            f"* FROM plain WHERE name LIKE '%{late}%' ORDER BY id {page}",
        ),
        (
            "icontains",
            f"data.name__icontains={rare}",
            f"* FROM plain WHERE upper(name) LIKE '%{rare}%' ORDER BY id {page}",
        ),
        ("count", "count=true", "count(*) FROM plain"),
        ("count of a half", "count=true&data.price__gte=500", "count(*) FROM plain WHERE price >= 500"),
        (
            "the last tenth",
            f"data.serial__gte={tenth}",
            f"* FROM plain WHERE serial >= {tenth} ORDER BY id {page}",
        ),
        (
            "the last 600 by a field",
            "data.added__gte=2026-01-01&sort=data.serial",
            f"* FROM plain WHERE added >= '2026-01-01' ORDER BY serial {page}",
        ),
        (
            "the last tenth by a time",
            f"data.serial__gte={tenth}&sort=published_at",
            f"* FROM plain WHERE serial >= {tenth} ORDER BY added {page}",
        ),
    ]
    return {name: work for each in growing for name, work in beside_plain(*each).items()} | {
        "get": (lambda n: send(token, "GET", f"{entries}/{entry(n)}"), b'"sku"', 1),
        "filtered by status": listing(lambda n: "status=changed"),
        "update": (update, b'"changed":["cost"]', 1),
        "filtered by value": listing(lambda n: f"data.shelf=s{n % 50}"),
        "filtered by range": listing(lambda n: f"data.price__gte={n * 7 % 900}"),
        "filtered to the newest": listing(lambda n: "data.added__gte=2026-01-01"),
        "sorted": listing(lambda n: "sort=-data.price"),
        "last page": listing(
            lambda n: f"sort=data.price&cursor={quote(near_the_end.rpartition('cursor=')[2])}"
        ),
        "where-used": (
            lambda n: send(token, "GET", f"{entries}/{shop.ids[n % 100]}/where-used"),
            b'"page"',
            1,
        ),
        "delivery": (
            lambda n: send(token, "GET", f"/delivery/{shop.site.slug}/product/{entry(n)}"),
            b'"sku"',
            1,
        ),
        "admin list": (
            lambda n: browser.get(f"/admin{shop.path}/content/product/").content,
            b">P ",
            PAGE_SIZE,
        ),
        "filtered and sorted": listing(lambda n: f"data.shelf=s{n % 50}&sort=data.price"),
    }


def serve(size):
    work = work_on(kept() or stocked(size))
    clock = cpu_clock() if "--cpu" in sys.argv else time.perf_counter
    if "--cpu" in sys.argv and connection.vendor == "postgresql":
        # That clock would miss the time of parallel workers.
        execute_many("SET max_parallel_workers_per_gather = 0", [()])
    print(",".join(work), flush=True)
    for line in sys.stdin:
        name, number = line.split(",")
        do, sign, times = work[name]
        start = clock()
        answer = do(int(number))
        print(clock() - start, flush=True)
        assert answer.count(sign) >= times, (name, answer[:2000])


if __name__ == "__main__":
    serve(int(sys.argv[1]))
