import sqlite3

import pytest
from django.db import OperationalError

from agents.calls.jobs import forget_old_calls
from agents.calls.log import CallInProgress
from agents.calls.models import Call, Usage
from cms.core.db.side_database import SIDE
from cms.core.errors import ScopeDenied
from cms.core.models import Event
from tests.api_client import SHOP, faults, ok, problem

PRODUCTS = f"{SHOP}/types/product/entries"


def test_a_call_is_kept_with_its_outcome_and_the_versions_that_it_wrote(price_bot, mug, calls_of):
    price_bot.update(mug, price=14)
    price_bot.patch(mug, data={"name": "Cup"})
    price_bot.patch(mug, data={"price": "dear"})
    price_bot.post(mug, "/publish", version=2)
    price_bot.get("/credentials")
    calls = calls_of(price_bot)
    denial = {"code": "agent_scope_denied", "content_type": "product", "part": "fields", "refused": ["name"]}
    assert [(call["tool"], call["outcome"], call["problem"]) for call in calls] == [
        ("update_entry", "succeeded", None),
        ("update_entry", "denied", denial | {"entry": mug["id"]}),
        ("update_entry", "failed", {"code": "invalid"}),
        ("publish", "denied", {"code": "agent_review_denied"}),
        ("closed_route", "denied", {"code": "agent_scope_denied", "part": "tool", "refused": []}),
    ]
    assert [call["versions"] for call in calls[:2]] == [
        [{"site": "shop", "entry": mug["id"], "version": 2}],
        [],
    ]
    assert all(call["duration_ms"] > 0 for call in calls)


def test_the_log_holds_no_token_no_value_and_no_made_up_name(make_agent, mug, calls_of):
    agent = make_agent(product={"operations": ["read", "update"], "read_fields": ["price"]})
    agent.get("/sites/secret/types")
    agent.get(f"{SHOP}/types/secret/entries")
    agent.get(f"{SHOP}/types/page/entries")
    agent.patch(mug, data={"secret": 1, "name": "secret"})
    agent.patch(mug, data={"price": "secret"})
    agent.get(PRODUCTS, secret="secret")
    actor = agent.actor
    with pytest.raises(ScopeDenied), actor.call("secret"):
        actor.check_tool("secret")
    stored = repr(list(Call.objects.values()))
    assert "secret" not in stored
    assert agent.token not in stored
    kept = [
        (call["problem"].get("refused"), call["problem"].get("unknown_names")) for call in calls_of(agent)
    ]
    assert kept == [([], 1), ([], 1), (["page"], None), (["name"], 1), (None, None), (None, None), ([], 1)]


def test_a_crash_is_a_failed_call(price_bot, calls_of):
    with pytest.raises(ZeroDivisionError), price_bot.actor.call("get_entry"):
        raise ZeroDivisionError
    assert [(each["outcome"], each["problem"]) for each in calls_of(price_bot)] == [
        ("failed", {"code": "server_error"})
    ]


def test_a_write_that_went_through_is_not_reported_as_failed_when_the_log_is(
    price_bot, mug, monkeypatch, caplog
):
    def fail(*_):
        raise OperationalError

    monkeypatch.setattr(CallInProgress, "save", fail)
    assert price_bot.update(mug, price=14)["version"] == 2
    assert "could not be recorded" in caplog.text


def test_a_read_that_cannot_be_recorded_is_not_answered(price_bot, mug, monkeypatch):
    def fail(*_):
        busy = sqlite3.OperationalError()
        busy.sqlite_errorname = "SQLITE_BUSY"
        raise OperationalError from busy

    monkeypatch.setattr(CallInProgress, "save", fail)
    response = price_bot.get(mug)
    assert (response.status_code, response["Retry-After"]) == (503, "2")
    assert "Mug" not in response.text


def test_a_flood_of_refusals_is_counted_after_its_first_hundred(capped, operator, clock):
    agent = capped(calls_per_period=(0, "1h"))
    for _ in range(105):
        agent.get("/me")
    assert Call.objects.count() == Event.objects.filter(name__endswith="_exceeded").count() == 100
    assert ok(operator.get(f"/credentials/{agent.credential.id}/usage"))["by_outcome"]["refused"] == 105
    clock.advance(minutes=61)
    agent.get("/me")
    assert Call.objects.count() == 101


def test_usage_sums_calls_by_tool_outcome_and_day(price_bot, mug, operator, clock):
    price_bot.get(mug)
    clock.advance(days=2)
    price_bot.get(mug)
    price_bot.patch(mug, data={"name": "Cup"})
    route = f"/credentials/{price_bot.credential.id}/usage"
    usage = ok(operator.get(route, days=3))
    assert usage["by_outcome"] == {"succeeded": 2, "failed": 0, "denied": 1, "refused": 0}
    assert [(row["tool"], row["calls"]) for row in usage["by_tool"]] == [
        ("get_entry", 2),
        ("update_entry", 1),
    ]
    assert [(row["succeeded"], row["denied"]) for row in usage["by_day"]] == [(1, 0), (0, 0), (1, 1)]
    assert ok(operator.get(route, days=1))["calls"] == 2


def test_the_log_is_filtered_and_paged(price_bot, mug, operator, calls_of, clock):
    price_bot.patch(mug, data={"name": "Cup"})
    clock.advance(hours=3)
    for _ in range(3):
        price_bot.get(mug)
    assert len({call["id"] for call in calls_of(price_bot, limit=1)}) == 4
    for query, count in [
        ("outcome=denied", 1),
        ("outcome=succeeded", 3),
        ("tool=get_entry", 3),
        ("since=2h", 3),
    ]:
        assert len(calls_of(price_bot, **dict([query.split("=")]))) == count, query
    assert len(calls_of(price_bot, until="2h")) == 1
    route = f"/credentials/{price_bot.credential.id}/calls"
    assert "Did you mean `get_entry`?" in faults(operator.get(route, tool="get_entyr"))["tool"]
    assert "neither a period" in faults(operator.get(route, since="soon"))["since"]


@pytest.mark.parametrize("tail", ["calls", "usage"])
def test_only_operators_read_the_log(price_bot, editor, tail):
    route = f"/credentials/{price_bot.credential.id}/{tail}"
    problem(editor.get(route), 403, "forbidden")
    problem(price_bot.get(route), 403, "agent_scope_denied")


def test_retention_removes_old_calls_but_not_what_a_cap_still_counts(capped, clock, settings, monkeypatch):
    monkeypatch.setattr("agents.calls.jobs._ROWS_AT_ONCE", 1)
    settings.REMIT_CALL_LOG_DAYS = 7
    agent = capped(calls_per_period=(100, "30d"))
    for days in (1, 1, 1, 25, 8, 1):
        ok(agent.get("/me"))
        clock.advance(days=days)
    forget_old_calls.call()
    assert (Call.objects.count(), Usage.objects.using(SIDE).count()) == (1, 3)
    assert ok(agent.get("/me"))["caps"]["calls_per_period"]["used"] == 3

    settings.REMIT_CALL_LOG_DAYS = 0
    clock.advance(days=1000)
    forget_old_calls.call()
    assert Call.objects.count() == 2
