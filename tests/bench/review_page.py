"""What the review page of a large change set costs against a small one's, in CPU time.

    uv run python -m tests.bench.review_page

It fails if the page of 5,000 operations costs over three times that of 200, when first opened or afterwards.
"""

import statistics
import sys
import time
from collections import defaultdict

import orjson

from tests.bench.in_process import Shop, send, within

# isort: split
from cms.changesets.admin import review_cache
from tests.admin_client import signed_in

ROUNDS = 7
SIZES = (200, 5000)


def propose(shop, agent, size):
    operations = [
        {"op": "update", "entry": each, "base_version": 1, "data": {"price": round(price * 1.05, 2)}}
        for price, each in enumerate(shop.ids[: size + 1])
        if price
    ]
    answer = send(
        agent, "POST", f"{shop.path}/change-sets", {"operations": operations, "submit": True}, expect=201
    )
    return f"/admin/sites/{shop.site.slug}/change-sets/{orjson.loads(answer)['id']}/"


def main():
    shop = Shop(max(SIZES) + 1)
    _, agent = shop.agent({"fields": ["price"]})
    shop.operator()
    admin, times = signed_in(shop.site.slug), defaultdict(list)
    addresses = {size: propose(shop, agent, size) for size in SIZES}
    for _ in range(ROUNDS):
        for size, address in addresses.items():
            review_cache._cache.clear()
            for view in ("first view", "later view"):
                start = time.process_time()
                assert admin.get(address, headers={"host": "localhost"}).status_code == 200
                times[view, size].append(time.process_time() - start)
    median = {key: statistics.median(each) for key, each in times.items()}
    for (view, size), seconds in median.items():
        print(f"{f'{view} of {size:,}':<36}{seconds:8.3f} s")
    met = [
        within(f"{view}, 5,000 against 200", median[view, 5000] / median[view, 200], 3)
        for view in ("first view", "later view")
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
