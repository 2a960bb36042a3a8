"""Timing requests through the WSGI application in this process, so that the client's own cost is left out.

Importing this sets Django up, on a new home folder and the database in DATABASE_URL, if there is one.
"""

import atexit
import os
import secrets
import shutil
import statistics
import tempfile
import time
from io import BytesIO
from pathlib import Path

import orjson

os.environ |= {"REMIT_HOME": tempfile.mkdtemp(prefix="remit-bench-"), "REMIT_REQUEST_LOG": "none"}
atexit.register(shutil.rmtree, os.environ["REMIT_HOME"], ignore_errors=True)

from cms.project.wsgi import application  # noqa: E402

# isort: split
from django.contrib.auth.models import User  # noqa: E402
from django.db import connection  # noqa: E402

from agents.credentials.actions import create_credential  # noqa: E402
from cms.core.actor import Role, System  # noqa: E402
from cms.core.database_setup import prepare_database  # noqa: E402
from cms.core.db.sql import fetch_all, on_postgresql  # noqa: E402
from cms.definitions.actions import define_types  # noqa: E402
from cms.entries.actions import write_entries  # noqa: E402
from cms.entries.writes import Create  # noqa: E402
from cms.people.actions import add_person  # noqa: E402
from cms.people.tokens import create_token  # noqa: E402
from cms.sites.actions import create_site  # noqa: E402

BENCH = System("bench")
KINDS = {"name": "text", "sku": "text", "shelf": "text", "price": "decimal", "cost": "decimal"}


class Shop:
    """A new site with so many live products."""

    def __init__(self, products):
        prepare_database()
        fields = [{"name": name, "kind": kind} for name, kind in KINDS.items()]
        site = create_site(BENCH, {"slug": f"s{secrets.token_hex(4)}"})
        self.site = define_types(BENCH, site, [{"name": "product", "fields": fields}])
        self.path = f"/sites/{site.slug}"
        data = (
            {"name": f"P {n}", "sku": f"S{n}", "shelf": "sale", "price": n, "cost": 1}
            for n in range(products)
        )
        written = write_entries(BENCH, self.site, [Create("product", each, target="both") for each in data])
        self.ids = [each.entry for each in written]
        analyse()

    def agent(self, grant, **settings):
        """Returns the credential and its token."""
        scope = {"sites": [self.site.slug], "types": {"product": {"operations": ["read", "update"]} | grant}}
        return create_credential(BENCH, {"name": secrets.token_hex(6), "scope": scope} | settings)

    def operator(self):
        if not User.objects.filter(username=self.site.slug).exists():
            add_person(BENCH, self.site.slug, Role.OPERATOR, secrets.token_hex(16))
        return create_token(BENCH, self.site.slug)[1]


def analyse():
    """PostgreSQL does this by itself within a minute. SQLite never does."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")


def send(token, method, address, body=None, *, expect=200):
    path, _, query = address.partition("?")
    raw, statuses = b"" if body is None else orjson.dumps(body), []
    environ = {
        "REQUEST_METHOD": method,
        "PATH_INFO": f"/api/v1{path}",
        "QUERY_STRING": query,
        "HTTP_HOST": "localhost",
        **({"HTTP_AUTHORIZATION": f"Bearer {token}"} if token else {}),
        "CONTENT_TYPE": "application/json",
        "CONTENT_LENGTH": str(len(raw) or ""),
        "wsgi.input": BytesIO(raw),
        "wsgi.url_scheme": "http",
    }
    answer = b"".join(application(environ, lambda status, _: statuses.append(int(status[:3]))))
    assert statuses == [expect], answer
    return answer


def cpu_clock():
    """The CPU time of this process and of its PostgreSQL backend, so that other work on the machine does not count."""
    if not on_postgresql():
        return time.process_time
    backend = Path(f"/proc/{fetch_all('SELECT pg_backend_pid()')[0][0]}/schedstat")
    return lambda: time.process_time() + int(backend.read_text().split()[0]) / 1e9


def compare(work, rounds=400, clock=time.perf_counter):
    """Prints and returns each one's median in milliseconds. They take turns, so noise falls on all alike."""
    times = {name: [] for name in work}
    for number in range(rounds):
        for name in list(work)[:: 1 if number % 2 else -1]:
            start = clock()
            work[name](number)
            times[name].append((clock() - start) * 1000)
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        print(f"{name:<36}{median:8.3f} ms")
    return medians


def within(name, ratio, most):
    print(f"{name:<36}{ratio:8.2f}    at most {most}{'' if ratio <= most else '  MISSED'}")
    return ratio <= most
