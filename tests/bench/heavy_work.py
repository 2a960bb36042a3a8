"""What others wait while one heavy job runs, against the same traffic beside a process that only burns a core.

    uv run python -m tests.bench.heavy_work [--rows 20000] [--operations 5000] [--jobs import,publish] [--seconds 10]

It runs `remit serve` with two workers on SQLite, and also on a new database of the PostgreSQL in DATABASE_URL, if
that is set. It prints a Markdown table for each, and fails if a target is missed. Linux only.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.bench.steady_traffic import Stream, Traffic
from tests.bench.systems import System
from tests.servers import REMIT, ROOT, free_port

SHOP = "/api/v1/sites/shop"
SETS = f"{SHOP}/change-sets"
SAVE, READS = "Save", ("Agent's read", "Other site's delivery", "`/healthz`")
READ_TARGET, SAVE_TARGET = 3, 5
# In a second. SQLite's saves have no target, and would themselves hold its lock for much of the time.
READS_OF_A_KIND, SAVES = 40, {"sqlite": 4, "postgresql": 30}


class BusyShop(System):
    """A shop with live products, a page, and a second site. A method that is named for a job prepares one round of it."""

    def __init__(self, stack, folder, database, options):
        if database == "postgresql":
            super().__init__(stack, folder)
        else:
            self.stack, self.folder, self.port, self.directory = stack, folder, free_port(), ROOT
            self.url, self.environment = f"http://127.0.0.1:{self.port}", os.environ | {"DATABASE_URL": ""}
        self.environment |= {
            "REMIT_HOME": str(folder / "home"),
            "DJANGO_SETTINGS_MODULE": "cms.project.settings",
            "REMIT_REQUEST_LOG": "none",
        }
        self.rows, self.numbers, self.saves = options.rows, count(1), SAVES[database]
        self.run(*REMIT, "user", "add", "operator", "--role", "operator")
        self.importing("shop", options.rows + 1)()
        self.importing("other", 1)()
        self.person = f"Bearer {self.run(*REMIT, 'token', 'create', 'operator')}"
        self.start(*REMIT, "serve", "--port", str(self.port), "--workers", "2")
        self.ask = lambda method, path, **body: self.call(method, path, self.person, json=body or None)
        for site in ("shop", "other"):
            self.ask("PATCH", f"/api/v1/sites/{site}", delivery={"product": {"public": True}})
        self.ask("POST", f"{SHOP}/types", name="page", fields=[{"name": "stock", "kind": "integer"}])
        self.page = self.ask("POST", f"{SHOP}/types/page/entries", data={})["id"]
        ids, following = [], f"{SHOP}/types/product/entries?limit=200&fields=sku"
        while following and len(ids) <= options.operations:
            found = self.ask("GET", following.removeprefix(self.url))
            ids, following = ids + [each["id"] for each in found["results"]], found["next"]
        self.untouched, *self.touched = ids[: options.operations + 1]
        self.foreign = self.ask("GET", "/api/v1/sites/other/types/product/entries")["results"][0]["id"]
        self.reader = self.agent(calls_per_period={"limit": 10**9, "period": "1h"})[1]
        if database == "postgresql":
            self.analyse()

    def traffic(self, saved):
        change = '{"base_version": "latest", "data": {"stock": NUMBER}}'
        streams = [
            Stream(self.saves, "PATCH", f"{SHOP}/entries/{saved}", self.person, change),
            Stream(READS_OF_A_KIND, "GET", f"{SHOP}/entries/{self.touched[0]}", self.reader),
            Stream(READS_OF_A_KIND, "GET", f"/api/v1/delivery/other/product/{self.foreign}"),
            Stream(READS_OF_A_KIND, "GET", "/healthz"),
        ]
        named = dict(zip((SAVE, *READS), streams, strict=True))
        return Traffic(self.port, named, self.folder / "home/remit.sqlite3-shm")

    def agent(self, **caps):
        name = f"bot{next(self.numbers)}"
        scope = {
            "sites": ["shop"],
            "types": {"product": {"operations": ["read", "update"], "fields": ["price"]}},
        }
        return (
            name,
            f"Bearer {self.ask('POST', '/api/v1/credentials', name=name, scope=scope, caps=caps)['token']}",
        )

    def importing(self, site, rows):
        number = next(self.numbers)
        path = self.folder / f"rows{number}.csv"
        lines = (
            f"S{number}-{n},Mug number {n},{n % 500}.25,{n % 90},A mug that holds tea {n}\n"
            for n in range(rows)
        )
        path.write_text("sku,name,price,stock,description\n" + "".join(lines))
        return partial(
            self.run, *REMIT, "import", path, "--site", site, "--type", "product", "--key", "sku", "--publish"
        )

    def prices(self):
        data = {"price": 1000.5 + next(self.numbers)}
        operations = [
            {"op": "update", "entry": each, "base_version": "latest", "data": data} for each in self.touched
        ]
        return {"title": "Prices", "operations": operations, "submit": True}

    def publishing(self, change_set):
        return partial(self.ask, "POST", f"{SETS}/{change_set['id']}/publish", digest=change_set["digest"])

    def export(self):
        return partial(self.run, *REMIT, "export", "--site", "shop", "--output", self.folder / "shop.zip")

    def backup(self):
        return partial(self.run, *REMIT, "backup", self.folder / f"backup{next(self.numbers)}.zip")

    def previews(self):
        url = self.ask("POST", f"{SETS}/{self.ask('POST', SETS, **self.prices())['id']}/preview")["url"]

        def three_at_once():
            with ThreadPoolExecutor(3) as pool:
                return list(pool.map(lambda _: httpx.get(url, timeout=600).status_code, range(3))).count(503)

        return three_at_once

    def dry_run(self):
        return partial(self.call, "POST", f"{SETS}?dry_run=true", self.agent()[1], json=self.prices())

    def refused(self):
        headers, body = (
            {"Authorization": self.agent(entries_per_period={"limit": 1, "period": "1h"})[1]},
            self.prices(),
        )

        def again_and_again():
            with httpx.Client(headers=headers, timeout=600) as client:
                assert {client.post(self.url + SETS, json=body).status_code for _ in range(20)} == {429}

        return again_and_again

    def propose(self):
        return partial(self.call, "POST", SETS, self.agent()[1], json=self.prices())

    def publish(self):
        return self.publishing(self.ask("POST", SETS, **self.prices()))

    def undo(self):
        name, agent = self.agent()
        self.publishing(self.call("POST", SETS, agent, json=self.prices()))()
        undoing = partial(self.ask, "POST", f"/api/v1/credentials/{name}/undo", since="1h")
        return lambda: self.publishing(undoing()["change_set"])()

    def kind(self):
        definition = self.ask("GET", f"{SHOP}/types/product")
        (stock,) = (each for each in definition["fields"] if each["name"] == "stock")
        stock["kind"] = "decimal" if stock["kind"] == "integer" else "integer"
        operations = [{"op": "define", "definition": definition}]
        return self.publishing(self.ask("POST", SETS, title="Kind", operations=operations, submit=True))


# The import comes last, since it makes the shop larger.
JOBS = {
    "export": ("An export", BusyShop.export),
    "backup": ("A backup", BusyShop.backup),
    "previews": ("Three previews of a set", BusyShop.previews),
    "dry-run": ("An agent's dry run of a set", BusyShop.dry_run),
    "refused": ("A proposal that a cap refuses, repeated", BusyShop.refused),
    "propose": ("Proposing a set", BusyShop.propose),
    "publish": ("Publishing a set", BusyShop.publish),
    "undo": ("Undoing a set, and publishing that", BusyShop.undo),
    "kind": ("Changing a field's kind", BusyShop.kind),
    "import": ("An import", lambda shop: shop.importing("shop", shop.rows)),
}


def burning(seconds):
    code = f"import time\nend = time.monotonic() + {seconds}\nwhile time.monotonic() < end: pass"
    return partial(subprocess.run, [sys.executable, "-c", code], check=True)


def measure(shop, prepare, saved, seconds):
    """Repeats the job until it has run for long enough. Returns the traffic, one round's seconds, and the job's 503s."""
    traffic, rounds, refused = shop.traffic(saved), [], 0
    while sum(rounds) < seconds:
        job = prepare(shop)
        with traffic.running():
            start = time.perf_counter()
            outcome = job()
            rounds.append(time.perf_counter() - start)
        refused += outcome if isinstance(outcome, int) else 0
    return traffic, sum(rounds) / len(rounds), refused


def report(shop, database, options):
    print(
        f"\n**{database}**: p99 in ms (×baseline). {options.rows:,} entries; sets of {len(shop.touched):,}.\n"
    )
    columns = ["During", "Seconds", SAVE, *READS, "Reads of a kind", "Saves given 503", "Errors", "Locked"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    with shop.traffic(shop.untouched).running():
        time.sleep(2)
    baseline, is_within = None, True
    jobs = {"baseline": ("A burnt core", lambda _: burning(options.seconds))} | {
        name: JOBS[name] for name in options.jobs
    }
    for name, (title, prepare) in jobs.items():
        # A revision touches every entry of its type.
        saved = shop.page if name == "kind" else shop.untouched
        traffic, seconds, errors = measure(shop, prepare, saved, options.seconds)
        baseline = baseline or traffic
        ratios = {each: traffic.p99(each) / baseline.p99(each) for each in (SAVE, *READS)}
        busy = traffic.statuses[SAVE][503]
        errors += sum(each.total() - each[200] for each in traffic.statuses.values()) - busy
        cells = [
            title,
            f"{seconds:.1f}",
            *(f"{traffic.p99(each) * 1000:,.0f} (×{ratio:.1f})" for each, ratio in ratios.items()),
            *(len(traffic.times[READS[0]]), f"{busy} of {len(traffic.times[SAVE])}", errors),
            f"{sum(traffic.locked) / len(traffic.locked):.0%}" if traffic.locked else "",
        ]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        is_within &= not errors and all(ratios[each] <= READ_TARGET for each in READS)
        is_within &= database == "sqlite" or (ratios[SAVE] <= SAVE_TARGET and not busy)
    return is_within


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--rows", type=int, default=20_000, help="Entries in the shop, and rows in an import."
    )
    parser.add_argument("--operations", type=int, default=5000, help="In a change set.")
    parser.add_argument(
        "--jobs", type=lambda names: names.split(","), default=list(JOBS), help=", ".join(JOBS)
    )
    parser.add_argument(
        "--seconds", type=float, default=10, help="Each job is repeated for at least this long."
    )
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="Only this one.")
    options = parser.parse_args()
    if unknown := set(options.jobs) - JOBS.keys():
        parser.error(f"There is no job {min(unknown)}. There are: {', '.join(JOBS)}.")
    available = ["sqlite", "postgresql"] if os.environ.get("DATABASE_URL") else ["sqlite"]
    results = []
    for database in [options.database] if options.database else available:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="remit-bench-")))
            results.append(report(BusyShop(stack, folder, database, options), database, options))
    print("\nEvery target holds." if all(results) else "\nA target is missed.")
    return all(results)


if __name__ == "__main__":
    # So that the server is ended too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(not main())
