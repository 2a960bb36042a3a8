"""Two servers and two workers that share only PostgreSQL and S3. It runs only when named, and needs `weed`:

uv run pytest tests/project/two_of_each.py -v
"""

import io
import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from types import SimpleNamespace
from uuid import uuid4

import httpx
import psycopg
import pytest
from PIL import Image

from tests.api_client import SHOP, ok
from tests.conftest import TYPES
from tests.postgres_server import Postgres
from tests.s3_server import BUCKET, s3_bucket
from tests.servers import REMIT, RemitProcess, free_port, remit_environment, wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        s3_settings, s3 = stack.enter_context(s3_bucket(folder / "s3"))
        shared = s3_settings | {
            "DATABASE_URL": postgres.url,
            "REMIT_SECRET_KEY": uuid4().hex * 2,
            "REMIT_OUTBOUND_ALLOW": "127.0.0.1",
        }

        def start(name, *arguments):
            process = RemitProcess(
                arguments, shared | {"REMIT_HOME": str(folder / name)}, folder / f"{name}.log"
            )
            stack.callback(process.kill)
            return process

        def remit(*arguments, **env):
            env = remit_environment(shared | {"REMIT_HOME": str(folder / "cli")} | env)
            return subprocess.run(
                [*REMIT, *arguments], env=env, check=True, capture_output=True, text=True
            ).stdout

        ports = [free_port(), free_port()]
        servers = [start(f"server-{port}", "serve", "--no-jobs", "--port", str(port)) for port in ports]
        workers = [start(f"worker-{number}", "worker") for number in (1, 2)]
        for process in servers + workers:
            process.wait_until_ready()
        remit("user", "add", "operator", "--role", "operator")
        operator = remit("token", "create", "operator").strip()
        client = stack.enter_context(httpx.Client(timeout=60))

        def call(server, method, path, token=operator, **sent):
            url = f"http://127.0.0.1:{ports[server % 2]}/api/v1{path}"
            return client.request(method, url, headers={"Authorization": f"Bearer {token}"}, **sent)

        ok(call(0, "POST", "/sites", json={"slug": "shop"}), 201)
        for definition in TYPES:
            ok(call(1, "POST", f"{SHOP}/types", json=definition), 201)
        yield SimpleNamespace(
            folder=folder, postgres=postgres, s3=s3, workers=workers, call=call, remit=remit
        )


def new_agent(cluster, **more):
    scope = {"sites": ["shop"], "types": {"product": {"operations": ["read"]}}}
    return ok(cluster.call(0, "POST", "/credentials", json={"name": uuid4().hex, "scope": scope} | more), 201)


def new_webhook(cluster, receiver, event):
    return ok(cluster.call(0, "POST", f"{SHOP}/webhooks", json={"url": receiver.url, "events": [event]}), 201)


def test_starting_together_migrates_once(cluster):
    with psycopg.connect(cluster.postgres.url) as database:
        applied = database.execute("SELECT app, name FROM django_migrations").fetchall()
    assert len(applied) == len(set(applied)) > 0


def test_a_cap_is_exact(cluster):
    token = new_agent(cluster, caps={"calls_per_period": {"limit": 10, "period": "1h"}})["token"]
    with ThreadPoolExecutor(50) as pool:
        statuses = pool.map(lambda number: cluster.call(number, "GET", "/me", token).status_code, range(50))
    assert Counter(statuses) == {200: 10, 429: 40}


def test_a_revocation_binds_on_the_other_servers_next_call(cluster):
    agent = new_agent(cluster)
    assert [cluster.call(number, "GET", "/me", agent["token"]).status_code for number in range(8)] == [
        200
    ] * 8
    ok(cluster.call(0, "POST", f"/credentials/{agent['id']}/revoke"))
    assert [cluster.call(number, "GET", "/me", agent["token"]).status_code for number in (1, 0)] == [401, 401]


def test_scheduled_publishes_and_their_webhooks_each_happen_once(cluster, receiver):
    new_webhook(cluster, receiver, "entry.published")
    at = (datetime.now(UTC) + timedelta(seconds=15)).isoformat()
    for number in range(20):
        operation = {"op": "create", "type": "product", "data": {"name": f"Mug {number}"}}
        proposal = {"title": "A mug", "operations": [operation], "submit": True}
        made = ok(cluster.call(number, "POST", f"{SHOP}/change-sets", json=proposal), 201)
        schedule = {"digest": made["digest"], "at": at}
        ok(cluster.call(number + 1, "POST", f"{SHOP}/change-sets/{made['id']}/publish", json=schedule))

    with psycopg.connect(cluster.postgres.url, autocommit=True) as database:
        jobs = "SELECT status, worker_ids FROM django_tasks_database_dbtaskresult WHERE args_kwargs->'args' != '[]'"
        wait_until(lambda: {status for status, _ in database.execute(jobs)} == {"SUCCESSFUL"})
        runs = [worker_ids for _, worker_ids in database.execute(jobs)]
    assert {len(worker_ids) for worker_ids in runs} == {1}
    assert len({worker_ids[0] for worker_ids in runs}) == 2
    published = [json.loads(request.body)["data"]["entry"] for request in receiver.requests]
    assert len(published) == len(set(published)) == 20


def test_an_upload_to_one_server_is_served_by_the_other_and_is_backed_up(cluster):
    Image.new("RGB", (900, 600), "teal").save(picture := io.BytesIO(), "PNG")
    asset = ok(
        cluster.call(0, "POST", f"{SHOP}/assets", files={"file": ("teal.png", picture.getvalue())}), 201
    )
    assert cluster.call(1, "GET", f"{SHOP}/entries/{asset['id']}/file").content == picture.getvalue()
    assert cluster.s3.list_objects_v2(Bucket=BUCKET)["KeyCount"] > 0
    assert list(cluster.folder.glob("server-*/media/*")) == []

    cluster.remit("backup", cluster.folder / "backup.zip")
    with psycopg.connect(cluster.postgres.url, autocommit=True) as database:
        database.execute("CREATE DATABASE restored")
    elsewhere = {
        "DATABASE_URL": cluster.postgres.url.removesuffix("postgres") + "restored",
        "REMIT_S3_PREFIX": "new",
    }
    cluster.remit("restore", cluster.folder / "backup.zip", **elsewhere)
    copies = cluster.s3.list_objects_v2(Bucket=BUCKET, Prefix="new/")["Contents"]
    stored = [cluster.s3.get_object(Bucket=BUCKET, Key=each["Key"])["Body"].read() for each in copies]
    assert picture.getvalue() in stored


def test_all_four_come_back_after_postgresql_restarts(cluster, receiver):
    webhook = new_webhook(cluster, receiver, "entry.unpublished")
    cluster.postgres.stop()
    for number in range(16):
        down = cluster.call(number, "GET", "/me")
        assert (down.status_code, down.headers["Retry-After"]) == (503, "2")
    cluster.postgres.start()
    assert [cluster.call(number, "GET", "/me").status_code for number in range(16)] == [200] * 16

    def has_sent_one(worker, since):
        ok(cluster.call(0, "POST", f"{SHOP}/webhooks/{webhook['id']}/test"))
        return "Job done" in worker.output[since:]

    for worker in cluster.workers:
        wait_until(partial(has_sent_one, worker, len(worker.output)))
    wait_until(lambda: receiver.requests)
