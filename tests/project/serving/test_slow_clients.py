"""No client's pace holds a thread. Most tests talk ASGI to the bridge, so that they need no server and no clock."""

import asyncio
import json
import socket
from contextlib import ExitStack
from threading import Event

import httpx
import pytest
from django.http import StreamingHttpResponse

from cms.core import limits
from cms.project.serving import asgi_bridge, request_bodies
from cms.project.serving.asgi_bridge import AsgiBridge
from cms.project.serving.wsgi_handler import RemitWSGIHandler
from tests.servers import wait_until

MEGABYTE = 1024 * 1024
LEFT = {"type": "http.disconnect"}


@pytest.fixture
def bridge(settings):
    settings.ROOT_URLCONF, settings.REMIT_REQUEST_LOG = "tests.project.serving.probe_urls", "none"
    return AsgiBridge(RemitWSGIHandler(), threads=1)


async def exchange(bridge, headers, chunks=(), *, pause=0, send=None):
    """Sends the chunks, and then nothing more."""
    sent, rest = [], list(chunks)

    async def receive():
        await asyncio.sleep(pause if rest else 3600)
        chunk = rest.pop(0)
        return chunk if chunk is LEFT else {"type": "http.request", "body": chunk, "more_body": True}

    async def record(message):
        sent.append(message)

    scope = {"method": "POST", "raw_path": b"/echo", "query_string": b"", "http_version": "1.1"}
    scope |= {"scheme": "http", "server": ("127.0.0.1", 80), "client": ("127.0.0.1", 1)}
    scope["headers"] = [(name.encode(), str(value).encode()) for name, value in headers.items()]
    await asyncio.wait_for(bridge(scope, receive, send or record), 30)
    return sent and (sent[0]["status"], dict(sent[0]["headers"]), sent[1]["body"])


def ask(*arguments, **options):
    return asyncio.run(exchange(*arguments, **options))


def test_a_read_is_answered_while_writes_wait_on_every_thread():
    read, entered = Event(), []

    def application(environ, start):
        entered.append(environ["REQUEST_METHOD"])
        read.set() if environ["REQUEST_METHOD"] == "GET" else read.wait(5)
        start("200 OK" if read.is_set() else "503 Unavailable", [])
        return [b""]

    async def all_three():
        transport = httpx.ASGITransport(lambda scope, *rest: bridge(scope | {"server": ("a", 80)}, *rest))
        async with httpx.AsyncClient(transport=transport, base_url="http://a") as client:
            return await asyncio.gather(client.post("/"), client.post("/"), client.get("/"))

    bridge = AsgiBridge(application, threads=1)
    assert [each.status_code for each in asyncio.run(all_three())] == [200] * 3
    assert entered[-1] == "POST"


def test_a_body_that_drips_is_refused_and_a_steady_one_is_not(bridge, monkeypatch):
    monkeypatch.setattr(request_bodies, "PERIOD_SECONDS", 0.2)
    status, headers, body = ask(bridge, {"content-length": 100}, [b"x"] * 100, pause=0.01)
    assert (status, json.loads(body)["code"], headers[b"connection"]) == (408, "too_slow", b"close")

    monkeypatch.setattr(request_bodies, "PERIOD_SECONDS", 1)
    monkeypatch.setattr(request_bodies, "PERIOD_BYTES", 1)
    status, _, body = ask(bridge, {"content-length": 60}, [b"x"] * 60, pause=0.02)
    assert (status, json.loads(body)["body"]) == (200, "x" * 60)


def test_half_a_body_never_reaches_a_view():
    seen = []
    bridge = AsgiBridge(lambda environ, start: seen.append(environ), threads=1)
    for headers in ({"content-length": 4}, {"transfer-encoding": "chunked"}):
        assert ask(bridge, headers, [b"ab", LEFT])[0] == 400
    assert seen == []


@pytest.mark.parametrize(
    ("headers", "chunks", "words"),
    [
        ({"content-length": limits.REQUEST_BYTES + 1}, 0, b"A request may be at most 20 MB."),
        ({"transfer-encoding": "chunked"}, 21, b"A request may be at most 20 MB."),
        (
            {"content-length": 102 * MEGABYTE, "content-type": "multipart/form-data; boundary=x"},
            0,
            b"An upload may be at most 100 MB.",
        ),
    ],
)
def test_an_oversized_body_is_refused_without_waiting_for_the_rest(bridge, headers, chunks, words):
    headers = headers | {"expect": "100-continue", "accept": "text/html"}
    status, answered, body = ask(bridge, headers, [b"x" * MEGABYTE] * chunks)
    assert (status, body, answered[b"connection"]) == (413, words, b"close")


def test_bodies_share_a_bounded_room_on_disk_and_give_it_back(bridge, monkeypatch):
    monkeypatch.setattr(request_bodies, "ON_DISK_BYTES", 3 * MEGABYTE)
    two = ({"content-length": 2 * MEGABYTE}, [b"x" * MEGABYTE] * 2)

    async def beside_a_stalled_upload():
        stalled = asyncio.create_task(exchange(bridge, {"content-length": 3 * MEGABYTE}, two[1]))
        while request_bodies.IncomingBody._all_on_disk < 2 * MEGABYTE:
            await asyncio.sleep(0)
        large, small = await exchange(bridge, *two), await exchange(bridge, {"content-length": 1}, [b"x"])
        stalled.cancel()
        return large[0], small[0]

    assert asyncio.run(beside_a_stalled_upload()) == (503, 200)
    assert [ask(bridge, *two)[0] for _ in range(2)] == [200, 200]


@pytest.mark.parametrize("client", ["leaves", "stalls"])
def test_a_file_is_closed_and_no_further_read_when_its_client(client, monkeypatch):
    monkeypatch.setattr(asgi_bridge, "STALLED_DOWNLOAD_SECONDS", 0.01)
    chunks = iter([b"x"] * 1000)
    response = StreamingHttpResponse(chunks)
    monkeypatch.setattr(response, "close", lambda: setattr(response, "closed", True))

    async def send(message):
        await asyncio.sleep(3600 if client == "stalls" and message.get("more_body") else 0)

    bridge = AsgiBridge(lambda environ, start: start("200 OK", []) or response, threads=1)
    ask(bridge, {}, [LEFT] if client == "leaves" else [], send=send)
    assert response.closed
    assert len(list(chunks)) > 990


def test_one_thread_answers_beside_slow_downloads_bodies_and_headers(start_server, tmp_path):
    settings = {"REMIT_SETTINGS": "tests.project.serving.probe_settings", "REMIT_THREADS": "1"}
    server = start_server(env=settings | {"REMIT_PROXIES": "1"})
    read = tmp_path / "read"
    beginnings = [
        f"GET /download?read={read} HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "POST /echo HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nx",
        "POST /echo HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n",
        "POST /echo HTTP/1.1\r\nHost: loc",
    ]
    with ExitStack() as connections, httpx.Client(base_url=server.url, timeout=15) as client:
        for beginning in beginnings * 12:
            slow = socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60)
            connections.enter_context(slow).sendall(beginning.encode())
            if "download" in beginning:
                assert slow.recv(12) == b"HTTP/1.1 200"

        headers = [("X-Forwarded-For", "192.0.2.1:4711"), ("X_Forwarded_For", "192.0.2.66")]
        echo = client.post("/echo", content="é", headers=[*headers, (b"User-Agent", b"caf\xe9")]).json()
        assert (echo["client"], echo["body"]) == ("192.0.2.1", "é")
        assert len(client.get("/download", params={"read": str(read)}).content) == 40 * MEGABYTE
        assert read.read_text().split() == ["40"]

    # What a client has not taken was never read, and so never in memory.
    wait_until(lambda: len(read.read_text().split()) == 13)
    assert max(map(int, read.read_text().split()[1:])) < 20
    assert server.stop() == 0
    assert '"level":"error"' not in server.output
