"""Whether anything slows down as entries or versions grow in number.

    uv run python -m tests.bench.growth [SMALL LARGE] [--keep] [--cpu]

For PostgreSQL, set DATABASE_URL to an empty database, whose role may create others. It fails if a target is missed.
With `--keep` the two filled databases stay there, as `remit_growth_SIZE`, and the next run uses them again.
On a busy machine, `--cpu` compares the CPU time of Remit and its database connection together.
"""

import math
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack

from tests.bench.in_process import BENCH, Shop, analyse, compare, cpu_clock, send, within

# isort: split
from cms.entries.actions import write_entries
from cms.entries.writes import Update
from tests.bench.systems import kept_database, new_database

SECONDS_FOR_EACH = 5
OPTIONS = [each for each in sys.argv[1:] if each.startswith("--")]
KEEP = "--keep" in OPTIONS
SIZES = [int(each) for each in sys.argv[1:] if each not in OPTIONS] or (10_000, 100_000)


def entries(stack):
    shops = []
    for size in SIZES:
        database = {}
        if os.environ.get("DATABASE_URL"):
            database["DATABASE_URL"] = kept_database(f"remit_growth_{size}") if KEEP else new_database(stack)
        command = sys.executable, "-m", "tests.bench.grown_shop", str(size), *OPTIONS
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        shops.append(stack.enter_context(subprocess.Popen(command, env=os.environ | database, **pipes)))
    names, _ = (each.stdout.readline().strip().split(",") for each in shops)
    medians = {}
    for name in names:
        times = {shop: [] for shop in shops}
        began = time.monotonic()
        for number in range(100):
            if number > 8 and time.monotonic() - began > SECONDS_FOR_EACH:
                break
            for shop in shops[:: 1 if number % 2 else -1]:
                print(f"{name},{number}", file=shop.stdin, flush=True)
                times[shop].append(float(shop.stdout.readline()) * 1000)
        small, large = map(statistics.median, times.values())
        print(f"{name:<36}{small:8.3f} ms {large:8.3f} ms")
        medians[name] = small, large
    for name, (small, large) in medians.items():
        if plain := medians.get(f"plain {name}"):
            # Three times as long for ten times the entries, or else as long as a plain table takes.
            yield name, large / small, round(max(3 ** math.log10(SIZES[1] / SIZES[0]), plain[1] / small), 2)
        elif not name.startswith("plain "):
            yield name, large / small, 3 if name == "filtered and sorted" else 1.5


def versions():
    shop = Shop(2)
    token, sizes = shop.agent({})[1], dict(zip(shop.ids, (10, 10_000), strict=True))
    for entry, count in sizes.items():
        write_entries(BENCH, shop.site, [Update(entry, None, {"cost": -n}) for n in range(1, count)])
    analyse()
    clock = cpu_clock() if "--cpu" in OPTIONS else time.perf_counter
    for name, method, tail in (
        ("get", "GET", ""),
        ("history", "GET", "/history?limit=10"),
        ("update", "PATCH", ""),
    ):

        def on(entry, method=method, tail=tail):
            body = (
                (lambda n: {"base_version": "latest", "data": {"cost": n}}) if method == "PATCH" else {}.get
            )
            return lambda n: send(token, method, f"{shop.path}/entries/{entry}{tail}", body(n))

        few, many = compare(
            {f"{name}, {count:,} versions": on(entry) for entry, count in sizes.items()}, 100, clock
        ).values()
        yield f"versions: {name}", many / few, 1.2


def main():
    with ExitStack() as stack:
        found = [*entries(stack), *versions()]
    met = [within(*each) for each in found]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
