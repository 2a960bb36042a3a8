"""What `read_fields` and `where` cost, and how long undoing 10,000 entries takes.

    uv run python -m tests.bench.finer_grants

Set DATABASE_URL for PostgreSQL. It fails if a finer grant costs over 10% more, or the undo leaves a price wrong.
"""

import sys
import time

import orjson

from tests.bench.in_process import KINDS, Shop, compare, send, within

# isort: split
from agents.permissions.token_lookup import get_agent_by_id
from cms.entries.actions import write_entries
from cms.entries.writes import Update

PRODUCTS = 10_000


def grants(shop):
    whole = shop.agent({})[1]
    # It names every field, so that a shorter answer does not flatter it.
    reader = shop.agent({"read_fields": list(KINDS)})[1]
    writer = shop.agent({"where": {"shelf": "sale", "price__gte": 0}})[1]
    page = f"{shop.path}/types/product/entries?data.price__gte=100&sort=-data.price"

    def rename(token, entry):
        send(token, "PATCH", f"{shop.path}/entries/{entry}", {"base_version": 1, "data": {"name": "Renamed"}})

    lists = compare(
        {"list": lambda _: send(whole, "GET", page), "list, read_fields": lambda _: send(reader, "GET", page)}
    )
    writes = compare(
        {
            "write": lambda n: rename(whole, shop.ids[n]),
            "write, where": lambda n: rename(writer, shop.ids[-n - 1]),
        }
    )
    return [
        within("read_fields / without", lists["list, read_fields"] / lists["list"], 1.1),
        within("where / without", writes["write, where"] / writes["write"], 1.1),
    ]


def undo(shop):
    credential, operator = shop.agent({})[0], shop.operator()
    write_entries(
        get_agent_by_id(credential.id), shop.site, [Update(each, None, {"price": -1}) for each in shop.ids]
    )

    def timed(name, path, body):
        start = time.perf_counter()
        answer = orjson.loads(send(operator, "POST", path, body))
        print(f"{name:<36}{time.perf_counter() - start:8.1f} s")
        return answer

    prepared = timed(f"undo of {PRODUCTS:,}", f"/credentials/{credential.id}/undo", {"since": "1h"})[
        "change_set"
    ]
    timed(
        "publishing it", f"{shop.path}/change-sets/{prepared['id']}/publish", {"digest": prepared["digest"]}
    )
    left = send(operator, "GET", f"{shop.path}/types/product/entries?data.price__lt=0&count=true")
    return prepared["operation_count"] == PRODUCTS and orjson.loads(left)["count"] == 0


if __name__ == "__main__":
    shop = Shop(PRODUCTS)
    sys.exit(not all([*grants(shop), undo(shop)]))
