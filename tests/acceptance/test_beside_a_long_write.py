"""What happens while another connection holds the content's lock. Whatever waited for it would never end."""

from collections import Counter
from contextlib import ExitStack
from io import StringIO
from threading import Event as Signal

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection, transaction
from django.test import Client

from agents.calls.cap_enforcement import check_active
from agents.calls.models import Call
from agents.credentials import stops
from agents.credentials.actions import pause_credential
from agents.credentials.models import Credential
from agents.incidents.models import Incident
from cms.core.db.lock_waits import LockWait, Patience, note_commit, room, waiting
from cms.core.errors import CredentialRefused
from cms.core.locks import rehearsals
from cms.core.locks.deferred_writes import make_deferred_writes
from cms.core.locks.process_locks import process_lock
from cms.core.models import DeferredWrite, Event
from cms.people.tokens import create_token
from cms.schema.site_schema import lock_site
from tests import mcp_client
from tests.admin_client import form_values, signed_in
from tests.api_client import SHOP, Caller, nothing_written, ok, problem
from tests.change_sets import SETS, propose, update
from tests.concurrency import at_once
from tests.conftest import SETUP
from tests.locks import long_write

pytestmark = pytest.mark.usefixtures("short_waits")
on_sqlite_only = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL defers no stop.")


def events(name):
    make_deferred_writes()
    return list(Event.objects.filter(name=name).values_list("author_name", flat=True))


def capped(make_agent, **caps):
    limits = {name: {"limit": limit, "period": "1h"} for name, limit in caps.items()}
    return make_agent(name="bot", product="read,update", credential={"caps": limits})


def test_everyone_reads_and_an_agents_reads_are_logged(operator, live_mug, make_agent):
    agent, browser = capped(make_agent, calls_per_period=9), signed_in("operator")
    change_set = propose(agent, update(live_mug, price=14))
    ok(operator.patch(SHOP, delivery={"product": {"public": True}}))
    pages = [
        "",
        "sites/shop/content/product/",
        f"sites/shop/entries/{live_mug['id']}/",
        "credentials/",
        "account/",
        "people/editor/",
    ]
    with long_write():
        ok(agent.get(live_mug))
        mcp_client.answer(agent, "get_entry", id=live_mug["id"])
        ok(operator.get(f"{SETS}/{change_set['id']}"))
        ok(Caller().get(f"/delivery/shop/product/{live_mug['id']}"))
        assert Client().get("/healthz").status_code == 200
        assert [browser.get(f"/admin/{each}", follow=True).status_code for each in pages] == [200] * len(
            pages
        )
        logged = operator.list(f"/credentials/{agent.credential.id}/calls")
    assert [each["tool"] for each in logged] == ["get_entry", "get_entry", "propose_changes"]


def test_the_calls_cap_is_exact_and_each_refusal_gets_one_event(mug, make_agent):
    agent = capped(make_agent, calls_per_period=3)
    with long_write():
        answers = at_once(*[lambda: Caller(agent.token).get(mug).status_code] * 6)
    assert Counter(answers) == {200: 3, 429: 3}
    assert (
        events("agent.calls_per_period_exceeded") == events("agent.calls_per_period_exceeded") == ["bot"] * 3
    )


def test_a_write_is_told_to_try_again_and_spends_nothing(editor, mug, make_agent, caplog):
    agent, change = capped(make_agent, entries_per_period=1), {"id": mug["id"], "base_version": 1}
    with nothing_written(), long_write():
        for caller in (editor, agent):
            response = caller.patch(mug, data={"price": 1})
            assert "busy" in problem(response, 503, "unavailable")["detail"]
            assert response["Retry-After"] == "2"
        refused = mcp_client.refused(agent, "update_entry", **change, data={"price": 1})
    assert (refused["code"], refused["retry_after"]) == ("unavailable", 2)
    assert [each.problem for each in Call.objects.all()] == [{"code": "unavailable"}] * 2
    assert (room.seated, [each for each in caplog.records if each.exc_info]) == (set(), [])
    agent.update(mug, price=1)


def test_a_write_that_is_out_of_scope_or_over_a_cap_is_refused_all_the_same(price_bot, mug, make_agent):
    spent = capped(make_agent, entries_per_period=0)
    with long_write():
        problem(price_bot.patch(mug, data={"name": "Cup"}), 403, "agent_scope_denied")
        problem(spent.patch(mug, data={"price": 1}), 429, "agent_cap_exceeded")
        problem(spent.post(SETS, operations=[update(mug, price=1)]), 429, "agent_cap_exceeded")
    assert events("agent.entries_per_period_exceeded") == ["bot"] * 2


@pytest.mark.parametrize("who", ["agent", "person"])
def test_a_first_refusal_does_not_wait_for_the_lock(settings, editor, price_bot, mug, who):
    settings.REMIT_LOCK_WAIT_SECONDS = 1
    rehearsals._refused.clear()
    with nothing_written(), long_write():
        if who == "agent":
            problem(price_bot.patch(mug, data={"name": "Cup"}), 403, "agent_scope_denied")
        else:
            problem(editor.patch(mug, data={"price": "cheap"}), 400, "invalid")
            problem(editor.patch(SHOP, name="Store"), 403, "forbidden")
    # It would be, had a wait run its whole length.
    assert room.stalled_until == 0


@pytest.mark.skipif(connection.vendor != "sqlite", reason="On PostgreSQL it waits only for its own entries.")
def test_a_small_dry_run_that_meets_the_lock_is_done_on_a_copy(editor, price_bot, mug, tmp_path):
    body = {"base_version": 1, "data": {"price": 1}}
    call_command("schema", "pull", "--site", "shop", tmp_path, stdout=StringIO())
    (tmp_path / "types/note.json").write_text(
        '{"name": "note", "fields": [{"name": "text", "kind": "text"}]}'
    )
    with nothing_written(), long_write():
        for caller in (editor, price_bot):
            assert ok(caller.send("PATCH", mug, body=body, query={"dry_run": "true"}))["data"]["price"] == 1
        call_command("schema", "apply", "--site", "shop", tmp_path, "--dry-run", stdout=(said := StringIO()))
    assert "type `note`" in said.getvalue()


def test_a_write_outwaits_a_holder_for_which_its_first_try_gave_up(settings, editor, mug, monkeypatch):
    settings.REMIT_LOCK_WAIT_SECONDS, snapshot = 1, rehearsals.read_snapshot
    with ExitStack() as holder:
        holder.enter_context(long_write())
        monkeypatch.setattr(rehearsals, "read_snapshot", lambda: holder.close() or snapshot())
        assert editor.update(mug, price=1)["version"] == 2


def test_an_agent_that_repeats_what_was_refused_takes_no_lock(price_bot, mug):
    statements = []

    def watch(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    for takes_lock in (True, False):
        statements.clear()
        with connection.execute_wrapper(watch):
            problem(price_bot.patch(mug, data={"name": "Cup"}), 403, "agent_scope_denied")
        assert any("IMMEDIATE" in each or "advisory" in each for each in statements) == takes_lock
    price_bot.update(mug, price=1)
    assert price_bot.credential.id not in rehearsals._refused


def test_a_tripwire_pauses_at_once_and_its_incident_follows(make_agent, operator):
    agent = make_agent(product="read", credential={"tripwire": {"denials": 2, "period": "1h"}})
    with long_write():
        answers = [agent.get(f"{SHOP}/types/page/entries").status_code for _ in range(3)]
    assert answers == [403, 403, 401]
    ok(operator.post(f"/credentials/{agent.credential.id}/revoke"))
    assert (events("credential.paused"), Incident.objects.count()) == (["tripwire"], 1)


@pytest.mark.parametrize(
    ("route", "status", "event"),
    [
        ("credentials/{}/pause", "paused", "credential.paused"),
        ("credentials/{}/revoke", "revoked", "credential.revoked"),
        ("agents/pause", "paused", "agents.paused"),
    ],
)
def test_a_stop_holds_at_once_and_is_recorded_once(operator, price_bot, clock, route, status, event):
    route, browser = route.format(price_bot.credential.id), signed_in("operator")
    button = f"/admin/{route.replace('agents/pause', 'credentials/pause-all')}/"
    with long_write():
        ok(operator.send("POST", f"/{route}", query={}, headers={"Idempotency-Key": "stop"}))
        assert problem(price_bot.get("/me"), 401, "credential_refused")["reason"] == status
        assert ok(operator.get("/credentials/price-bot"))["status"] == status
        assert ok(operator.get("/agents"))["paused"] == (event == "agents.paused")
        assert browser.post(button, {"csrfmiddlewaretoken": "any"}).status_code == 302
    assert events(event) == ["operator"]
    clock.advance(minutes=1)
    assert (events(event), DeferredWrite.objects.count()) == (["operator"], 0)
    assert Credential.objects.get().status == status


def test_a_token_is_revoked_at_once_and_that_is_recorded_once(operator, editor, live_mug, clock):
    browser, form = signed_in("operator"), {"csrfmiddlewaretoken": "any"}
    ok(operator.patch(SHOP, delivery={"product": {"public": False}}))
    by_rest, by_button = (ok(operator.post(f"{SHOP}/delivery-tokens"), 201) for _ in range(2))
    own, secret = create_token(SETUP, "operator")

    def statuses():
        readers = [Caller(each["token"]).get("/delivery/shop/product") for each in (by_rest, by_button)]
        return [each.status_code for each in (*readers, Caller(secret).get("/me"), editor.get("/me"))]

    assert statuses() == [200] * 4
    with long_write():
        assert ok(operator.delete(f"{SHOP}/delivery-tokens/{by_rest['id']}"))["revoked_at"]
        for page in (
            f"sites/shop/delivery/tokens/{by_button['id']}",
            f"account/tokens/{own.id}",
            "people/editor/tokens",
        ):
            assert browser.post(f"/admin/{page}/revoke/", form).status_code == 302
        assert statuses() == [401] * 4
        assert own.id not in browser.get("/admin/account/").content.decode()
    for _ in range(2):
        assert events("token.revoked") == events("delivery_token.revoked") == ["operator"] * 2
        clock.advance(minutes=1)
    assert (statuses(), DeferredWrite.objects.count()) == ([401] * 4, 0)


@on_sqlite_only
def test_a_deferred_stop_outlasts_other_changes_but_not_resuming(operator, price_bot):
    with long_write():
        ok(operator.post("/credentials/price-bot/pause"))
        ok(operator.post("/agents/pause"))
    ok(operator.patch("/credentials/price-bot", description="Prices"))
    ok(operator.post("/agents/resume"))
    assert price_bot.get("/me").status_code == 401
    ok(operator.post("/credentials/price-bot/resume"))
    assert events("credential.paused") == events("agents.paused") == ["operator"]
    ok(price_bot.get("/me"))


@on_sqlite_only
def test_a_deferred_stop_ends_the_agents_own_long_write_or_waits_for_its_commit(price_bot):
    credential = price_bot.credential

    def is_free():
        with process_lock(f"{stops.CREDENTIAL_LOCKS} {credential.id}", wait=False) as held:
            return held

    with transaction.atomic():
        check_active(credential)
        assert at_once(is_free) == [False]
    assert is_free()
    with transaction.atomic():
        at_once(lambda: pause_credential(SETUP, credential.id))
        with pytest.raises(CredentialRefused):
            check_active(credential)


def test_the_admin_keeps_a_form_to_send_it_again(editor, mug):
    browser, address = signed_in("editor"), f"/admin/sites/shop/entries/{mug['id']}/"
    typed = form_values(browser.get(address), "entry-form") | {"data.name": '<b>"Big"</b> mug'}
    with long_write():
        busy = browser.post(address, typed)
        secret = browser.post("/admin/account/", {"csrfmiddlewaretoken": "any", "password": "hunter-2"})
    assert (busy.status_code, busy["Retry-After"]) == (503, "2")
    assert b"hunter-2" not in secret.content
    assert browser.post(address, form_values(busy, "try-again")).status_code == 302
    assert editor.data(mug)["name"] == '<b>"Big"</b> mug'


def test_half_of_the_threads_may_wait_and_the_rest_hardly_once_that_has_failed(settings):
    settings.REMIT_THREADS, settings.REMIT_LOCK_WAIT_SECONDS = 4, 100
    with waiting(Patience.REQUEST):
        first, second, third, fourth = (LockWait() for _ in range(4))
    assert [each.seconds() for each in (first, second, third)] == [100, 100, 10]
    third.end(in_vain=True)
    assert fourth.seconds() == 1
    first.end()
    assert fourth.seconds() == 100
    assert LockWait().seconds() == 600
    with waiting(Patience.REQUEST):
        note_commit()
        assert LockWait().seconds() == 1000
    second.end(), fourth.end()


def test_a_job_outwaits_what_a_request_gives_up_on(shop):
    def write():
        with transaction.atomic():
            return lock_site(SETUP, "shop").slug

    held, given_up = Signal(), Signal()

    def hold():
        with long_write():
            held.set()
            given_up.wait(60)

    def request():
        held.wait(60)
        for _ in range(3):
            with waiting(Patience.REQUEST), pytest.raises(OperationalError):
                write()
        given_up.set()

    assert at_once(hold, request, lambda: held.wait(60) and write())[2] == "shop"
