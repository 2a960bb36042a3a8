"""Real processes. Each test holds several rules, since starting one takes seconds."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from cms.core.errors import Unavailable
from cms.project.serving.server import resolve_free_address
from tests.servers import wait_until

PROBES = {"REMIT_SETTINGS": "tests.project.serving.probe_settings"}
TOKEN = "a-token-that-is-long-enough"


def log_records(server):
    return [json.loads(line) for line in server.output.splitlines() if not line.startswith("Remit is")]


def refusals_on_one_connection(server):
    """Each is decided before its body has arrived, which must not break the connection for the next."""

    def late_body(size):
        time.sleep(0.1)
        yield b" " * size

    statuses = []
    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as connection:
        for size in (2, 500_000, 500_000, 30_000_000, 2):
            connection.request("POST", "/api/nowhere", late_body(size), {"Content-Length": str(size)})
            response = connection.getresponse()
            response.read()
            statuses.append(response.status)
    return statuses


def test_behind_a_proxy_requests_are_seen_logged_and_counted_then_finished_on_sigterm(start_server, tmp_path):
    settings = {"REMIT_PUBLIC_URL": "https://cms.example.com", "REMIT_METRICS_TOKEN": "for-prometheus"}
    server = start_server(workers=2, env=PROBES | settings)
    with httpx.Client(base_url=server.url, headers={"Connection": "close"}, timeout=60) as client:
        forwarded = {"X-Forwarded-For": "192.0.2.1, 192.0.2.2", "X-Request-ID": "from-the-proxy"}
        echo = client.post("/echo?preview=hush", content=iter([b"in ", b"chunks"]), headers=forwarded)
        assert echo.json() == {
            "url": "https://cms.example.com/echo?preview=hush",
            "client": "192.0.2.2",
            "body": "in chunks",
        }
        assert echo.headers["X-Request-ID"] == "from-the-proxy"
        assert "max-age" in echo.headers["Strict-Transport-Security"]

        crash = client.get("/crash", headers={"Authorization": f"Bearer {TOKEN}"})
        assert crash.status_code == 500
        assert "RuntimeError" not in crash.text

        assert refusals_on_one_connection(server) == [404] * 5

        for _ in range(20):
            client.get("/query")
        counted = 'remit_request_seconds_count{method="GET",route="query",status="200"} 20.0'
        wait_until(
            lambda: counted in client.get("/metrics", headers={"Authorization": "Bearer for-prometheus"}).text
        )

        with ThreadPoolExecutor() as pool:
            in_flight = pool.submit(client.get, "/slow", params={"started": str(tmp_path / "started")})
            wait_until((tmp_path / "started").exists)
            assert server.stop() == 0
            assert in_flight.result().json() == {"finished": True}

    records = log_records(server)
    of_the_crash = [record for record in records if record.get("request_id") == crash.headers["X-Request-ID"]]
    assert "Bad header: Bearer [secret]" in of_the_crash[0]["traceback"]
    assert (of_the_crash[1]["message"], of_the_crash[1]["status"]) == ("GET /crash", 500)
    assert "GET /slow" in [record["message"] for record in records]
    assert TOKEN not in server.output
    assert "hush" not in server.output


def test_servers_that_start_together_migrate_once(start_server, empty_installation):
    servers = [start_server(env=empty_installation.env, wait=False) for _ in range(2)]
    assert [
        httpx.get(f"{one.wait_until_ready().url}/healthz", timeout=60).status_code for one in servers
    ] == [200, 200]
    applied = empty_installation.rows("SELECT app, name FROM django_migrations")
    assert len(applied) == len(set(applied)) > 0


def test_a_taken_port_is_refused_and_not_shared():
    with (
        socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken,
        pytest.raises(Unavailable, match="in use"),
    ):
        resolve_free_address("127.0.0.1", taken.getsockname()[1])
