"""Remit against the floor and Directus: throughput, p99 and memory, on 10,000 products in one PostgreSQL.

    DATABASE_URL=postgres://… uv run python -m tests.bench.peers [--rounds N] [--seconds N] [--products N]

It needs `wrk`, and a role that may create databases. Directus takes part if DIRECTUS is set.
It fails if a target is missed.
"""

import argparse
import csv
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.bench.systems import IMPORT_ROUNDS, Directus, Floor, Remit

SEEDS = itertools.count(1)
SCRIPT = """
math.randomseed({seed})
local keys = {{{keys}}}
local function filled(text)
  return (text:gsub("KEY", keys[math.random(#keys)]):gsub("PRICE", math.random(100, 90000) / 100))
end
function request() return wrk.format({method}, filled({path}), nil, filled({body})) end
function done(summary, latency)
  local errors = summary.errors
  local broken = errors.connect + errors.read + errors.write
  print(summary.requests, summary.duration, latency:percentile(99), errors.status, broken)
end
"""
# The work, who does it, against whom, and the least ratio of their throughputs.
TARGETS = [
    *((work, "person", "floor", 1) for work in ("get", "list")),
    ("get", "agent", "floor", 0.75),
    ("list", "agent", "floor", 1.3),
    ("update", "agent", "floor", 0.8),
    ("get", "agent", "Directus", 1),
    ("list", "agent", "Directus", 2.5),
    ("update", "agent", "Directus", 2),
    ("get", "delivery", "floor", 2),
    ("update", "refused", "agent", 1),
    ("get", "agent by MCP", "agent", 1 / 1.5),
]


def write_products(path, count):
    chance = random.Random(1)
    rows = [
        {
            "sku": f"SKU-{number:05}",
            "name": f"Product {number}",
            "brand": f"Brand {chance.randrange(50)}",
            "price": f"{chance.randrange(100, 100_000) / 100:.2f}",
            "stock": chance.randrange(100),
            "description": f"Number {number} is a sturdy thing for the kitchen, made to last and easy to clean.",
        }
        for number in range(count)
    ]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return [(row["sku"], float(row["price"])) for row in rows]


def headers_of(work):
    return {"Content-Type": "application/json", "Accept": "application/json"} | (
        {"Authorization": work.authorization} if work.authorization else {}
    )


def check_answer(name, work, products):
    """The update goes to the cheapest product and keeps it below the list's filter, so each check stands alone."""
    index = min(range(len(products)), key=lambda each: products[each][1]) if name == "update" else 77
    price = 0.5 if name == "update" else 500
    path, body = (
        text.replace("KEY", str(work.keys[index])).replace("PRICE", str(price))
        for text in (work.path, work.body)
    )
    response = httpx.request(work.method, work.url + path, content=body, headers=headers_of(work), timeout=60)
    assert response.status_code == work.status, response.text
    if work.read is not None:
        found = work.read(response.json())
        if name == "list":
            assert [each for _, each in found] == sorted(each for _, each in products if each >= price)[:25]
        else:
            assert found == [(products[index][0], price if name == "update" else products[index][1])]


def drive(work, seconds, folder):
    """Requests a second, p99 in milliseconds, and how many requests there were."""
    # With the same seed each time, an update would find its price there already, and Remit would write nothing.
    texts = {key: json.dumps(getattr(work, key)) for key in ("method", "path", "body")} | {
        "seed": next(SEEDS)
    }
    (script := folder / "work.lua").write_text(
        SCRIPT.format(keys=",".join(json.dumps(str(key)) for key in work.keys), **texts)
    )
    headers = [part for header in headers_of(work).items() for part in ("-H", ": ".join(header))]
    command = ["wrk", "-t1", "-c8", f"-d{seconds}s", "--timeout", "30s", "-s", script, *headers, work.url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    requests, microseconds, p99, refused, broken = map(float, output.splitlines()[-1].split())
    assert (refused, broken) == (0 if work.status == 200 else requests, 0), output
    return requests / microseconds * 1e6, p99 / 1000, requests


def verdict(name, ratio, least):
    print(f"{name:<44}{ratio:7.2f}   at least {least:.2f}{'' if ratio >= least else '   MISSED'}")
    return ratio >= least


def report(rates, p99s, systems):
    print(f"\n{'':<24}{'requests/s':>12}{'p99 ms':>10}")
    for key in sorted(rates):
        print(
            f"{', '.join(key):<24}{statistics.median(rates[key]):12.0f}{statistics.median(p99s[key]):10.1f}"
        )
    memory = {name: system.memory() for name, system in systems.items()}
    for name, (largest, together) in memory.items():
        print(f"{name}: largest process {largest:.0f} MB resident at its peak, {together:.0f} MB in all")
    met = [
        verdict(
            f"{work}: {who} against {other}",
            statistics.median(a / b for a, b in zip(rates[work, who], rates[work, other], strict=True)),
            least,
        )
        for work, who, other, least in TARGETS
        if (work, other) in rates
    ]
    met.append(verdict("135 MB against a worker's memory", 135 / memory["Remit"][0], 1))
    if "Directus" in systems:
        met.append(
            verdict("Directus's memory against Remit's", memory["Directus"][1] / memory["Remit"][1], 1)
        )
    return all(met)


def compare_imports(remit, directus, path, count):
    """Remit's time includes starting its command, though Directus is running already."""
    (one_row := path.with_name("one.csv")).write_text("\n".join(path.read_text().splitlines()[:2]))

    def timed(system, file, name):
        # Or PostgreSQL would still be tidying up after the last one.
        for each in (remit, directus):
            each.analyse()
        return system.time_import(file, name)

    rounds = [
        (timed(remit, one_row, f"{name}-row"), timed(remit, path, name), timed(directus, path, name))
        for name in IMPORT_ROUNDS
    ]
    assert [directus.count(f'"{name}"') for name in IMPORT_ROUNDS] == [count] * len(rounds)
    assert remit.count("entries_entry WHERE live_id IS NOT NULL") == count + (count + 1) * len(rounds)
    start, whole, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"import: Remit {whole:.1f} s, of which start-up {start:.1f} s; Directus {theirs:.1f} s")
    return verdict("import against Directus", statistics.median(c / b for _, b, c in rounds), 5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--products", type=int, default=10_000, help="The targets are for 10,000.")
    options = parser.parse_args()
    if not os.environ.get("DATABASE_URL", "").startswith("postgres"):
        sys.exit("Set DATABASE_URL to a PostgreSQL server.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        products = write_products(folder / "products.csv", options.products)
        kinds = {"Remit": Remit, "floor": Floor} | (
            {"Directus": Directus} if os.environ.get("DIRECTUS") else {}
        )
        systems, works = {name: kind(stack, folder) for name, kind in kinds.items()}, {}
        for system in systems.values():
            works |= system.load(folder / "products.csv")
            system.analyse()
        for (name, _), work in works.items():
            check_answer(name, work, products)
        rates, p99s, sent = defaultdict(list), defaultdict(list), Counter()
        # The first round only warms up. The others go to and fro, so that noise falls on all alike.
        for number in range(options.rounds + 1):
            for key in sorted(works, reverse=bool(number % 2)):
                rate, p99, requests = drive(works[key], options.seconds, folder)
                sent[key] += requests
                if number:
                    rates[key].append(rate)
                    p99s[key].append(p99)
        assert systems["Remit"].count("entries_version WHERE number > 1") >= 0.99 * sent["update", "agent"]
        met = report(rates, p99s, systems)
        if "Directus" in systems:
            met &= compare_imports(
                systems["Remit"], systems["Directus"], folder / "products.csv", len(products)
            )
        return met


if __name__ == "__main__":
    sys.exit(not main())
