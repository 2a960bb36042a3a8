from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest
from django.db import connection, connections, transaction
from hypothesis import given
from hypothesis import strategies as st

from agents.calls.cap_enforcement import settle
from agents.calls.models import Call
from agents.calls.sliding_window import SlidingWindow
from cms.changesets.proposals.actions import open_change_set
from cms.core.actor import Cap
from cms.core.db.side_database import SIDE
from cms.core.errors import CapExceeded
from cms.core.ids import new_id
from cms.core.models import Event
from cms.entries.models import Entry
from tests.api_client import SHOP, ok, problem

PRODUCTS = f"{SHOP}/types/product/entries"


def exceeded(response):
    return problem(response, 429, "agent_cap_exceeded")


def in_parallel(count, work):
    def run(number):
        try:
            return work(number)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def test_calls_past_the_cap_are_refused_and_do_not_count(capped, operator, calls_of, clock):
    agent = capped(calls_per_period=(2, "1h"))
    ok(agent.get(PRODUCTS))
    for _ in range(3):
        clock.advance(minutes=10)
        response = agent.get(PRODUCTS)
    assert exceeded(response) | {"title": ""} == {
        "type": "urn:remit:problem:agent_cap_exceeded",
        "status": 429,
        "code": "agent_cap_exceeded",
        "title": "",
        "detail": "This credential's cap `calls_per_period` is 2 in 1h. It has used 2. Try again in 1,800 s.",
        "cap": "calls_per_period",
        "limit": 2,
        "period": "1h",
        "retry_after": 1800,
    }
    assert response["Retry-After"] == "1800"
    assert [call["outcome"] for call in calls_of(agent)] == ["succeeded", "succeeded", "refused", "refused"]
    events = operator.list(f"{SHOP}/events", name="agent.calls_per_period_exceeded")
    assert [event["credential"] for event in events] == [agent.credential.id] * 2

    clock.advance(minutes=29, seconds=59)
    assert exceeded(agent.get(PRODUCTS))["retry_after"] == 1
    clock.advance(seconds=1)
    ok(agent.get(PRODUCTS))
    assert exceeded(agent.get(PRODUCTS))["retry_after"] == 600


def test_of_fifty_parallel_calls_to_two_servers_exactly_ten_run(start_server, capped):
    agent = capped(calls_per_period=(10, "1h"))
    servers = [start_server(env={"REMIT_THREADS": "8"}, wait=False) for _ in range(2)]
    urls = [server.wait_until_ready().url for server in servers]
    with httpx.Client(headers={"Authorization": f"Bearer {agent.token}"}, timeout=60) as client:
        answers = in_parallel(50, lambda n: client.post(f"{urls[n % 2]}/api/v1{PRODUCTS}", json={"data": {}}))
    assert Counter(answer.status_code for answer in answers) == {201: 10, 429: 40}
    assert Entry.objects.count() == 10
    assert Counter(Call.objects.values_list("outcome", flat=True)) == {"succeeded": 10, "refused": 40}
    assert Event.objects.filter(name="agent.calls_per_period_exceeded").count() == 40


def test_parallel_transactions_that_spend_in_any_order_are_exact(transactional_db, capped):
    agent = capped(entries_per_period=(5, "1h"))

    def write(number):
        actor = agent.actor
        try:
            with transaction.atomic():
                for cap in [Cap.ENTRIES, Cap.BYTES][:: 1 if number % 2 else -1]:
                    actor.spend(cap, 1)
        except CapExceeded:
            return 0
        return 1

    assert sum(in_parallel(12, write)) == 5
    assert agent.actor.describe()["caps"]["bytes_per_period"]["used"] == 5


def test_denied_and_failed_calls_and_dry_runs_count(capped):
    agent = capped(calls_per_period=(4, "1h"))
    assert agent.get(f"{SHOP}/types/page/entries").status_code == 403
    assert agent.get(PRODUCTS, nonsense=1).status_code == 400
    ok(agent.send("POST", PRODUCTS, body={"data": {}}, query={"dry_run": "true"}))
    assert ok(agent.get("/me"))["caps"] == {
        "calls_per_period": {"limit": 4, "period": "1h", "used": 4, "remaining": 0},
        "bytes_per_period": {"limit": 1024**3, "period": "1d", "used": 0, "remaining": 1024**3},
    }
    exceeded(agent.get("/me"))


def test_a_write_past_the_entries_cap_leaves_only_its_record(capped, calls_of):
    agent = capped(entries_per_period=(1, "1d"), calls_per_period=(10, "1h"))
    agent.create("product", name="One")
    events = set(Event.objects.values_list("id", flat=True))
    assert exceeded(agent.post(PRODUCTS, data={"name": "Two"}))["cap"] == "entries_per_period"
    assert Entry.objects.count() == 1
    assert [event.name for event in Event.objects.exclude(id__in=events)] == [
        "agent.entries_per_period_exceeded"
    ]
    assert calls_of(agent)[-1]["problem"]["cap"] == "entries_per_period"
    assert ok(agent.get("/me"))["caps"]["calls_per_period"]["used"] == 2


def test_what_could_never_fit_is_not_told_to_wait(capped):
    response = capped(bytes_per_period=(100, "1h")).post(PRODUCTS, data={"name": "x" * 150})
    assert exceeded(response)["retry_after"] is None
    assert "Waiting will not help" in response.json()["detail"]
    assert "Retry-After" not in response
    exceeded(capped(calls_per_period=(0, "1h")).get("/me"))


def test_a_cap_with_no_period_bounds_the_total_held(capped):
    actor = capped(operations_per_change_set=3).actor
    actor.spend(Cap.OPERATIONS_PER_CHANGE_SET, 3)
    actor.spend(Cap.OPERATIONS_PER_CHANGE_SET, 3)
    with pytest.raises(CapExceeded, match="`operations_per_change_set` is 3, and this would make 4"):
        actor.spend(Cap.OPERATIONS_PER_CHANGE_SET, 4)


def test_a_changed_cap_binds_from_the_next_call(capped, operator, clock):
    agent = capped(calls_per_period=(5, "1h"))
    for _ in range(4):
        ok(agent.get("/me"))
        clock.advance(minutes=1)
    caps = {"calls_per_period": {"limit": 2, "period": "1h"}}
    ok(operator.patch(f"/credentials/{agent.credential.id}", caps=caps))
    # Three of the four must leave the window first.
    assert exceeded(agent.get("/me"))["retry_after"] == 58 * 60


def test_model_spend_is_reserved_then_settled_in_its_place(capped, operator, calls_of, clock):
    agent = capped(llm_spend_per_period=(0.1, "1h"))
    actor = agent.actor
    first = actor.reserve(80_000)
    with pytest.raises(CapExceeded, match=r"is \$0.1 in 1h. It has used \$0.08, and this needs \$0.03"):
        actor.reserve(30_000)
    clock.advance(minutes=30)
    actor.reserve(20_000)
    settle(first, 10_000)
    assert [(call["tool"], call["outcome"]) for call in calls_of(agent)] == [("model_request", "refused")]
    me = ok(agent.get("/me"))
    assert me["caps"]["llm_spend_per_period"] == {
        "limit": 0.1,
        "period": "1h",
        "used": 0.03,
        "remaining": 0.07,
    }
    clock.advance(minutes=31)
    assert ok(agent.get("/me"))["llm_spend"] == {"dollars": 0.02, "period": "1h"}
    assert ok(operator.get(f"/credentials/{agent.credential.id}/usage"))["llm_spend"] == 0.03


def test_model_spend_is_counted_with_no_cap(price_bot):
    settle(price_bot.actor.reserve(5), 7)
    assert ok(price_bot.get("/me"))["llm_spend"] == {"dollars": 0.000007, "period": "30d"}


def test_parallel_reservations_never_pass_the_cap(transactional_db, capped):
    agent = capped(llm_spend_per_period=(1, "1h"))

    def request(_):
        try:
            return agent.actor.reserve(300_000).amount
        except CapExceeded:
            return 0

    assert sum(in_parallel(10, request)) == 900_000


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 7), st.none() | st.integers(0, 7)), max_size=14))
def test_a_window_agrees_with_a_plain_list_of_draws(db, clock, steps):
    period, draws = timedelta(minutes=1), []
    with transaction.atomic():
        window = SlidingWindow(new_id(), "any", 10, period)
        for seconds, amount, amended in steps:
            clock.advance(seconds=seconds)
            used = sum(each["amount"] for each in draws if each["at"] > clock.now - period)
            assert window.used_and_wait()[0] == used
            tick = window.draw(amount)
            assert (tick is not None) == (used + amount <= 10)
            if tick is not None:
                draws.append({"at": clock.now, "amount": amount, "tick": tick})
            if amended is not None and draws:
                earlier = draws[seconds % len(draws)]
                window.amend(earlier["tick"], amended)
                earlier["amount"] = amended


def test_a_capped_and_logged_read_takes_few_statements(capped, mug, editor, django_assert_num_queries):
    agent = capped(calls_per_period=(2, "1h"))
    ok(agent.get(mug))
    # Token and site, cap, entry, proposals and log. On SQLite the cap and the log take two each, and stops one.
    with (
        django_assert_num_queries(5, connection=connections[SIDE]),
        django_assert_num_queries(5 if connection.vendor == "postgresql" else 3),
    ):
        ok(agent.get(mug))


def propose(agent, operations=1):
    creates = [{"op": "create", "type": "product", "data": {"name": "New"}}] * operations
    return agent.post(f"{SHOP}/change-sets", operations=creates)


@pytest.mark.parametrize(
    ("cap", "setting"),
    [("change_sets_per_period", (1, "1h")), ("open_change_sets", 1), ("entries_per_period", (3, "1h"))],
)
def test_a_second_change_set_meets_its_cap(capped, cap, setting):
    agent = capped(**{cap: setting})
    ok(propose(agent, 2), 201)
    assert exceeded(propose(agent, 2))["cap"] == cap
    assert (
        len(agent.list(f"{SHOP}/change-sets"))
        == len(agent.list(f"{SHOP}/events", name=f"agent.{cap}_exceeded"))
        == 1
    )


def test_withdrawing_a_change_set_makes_room_for_another(capped):
    agent = capped(open_change_sets=1, operations_per_change_set=2)
    assert exceeded(propose(agent, 3))["cap"] == "operations_per_change_set"
    first = ok(propose(agent), 201)
    assert ok(agent.get("/me"))["caps"]["open_change_sets"] == {"limit": 1, "used": 1, "remaining": 0}
    ok(agent.post(f"{SHOP}/change-sets/{first['id']}/withdraw"))
    ok(propose(agent), 201)


def test_change_sets_opened_at_once_stay_within_the_cap(transactional_db, capped, shop):
    agent = capped(open_change_sets=3)

    def open_one(_):
        try:
            return bool(open_change_set(agent.actor, shop))
        except CapExceeded:
            return False

    assert sum(in_parallel(12, open_one)) == 3
