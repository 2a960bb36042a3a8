"""A heavy request is answered by a process that answers no reads, and acts and counts once."""

import asyncio
import os
import signal
import socket
import threading
from contextlib import suppress
from pathlib import Path

import httpx
import orjson
import pytest
from django.db import connections
from django.urls import path

from agents.calls.cap_enforcement import caps_usage
from agents.calls.models import Call
from agents.credentials.models import Credential
from cms.api.json_http import json_response
from cms.changesets.admin.schedule_risks import _cached_start_risk
from cms.changesets.models import ChangeSet
from cms.core.heavy_requests import Lane
from cms.core.locks import heavy_work
from cms.delivery.previews import cache
from cms.entries.models import Entry
from cms.project.serving import heavy_queues, request_bodies
from cms.project.serving.asgi_bridge import AsgiBridge
from cms.project.serving.heavy_processes import answer_next_request
from cms.project.serving.wsgi_handler import RemitWSGIHandler
from tests.admin_client import signed_in
from tests.api_client import SHOP, ok
from tests.change_sets import SETS, at, propose, release, update
from tests.form_filling import Form
from tests.servers import wait_until

pytestmark = pytest.mark.django_db(transaction=True)
CALLS = {"caps": {"calls_per_period": {"limit": 10, "period": "1h"}}}


def view_of_a_team(request):
    heavy_work.expect_heavy_work(1000)
    return json_response({})


urlpatterns = [path("theirs", view_of_a_team)]


class WorkerAndHeavyThreads:
    """A web worker's bridge, with a thread in place of each lane's process."""

    def __init__(self):
        self.queues, self.application = heavy_queues.new_queues(), RemitWSGIHandler()
        self.bridge = AsgiBridge(self.application, 1, self.queues)
        # The lane of each request that was taken from a queue.
        self.moved = []

    def send(self, caller, method, where, body=None, *, heavy=answer_next_request, form=None, **headers):
        async def exchange():
            for lane, queue in self.queues.items() if heavy else ():
                asyncio.get_running_loop().add_reader(queue.exit, take, lane)
            transport = httpx.ASGITransport(self._with_an_address)
            async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
                return await client.request(method, where, json=body, data=form, headers=headers)

        def take(lane):
            asyncio.get_running_loop().remove_reader(self.queues[lane].exit)
            self.moved.append(lane)
            threading.Thread(target=work, args=(self.queues[lane].exit,)).start()

        def work(queue):
            heavy(queue, self.application)
            connections.close_all()

        headers |= {"Authorization": f"Bearer {caller.token}"} if caller else {}
        return asyncio.run(exchange())

    async def close_the_worker_s_connections(self):
        self.bridge._threads._work = lambda _: connections.close_all()
        await self.bridge._threads.run(None)

    async def _with_an_address(self, scope, receive, send):
        await self.bridge(scope | {"server": ("localhost", 80)}, receive, send)


@pytest.fixture
def server(settings, monkeypatch):
    settings.REMIT_REQUEST_LOG = "none"
    monkeypatch.setattr(heavy_work, "HEAVY_ENTRIES", 2)
    monkeypatch.setattr(heavy_queues, "BRIEFLY_QUEUED_SECONDS", 60)
    made = WorkerAndHeavyThreads()
    yield made
    asyncio.run(made.close_the_worker_s_connections())
    for queue in made.queues.values():
        for end in queue:
            end.close()


@pytest.fixture
def cups(operator):
    return [operator.publish(operator.create("product", name=f"Cup {n}", price=n)) for n in (1, 2)]


def sale(cups):
    return {"title": "Sale", "operations": [update(each, price=9) for each in cups], "submit": True}


def tool_call(number, name, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": number,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


def calls_of(agent):
    return caps_usage(agent.credential)["calls_per_period"]["used"], Call.objects.count()


def test_a_request_that_moves_is_counted_logged_and_stored_once(server, cups, make_agent, monkeypatch):
    agent, logged = make_agent(product="read,update", credential=CALLS), []
    for log in (server.bridge._log, server.application._log):
        monkeypatch.setattr(log, "queue", lambda line: logged.append(line[4]))
    ok(server.send(agent, "POST", f"/api/v1{SETS}", sale(cups[:1])), 201)
    assert server.moved == []

    first, again = (
        server.send(agent, "POST", f"/api/v1{SETS}", sale(cups), **{"Idempotency-Key": "a"}) for _ in "12"
    )
    assert (ok(first, 201)["id"], again.headers["Idempotent-Replayed"]) == (ok(again, 201)["id"], "true")
    answer = ok(server.send(agent, "POST", "/mcp", tool_call(1, "propose_changes", **sale(cups))))
    assert not answer["result"]["isError"]
    assert server.moved == [Lane.WORK] * 3
    assert (calls_of(agent), ChangeSet.objects.count(), logged) == ((4, 4), 3, [201, 201, 201, 200])


def test_a_request_stays_once_it_has_done_something_that_lasts(server, cups, make_agent, settings):
    agent = make_agent(product="read,update", credential=CALLS)
    batch = [tool_call(1, "get_entry", id=cups[0]["id"]), tool_call(2, "propose_changes", **sale(cups))]
    answers = ok(server.send(agent, "POST", "/mcp", batch))
    assert [each["result"]["isError"] for each in answers] == [False, False]
    assert (calls_of(agent), ChangeSet.objects.count()) == ((2, 2), 1)
    settings.ROOT_URLCONF = __name__
    ok(server.send(None, "GET", "/theirs"))
    assert server.moved == []


def test_a_large_body_moves_unread_and_a_preview_has_its_own_lane(server, operator, cups, monkeypatch):
    ok(operator.patch(SHOP, delivery={"product": {"public": True}}))
    token = ok(operator.post(at(propose(operator, *sale(cups)["operations"])), "/preview"))["token"]
    previewed = ok(server.send(None, "GET", f"/api/v1/delivery/shop/product?preview={token}"))
    assert [each["data"]["price"] for each in previewed["results"]] == [9, 9]
    assert heavy_queues._HeldAnswer._reads == {}
    monkeypatch.setattr(heavy_queues, "HELD_BYTES", 10)
    # Here the worker would find the overlay too.
    cache._kept.clear()
    assert server.send(None, "GET", f"/api/v1/delivery/shop/product?preview={token}").status_code == 503
    assert heavy_queues._HeldAnswer._reads == {}

    monkeypatch.setattr(request_bodies, "HEAVY_BYTES", 1000)
    entries, body = f"/api/v1{SHOP}/types/page/entries", {"data": {"body": "Tea. " * 200_000}}
    assert ok(server.send(operator, "POST", entries, body), 201)["data"]["body"] == body["data"]["body"]
    assert server.send(None, "POST", entries, body).status_code == 401
    assert server.moved == [Lane.PREVIEWS] * 2 + [Lane.WORK] * 2


def test_an_undo_has_paused_the_agent_even_if_no_heavy_process_is_free(
    server, operator, cups, make_agent, monkeypatch
):
    agent = make_agent(name="bot", product="read,update")
    for cup in cups:
        agent.update(cup, price=7)
    monkeypatch.setattr(heavy_queues, "QUEUED_SECONDS", 0.01)
    busy = server.send(operator, "POST", "/api/v1/credentials/bot/undo", {"since": "1h"}, heavy=None)
    assert (busy.status_code, busy.headers["Retry-After"]) == (503, "10")
    assert Credential.objects.get().status == "paused"
    # A process that comes free later passes over it.
    answer_next_request(server.queues[Lane.WORK].exit, server.application)
    assert not ChangeSet.objects.exists()


def test_saving_a_long_text_does_not_queue_behind_heavy_work(server, operator, cups, monkeypatch):
    monkeypatch.setattr(request_bodies, "HEAVY_BYTES", 100)
    for name in ("BRIEFLY_QUEUED_SECONDS", "QUEUED_SECONDS"):
        monkeypatch.setattr(heavy_queues, name, 0.01)
    entries, body = f"/api/v1{SHOP}/types/page/entries", {"data": {"body": "Tea. " * 100}}
    assert ok(server.send(operator, "POST", entries, body, heavy=None), 201)["data"] == body["data"]
    # A process that comes free later does not save it again, and what is really heavy still waits for one.
    answer_next_request(server.queues[Lane.WORK].exit, server.application)
    assert server.send(operator, "POST", f"/api/v1{SETS}", sale(cups), heavy=None).status_code == 503
    assert (Entry.objects.count(), ChangeSet.objects.count()) == (3, 0)


def cookies_of(browser):
    return {"Cookie": "; ".join(f"{name}={each.value}" for name, each in browser.cookies.items())}


def test_the_home_page_and_the_calendar_do_not_queue_behind_heavy_work(server, operator, cups):
    ok(release(operator, propose(operator, *sale(cups)["operations"]), at="2090-01-01T00:00:00Z"))
    cookies = cookies_of(signed_in("operator"))
    for page in ("/admin/", "/admin/sites/shop/calendar/"):
        _cached_start_risk.cache_clear()
        assert server.send(None, "GET", page, **cookies).status_code == 200
    assert server.moved == [Lane.OVERVIEWS] * 2


def test_a_form_that_finds_no_heavy_process_free_is_kept_and_sent_again(server, operator, cups, monkeypatch):
    browser, proposed = signed_in("operator"), propose(operator, *sale(cups)["operations"])
    page = f"/admin/sites/shop/change-sets/{proposed['id']}/"
    form = Form(browser.get(page), "digest")
    sent = {name: form[name] for name in ("csrfmiddlewaretoken", "digest")} | {"do": "publish"}
    with monkeypatch.context() as patched:
        patched.setattr(heavy_queues, "QUEUED_SECONDS", 0.01)
        busy = server.send(None, "POST", page, form=sent, heavy=None, **cookies_of(browser))
    assert (busy.status_code, "data-try-again" in busy.text) == (503, True)
    assert all(f'name="{name}" value="{value}"' in busy.text for name, value in sent.items())
    answer_next_request(server.queues[Lane.WORK].exit, server.application)
    assert server.send(None, "POST", page, form=sent, **cookies_of(browser)).status_code == 302
    assert ChangeSet.objects.get().status == "published"


def test_a_heavy_process_that_dies_is_named_as_the_cause(server, operator, cups):
    def die(queue, application):
        with socket.socket(fileno=socket.recv_fds(queue, 1, 1)[1][0]) as connection:
            connection.send(b".")

    lost = server.send(operator, "POST", f"/api/v1{SETS}", sale(cups), heavy=die)
    assert (lost.status_code, "Retry-After" in lost.headers) == (500, False)
    assert "stored or none" in lost.json()["detail"]


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="It finds processes in /proc.")
def test_heavy_processes_come_when_needed_go_when_idle_and_die_with_the_server(start_server, operator):
    server = start_server(env={"REMIT_SETTINGS": "tests.project.serving.short_idle_settings"})
    body = orjson.dumps({"data": {"body": "Tea. " * 30_000}})

    def heavy_processes():
        found = []
        for each in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, _, group, *more = each.read_text().rpartition(") ")[2].split()
                if int(group) == server.process.pid and int(more[13]) > os.nice(0) and state != "Z":
                    found.append(each)
        return found

    def create():
        url, headers = (
            f"{server.url}/api/v1{SHOP}/types/page/entries",
            {"Authorization": f"Bearer {operator.token}"},
        )
        ok(httpx.post(url, content=body, headers=headers, timeout=60), 201)

    assert heavy_processes() == []
    create()
    wait_until(lambda: not heavy_processes())
    create()
    assert len(heavy_processes()) == 1
    os.kill(server.process.pid, signal.SIGKILL)
    wait_until(lambda: not heavy_processes())
    assert Entry.objects.count() == 2
