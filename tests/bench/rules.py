"""A rule against the updates that it stands for.

    uv run python -m tests.bench.rules

Set DATABASE_URL to an empty database for PostgreSQL. It fails if a rule over 5,000 entries takes more CPU time than
proposing its 5,000 updates.
"""

import gc
import statistics
import sys
import time
from collections import defaultdict

import orjson

from tests.bench.in_process import Shop, send, within

ROUNDS, SIZE = 4, 5000


def main():
    shop = Shop(SIZE)
    _, agent = shop.agent({"fields": ["price"]})
    formula = {"multiply": 2, "add": 0.5}
    ways = {
        "a rule": [{"op": "update_where", "type": "product", "filter": {}, "set": {"price": formula}}],
        "its updates": [
            {"op": "update", "entry": entry, "base_version": 1, "data": {"price": price * 2 + 0.5}}
            for price, entry in enumerate(shop.ids)
        ],
    }
    times, sizes = defaultdict(list), {}
    for number in range(ROUNDS):
        for name in list(ways)[:: 1 if number % 2 else -1]:
            body = {"operations": ways[name], "submit": True}
            gc.collect()
            start = time.process_time()
            answer = send(agent, "POST", f"{shop.path}/change-sets", body, expect=201)
            times[name].append(time.process_time() - start)
            sizes[name] = len(orjson.dumps(body)) + len(answer)
            assert orjson.loads(answer)["operation_count"] == SIZE
    median = {name: statistics.median(each) for name, each in times.items()}
    for name, seconds in median.items():
        print(f"{name:<36}{seconds:8.3f} s {sizes[name]:12,} bytes sent and answered")
    return within("a rule against its updates", median["a rule"] / median["its updates"], 1)


if __name__ == "__main__":
    sys.exit(not main())
