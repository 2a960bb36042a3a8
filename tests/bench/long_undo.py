"""What it costs to undo thousands of an agent's writes to one entry, and to open the admin's home afterwards.

    uv run python -m tests.bench.long_undo

It fails if the home page, or the memory that taking back needs, grows too fast with the number of versions.
"""

import sys
import time
import tracemalloc

import orjson

from tests.bench.in_process import BENCH, Shop, send, within

# isort: split
from agents.permissions.token_lookup import get_agent_by_id
from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.writes import Create, Update
from tests.admin_client import signed_in

SIZES = (300, 3000)
TEXT = "The glaze is fired twice, so that a dishwasher does it no harm. " * 800
NOTE = {"name": "note", "fields": [{"name": "body", "kind": "markdown"}, {"name": "n", "kind": "integer"}]}


def measured(name, work):
    """Returns the work's result, its CPU time and its peak of new memory. Tracing memory makes it slower."""
    tracemalloc.start()
    start = time.process_time()
    result = work()
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"  {name:<34}{seconds:8.2f} s{peak:8.0f} MB")
    return result, peak


def take_back(versions):
    """Returns the home page's CPU time and the highest peak."""
    print(f"{versions:,} versions of a 50 KB entry")
    shop = Shop(1)
    site = define_types(BENCH, shop.site, [NOTE])
    entry = write_entries(BENCH, site, [Create("note", {"body": TEXT, "n": 0}, target="both")])[0].entry
    scope = {"sites": [site.slug], "types": {"note": {"operations": ["read", "update"]}}}
    credential, _ = shop.agent({}, scope=scope)
    agent, operator, admin = get_agent_by_id(credential.id), shop.operator(), signed_in(site.slug)
    for number in range(1, versions + 1):
        write_entries(agent, site, [Update(entry, None, {"n": number, "body": f"{TEXT}Batch {number}."})])

    def post(path, expect=200, **body):
        return orjson.loads(send(operator, "POST", path, body, expect=expect))

    def home(name):
        times = []
        for _ in range(3):
            start = time.process_time()
            assert admin.get("/admin/", headers={"host": "localhost"}, follow=True).status_code == 200
            times.append(time.process_time() - start)
        print(f"  {name:<34}{min(times):8.2f} s")
        return min(times)

    def publish(change_set, expected):
        address = f"{shop.path}/change-sets/{change_set['id']}"
        digest = orjson.loads(send(operator, "GET", address))["digest"]
        peak = measured("publishing that", lambda: post(f"{address}/publish", digest=digest))[1]
        assert orjson.loads(send(operator, "GET", f"{shop.path}/entries/{entry}"))["data"]["n"] == expected
        return address, peak

    home("home, before")
    undo, first = measured(
        "preparing the undo", lambda: post(f"/credentials/{credential.id}/undo", since="1d")
    )
    address, second = publish(undo["change_set"], 0)
    seconds = home("home, after the undo")
    revert, third = measured("preparing its revert", lambda: post(f"{address}/revert", expect=201))
    fourth = publish(revert, versions)[1]
    return max(seconds, home("home, after the revert")), max(first, second, third, fourth)


def main():
    (few_home, few_peak), (many_home, many_peak) = map(take_back, SIZES)
    met = [
        within("home, 3,000 against 300", many_home / few_home, 10),
        within("peak memory, 3,000 against 300", many_peak / few_peak, 3),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
