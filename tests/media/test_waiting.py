"""Nobody else waits while a rendition is being made."""

import asyncio
import threading

import httpx
import pytest
from django.db import connections

from cms.core.db.lock_waits import room
from cms.media import images, workshop
from cms.project.serving import asgi_bridge
from cms.project.serving.wsgi_handler import RemitWSGIHandler
from tests.api_client import SHOP, ok, problem
from tests.media.pictures import body, picture, upload

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def slow(monkeypatch):
    """Renditions are made only once this is set."""
    go, make = threading.Event(), images.make_rendition
    go.made = []
    monkeypatch.setattr(
        images, "make_rendition", lambda *it: go.made.append(1) or (go.wait(60) and make(*it))
    )
    yield go
    go.set()
    for work in list(workshop._in_hand.values()):
        work.result()


def test_waiting_visitors_keep_no_thread_and_wait_only_so_long(operator, editor, slow, settings, monkeypatch):
    settings.REMIT_REQUEST_LOG = "none"
    ok(operator.patch(SHOP, delivery={"asset": {"public": True}}))
    url = f"/asset/{editor.publish(ok(upload(editor, picture(60, 40)), 201))['id']}/file?width=480"
    bridge = asgi_bridge.AsgiBridge(RemitWSGIHandler(), threads=1)
    transport = httpx.ASGITransport(
        lambda scope, *rest: bridge(scope | {"server": ("testserver", 80)}, *rest)
    )

    async def visit():
        async with httpx.AsyncClient(
            transport=transport, base_url="http://testserver/api/v1/delivery/shop"
        ) as client:
            with monkeypatch.context() as patch:
                patch.setattr(asgi_bridge, "PARKED_SECONDS", 0)
                late = await client.get(url)
            assert (late.status_code, late.headers["Retry-After"]) == (503, "2")
            visitors = [asyncio.create_task(client.get(url)) for _ in range(5)]
            await asyncio.sleep(0)
            assert (await asyncio.wait_for(client.get("/asset"), 20)).status_code == 200
            assert not any(each.done() for each in visitors)
            slow.set()
            answers = await asyncio.gather(*visitors)
            assert {(each.status_code, each.content[8:12]) for each in answers} == {(200, b"WEBP")}

    try:
        asyncio.run(visit())
    finally:
        close_connections(bridge)
    assert slow.made == [1]


def close_connections(bridge):
    bridge._threads._work = lambda _: connections.close_all()
    asyncio.run(bridge._threads.run(None))


def test_a_thread_without_a_seat_or_past_the_backlog_is_told_to_come_back(
    editor, slow, settings, monkeypatch
):
    settings.REMIT_LOCK_WAIT_SECONDS = 0
    asset = ok(upload(editor, picture(60, 40)), 201)
    with monkeypatch.context() as patch:
        patch.setattr(room, "seat", lambda _: False)
        patch.setattr(workshop, "_BACKLOG", 1)
        for size in ("thumb", "small"):
            problem(editor.get(asset, "/file", size=size), 503, "unavailable")
    slow.set()
    assert body(editor.get(asset, "/file", size="thumb"))[8:12] == b"WEBP"
    assert slow.made == [1]
