"""What each kind of hand-written or compiled statement saves over the plain ORM, in CPU time of this process.

uv run python -m tests.bench.hand_written_sql
"""

import statistics
import time

from tests.bench.in_process import Shop, send

# isort: split
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from agents.calls.log import CallInProgress
from agents.calls.models import Call, CallOutcome, Tally
from cms.core.db.compiled_queries import compiled_query
from cms.core.db.sql import execute_many, fetch_all, insert_rows, to_db_datetime
from cms.core.ids import new_id
from cms.core.models import Site
from cms.entries.models import Entry, Value
from cms.entries.reading.snapshots import load_snapshots_unchecked

shop = Shop(1000)
credential, token = shop.agent({}, caps={"calls_per_period": {"limit": 1_000_000, "period": "1m"}})
slug, page = shop.site.slug, shop.ids[:25]
VALUE_COLUMNS = ("entry_id", "view", "field", "locale", "position")
VALUES = [(each, "draft", "bench", "", 0) for each in shop.ids]


def stamp(slug):
    return Site.objects.filter(slug=slug).values_list("stamp")


def load_page():
    version = ("number", "revision", "deleted", "author_kind", "author_id", "author_name", "at", "data")
    entry = ("id", "content_type_id", "draft_id", "live_id", "created_at", "published_at")
    return list(
        Entry.objects.filter(id__in=page).values_list(*entry, *(f"draft__{each}" for each in version))
    )


def log_call():
    Tally.objects.filter(credential_id=credential.id, tool="get_entry").update(calls=F("calls") + 1)
    Call.objects.create(id=new_id(), credential_id=credential.id, at=timezone.now(), duration_ms=1)


def move_by_hand():
    now = to_db_datetime(timezone.now())
    execute_many("UPDATE entries_entry SET updated_at = %s WHERE id = %s", [(now, each) for each in shop.ids])


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def show(name, times):
    print(f"{name:<44}{statistics.median(times) * 1000:8.3f} ms")


def rolled_back(work):
    with transaction.atomic():
        seconds = cpu_seconds(work)
        transaction.set_rollback(True)
    return seconds


compiled_stamp = compiled_query(stamp)
print(connection.vendor)
for name, work in {
    "An agent's whole GET of an entry": lambda: send(token, "GET", f"{shop.path}/entries/{page[0]}"),
    "One lookup, by hand": lambda: fetch_all("SELECT stamp FROM core_site WHERE slug = %s", [slug]),
    "One lookup, compiled": lambda: compiled_stamp(slug),
    "One lookup, ORM": lambda: list(stamp(slug)),
    "Loading 25 entries, by hand": lambda: load_snapshots_unchecked(shop.site, page),
    "Loading 25 entries, ORM (rows only)": load_page,
    "Logging a call, by hand": lambda: CallInProgress(credential.id, "get_entry").save(CallOutcome.SUCCEEDED),
    "Logging a call, ORM": log_call,
}.items():
    show(name, [cpu_seconds(work) for _ in range(300)])
for name, work in {
    "Inserting 1,000 rows, by hand": lambda: insert_rows(Value, VALUE_COLUMNS, VALUES),
    "Inserting 1,000 rows, bulk_create": lambda: Value.objects.bulk_create(
        Value(**dict(zip(VALUE_COLUMNS, row, strict=True))) for row in VALUES
    ),
    "Updating 1,000 entries, by hand": move_by_hand,
    "Updating 1,000 entries, bulk_update": lambda: Entry.objects.bulk_update(
        [Entry(id=each, updated_at=timezone.now()) for each in shop.ids], ["updated_at"]
    ),
}.items():
    show(name, [rolled_back(work) for _ in range(5)])
