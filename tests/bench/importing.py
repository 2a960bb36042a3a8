"""Importing a Shopify file, against creating its products and variants by single POSTs.

    uv run python -m tests.bench.importing "$REMIT_CORPUS/csv/shopify-bicycles.csv"

Each figure is the median of ROUNDS (3) interleaved rounds, in fresh processes and sites. Set DATABASE_URL to an empty
database for PostgreSQL. It fails if the import costs over a fifth of the POSTs, or ten times the file over
twelve times as much.
"""

import csv
import json
import os
import resource
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import django
import httpx

ROUNDS = int(os.environ.get("ROUNDS", 3))


def enlarged(path, times, folder):
    """The same shop several times over, with its own handles and pictures each time."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    own = [header.index(name) for name in ("Handle", "Image Src", "Variant Image")]
    with (copy := folder / f"times-{times}.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for n in range(times):
            writer.writerows(
                [f"{cell}-{n}" if cell and at in own else cell for at, cell in enumerate(row)] for row in rows
            )
    return copy


def time_import(path):
    from cms.core.actor import System
    from cms.transfer.actions import import_content

    site, start = f"s{secrets.token_hex(4)}", time.perf_counter()
    report = import_content(System("bench"), site, Path(path))
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"seconds": seconds, "entries": report.total("created"), "megabytes": peak / 1024, "site": site}


def time_posts(url, token, imported):
    """Creates what the import made, but for its pictures, on one kept connection."""
    with httpx.Client(
        base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, trust_env=False
    ) as api:
        slug, bodies = f"s{secrets.token_hex(4)}", []
        api.post("/sites", json={"slug": slug}).raise_for_status()
        for name in ("product", "variant"):
            definition = api.get(f"/sites/{imported}/types/{name}").json()
            fields = [field for field in definition["fields"] if field["name"] not in ("image", "images")]
            kept = {key: definition[key] for key in ("name", "entity", "key_field")}
            api.post(f"/sites/{slug}/types", json=kept | {"fields": fields}).raise_for_status()
            page = {"next": f"/sites/{imported}/types/{name}/entries?limit=200"}
            while page["next"]:
                page = api.get(page["next"]).json()
                bodies += page["results"]
        ids, start = {}, time.perf_counter()
        for entry in bodies:
            data = {key: value for key, value in entry["data"].items() if key not in ("image", "images")}
            data |= {"product": ids[data["product"]]} if "product" in data else {}
            answer = api.post(f"/sites/{slug}/types/{entry['type']}/entries", json={"data": data})
            ids[entry["id"]] = answer.raise_for_status().json()["id"]
        return {"seconds": time.perf_counter() - start, "entries": len(bodies)}


def main(path, folder):
    from tests.servers import REMIT, free_port

    def run(*command):
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def imported(file):
        return json.loads(run(sys.executable, "-m", "tests.bench.importing", "--once", file))

    run(*REMIT, "user", "add", name := f"bench{secrets.token_hex(2)}", "--role", "operator")
    token, port, larger = run(*REMIT, "token", "create", name), free_port(), enlarged(path, 10, folder)
    with subprocess.Popen(
        [*REMIT, "serve", "--port", str(port), "--workers", "1", "--no-jobs"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            next(line for line in server.stdout if "Remit is " in line)
            url = f"http://127.0.0.1:{port}"
            rounds = [
                (once := imported(path), time_posts(url, token, once["site"]), imported(larger))
                for _ in range(ROUNDS)
            ]
        finally:
            server.terminate()
    for label, runs in zip(
        ("the file", "single POSTs", "ten times the file"), zip(*rounds, strict=True), strict=True
    ):
        peak = f", peak {max(each['megabytes'] for each in runs):.0f} MB" if "megabytes" in runs[0] else ""
        print(
            f"{label}: {runs[0]['entries']:,} entries, {median(each['seconds'] for each in runs):.2f} s{peak}"
        )
    share = median(once["seconds"] / posts["seconds"] for once, posts, _ in rounds)
    growth = median(tenfold["seconds"] / once["seconds"] for once, _, tenfold in rounds)
    print(f"import / POSTs: {share:.3f} (at most 0.20); tenfold / once: {growth:.1f} (at most 12)")
    return share > 0.2 or growth > 12


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "cms.project.settings"
    if sys.argv[1] == "--once":
        django.setup()
        print(json.dumps(time_import(sys.argv[2])))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["REMIT_HOME"] = scratch
            sys.exit(main(Path(sys.argv[1]), Path(scratch)))
