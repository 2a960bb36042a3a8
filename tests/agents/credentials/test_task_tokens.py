from datetime import timedelta

import orjson
import pytest

from agents.calls.models import Call
from agents.credentials.jobs import delete_expired_task_tokens
from agents.credentials.models import TaskToken
from agents.permissions import task_tokens
from agents.permissions.token_lookup import get_agent_by_token
from cms.core.db.sql import insert_rows
from cms.core.errors import Invalid, NotFound, TooLarge
from cms.core.ids import new_id
from tests.api_client import SHOP, Caller, faults, nothing_written, ok, problem, refusal
from tests.change_sets import SETS, at, release
from tests.mcp_client import answer, listed_tools, refused, rpc

READ, WRITE = {"operations": ["read"]}, {"operations": ["read", "update"]}
PRODUCTS = f"{SHOP}/types/product/entries"


def ask(holder, *, expires_in=600, scope=None, **types):
    return holder.post(
        "/me/tokens", scope={"sites": ["shop"], "types": types} | (scope or {}), expires_in=expires_in
    )


def mint(holder, **asked):
    return Caller(ok(ask(holder, **asked), 201)["token"])


def only(entry):
    return WRITE | {"entries": [entry["id"]], "read_entries": [entry["id"]]}


def reason(caller):
    assert rpc(caller, "tools/list").status_code == 401
    return problem(caller.get("/me"), 401, "credential_refused")["reason"]


@pytest.fixture
def bot(make_agent):
    return make_agent(name="bot", product="read,update", category="read")


def test_a_token_for_one_entry_changes_it_and_finds_no_other(editor, bot):
    kitchen = editor.create("category", name="Kitchen")
    mug, jug = (
        editor.create("product", name=f"Blue {each}", category=kitchen["id"]) for each in ("mug", "jug")
    )
    task = mint(bot, product=only(mug), category=READ)

    assert task.update(mug, price=14)["data"]["price"] == 14
    answer(task, "update_entry", id=mug["id"], base_version=2, data={"price": 15})
    with nothing_written():
        for response in (task.get(jug), task.get(jug, "/history"), task.patch(jug, data={"price": 1})):
            problem(response, 404, "not_found")
        assert refused(task, "get_entry", id=jug["id"])["status"] == 404
    for caller, count in ((bot, 2), (task, 1)):
        for response in (
            caller.get(PRODUCTS, count="true"),
            caller.get(f"{SHOP}/search", q="blue", count="true"),
            caller.get(kitchen, "/where-used", count="true"),
        ):
            assert (len(ok(response)["results"]), response.json()["count"]) == (count, count)
            assert (jug["id"] in response.text) == (caller is bot)
    assert [each["id"] for each in answer(task, "list_entries", type="product")["results"]] == [mug["id"]]


def test_a_token_cannot_widen_itself(editor, bot, mug):
    jug = editor.create("product", name="Jug")
    task = mint(bot, product=only(mug) | {"fields": ["price"]})
    wider = mint(
        task, **{"*": {"operations": ["read", "create", "update", "delete"]}}, scope={"sites": ["*"]}
    )
    with nothing_written():
        problem(wider.get(jug), 404, "not_found")
        assert refusal(wider.patch(mug, data={"name": "Cup"}))["part"] == "fields"
        assert refusal(wider.delete(mug))["part"] == "operation"
        assert refusal(wider.get(f"{SHOP}/types/category"))["part"] == "type"
    assert ok(wider.get("/me"))["scope"] == ok(task.get("/me"))["scope"]


def test_it_is_judged_against_the_credential_as_it_now_is(operator, bot, mug):
    task = mint(bot, product=only(mug))
    ok(operator.patch("/credentials/bot", scope={"sites": ["shop"], "types": {"product": READ}}))
    assert refusal(task.patch(mug, data={"price": 1}))["part"] == "operation"
    assert "update_entry" not in listed_tools(task)


@pytest.mark.parametrize(("move", "why"), [("pause", "paused"), ("revoke", "revoked"), ("rotate", "unknown")])
def test_it_stops_with_its_credential(operator, bot, move, why):
    task = mint(bot, product=READ)
    child = mint(task, product=READ)
    ok(operator.post(f"/credentials/bot/{move}"))
    assert (reason(task), reason(child)) == (why, why)


def test_it_outlives_neither_its_parent_nor_its_credential(operator, bot, clock):
    short, long = (mint(bot, product=READ, expires_in=seconds) for seconds in (60, 86_400))
    child = mint(short, product=READ, expires_in=86_400)
    assert ok(child.get("/me"))["expires_at"] == ok(short.get("/me"))["expires_at"]
    ok(operator.patch("/credentials/bot", expires_at=(clock.now + timedelta(seconds=120)).isoformat()))
    clock.advance(seconds=60)
    assert (reason(short), reason(child)) == ("expired", "expired")
    ok(long.get("/me"))
    clock.advance(seconds=60)
    assert reason(long) == "expired"


def test_what_is_hidden_gets_the_same_answer_as_what_does_not_exist(editor, make_agent, mug):
    jug, absent = editor.create("product", name="Jug", sku="JUG"), new_id()
    bot = make_agent(product=READ | {"read_fields": ["name", "sku"], "read_where": {"sku": "MUG"}})
    for hidden, made_up, types in [
        ("cost", "cozt", lambda name: {"product": READ | {"read_fields": [name]}}),
        ("cost", "cozt", lambda name: {"product": READ | {"read_where": {f"{name}__gt": 1}}}),
        ("page", "pagx", lambda name: {name: READ}),
        (jug["id"], absent, lambda name: {"product": READ | {"read_entries": [name]}}),
    ]:
        first, second = (str(faults(ask(bot, **types(name)))) for name in (hidden, made_up))
        assert first.replace(hidden, made_up) == second
        assert hidden not in second


def test_a_live_only_agent_cannot_probe_drafts_with_a_token(editor, make_agent, live_mug):
    editor.update(live_mug, price=99)
    draft = editor.create("product", name="Embargoed")
    bot = make_agent(product=READ | {"read_view": "live"})
    assert "has no entry" in str(faults(ask(bot, product=READ | {"read_entries": [draft["id"]]})))
    for limit, found in ((10, 0), (50, 1), (100, 1)):
        assert len(mint(bot, product=READ | {"read_where": {"price__lt": limit}}).list(PRODUCTS)) == found


def test_me_says_what_both_scopes_allow_and_nothing_that_the_token_hides(make_agent, mug):
    grant = WRITE | {"fields": ["price", "cost"], "where": {"cost__lt": 7, "price__lt": 100}}
    bot = make_agent(product=grant, page="read")
    narrower = {"operations": ["read", "update", "delete"], "read_fields": ["name", "price"]}
    made = ok(ask(bot, product=narrower, scope={"tools": ["describe_access", "get_entry"]}), 201)
    me = answer(Caller(made["token"]), "describe_access")
    assert me["scope"]["types"] == {
        "product": WRITE
        | {"read_fields": ["name", "price"], "fields": ["price"], "where": {"price__lt": 100}}
    }
    assert me["in_words"][-1].startswith("Further conditions")
    assert (me["task_token"], me["scope"], me["tools"]) == (made["id"], made["scope"], me["scope"]["tools"])
    assert "cost" not in str(me)


def test_it_shares_the_caps_and_the_log_and_making_it_is_a_call(make_agent, mug):
    bot = make_agent(product="read", credential={"caps": {"calls_per_period": {"limit": 2, "period": "1h"}}})
    task = mint(bot, product=READ)
    ok(task.get(mug))
    for caller in (bot, task):
        problem(caller.get(mug), 429, "agent_cap_exceeded")
    logged = Call.objects.filter(credential=bot.credential, outcome="succeeded").order_by("id")
    assert [each.tool for each in logged] == ["create_task_token", "get_entry"]


def test_making_one_is_no_tool_and_only_for_agents(bot, operator):
    assert not [name for name in listed_tools(bot) if "token" in name]
    assert refused(bot, "create_task_token", scope={})["part"] == "tool"
    problem(ask(operator, product=READ), 403, "forbidden")
    assert not TaskToken.objects.exists()


def test_two_tokens_share_no_idempotency_key(bot, mug):
    def send(caller, price):
        body = {"base_version": "latest", "data": {"price": price}}
        return caller.send("PATCH", mug, body=body, headers={"Idempotency-Key": "one"})

    callers = [bot, mint(bot, product=WRITE), mint(bot, product=WRITE)]
    assert [ok(send(caller, price))["version"] for price, caller in enumerate(callers)] == [2, 3, 4]
    assert send(callers[1], 1)["Idempotent-Replayed"] == "true"


def test_a_dry_run_makes_none(bot):
    assert ok(bot.send("POST", "/me/tokens", body={"scope": {}}, query={"dry_run": "true"}))["token"] is None
    assert not TaskToken.objects.exists()


def test_only_working_tokens_count_toward_the_limit_and_old_ones_are_deleted(bot, clock, monkeypatch):
    monkeypatch.setattr(task_tokens, "MOST_TASK_TOKENS", 2)
    mint(bot, expires_in=1)
    kept = mint(bot, expires_in=86_400)
    problem(ask(bot), 413, "too_large")
    clock.advance(hours=2)
    mint(bot)
    delete_expired_task_tokens.call()
    assert TaskToken.objects.count() == 2
    ok(kept.get("/me"))


def test_admitting_one_is_one_statement(bot, django_assert_num_queries):
    child = mint(mint(bot, product=READ), product=READ)
    with django_assert_num_queries(1):
        assert len(get_agent_by_token(child.token).scopes) == 3


def test_two_tokens_share_no_change_set_and_a_set_outlives_its_token(editor, bot, live_mug):
    first, second = mint(bot, product=only(live_mug)), mint(bot, product=WRITE)
    update = {"op": "update", "entry": live_mug["id"], "base_version": 1, "data": {"price": 14}}
    proposed = ok(first.post(SETS, operations=[update], submit=True), 201)
    problem(second.get(at(proposed)), 404, "not_found")
    assert [len(each.list(SETS)) for each in (first, second, bot)] == [1, 0, 1]
    TaskToken.objects.all().delete()
    ok(release(editor, proposed))
    assert editor.data(live_mug, view="live")["price"] == 14


def test_a_token_made_before_its_credential_became_live_only_sees_no_sign_of_drafts(
    editor, operator, bot, live_mug
):
    task = mint(bot, product=READ | {"read_where": {"price__lt": 50}})
    live_only = {"sites": ["shop"], "types": {"product": READ | {"read_view": "live"}}}
    ok(operator.patch("/credentials/bot", scope=live_only))
    editor.update(live_mug, price=99)
    assert task.data(live_mug)["price"] == 12.5
    assert len(task.list(PRODUCTS)) == len(task.list(f"{SHOP}/search", q="mug")) == 1


def test_a_live_only_token_does_not_lift_its_credentials_condition_on_drafts(editor, make_agent, live_mug):
    task = mint(
        make_agent(product=READ | {"read_where": {"price__lt": 50}}), product=READ | {"read_view": "live"}
    )
    editor.update(live_mug, price=99)
    problem(task.get(live_mug), 404, "not_found")


def test_a_refusal_by_the_credential_names_no_site_or_type_that_the_token_hides(operator, make_agent):
    ok(operator.post("/sites", slug="secret", name="Secret"), 201)
    bot = make_agent(product="read,update", page="read,update", scope={"sites": ["shop", "secret"]})
    task = mint(bot, product=WRITE | {"operations": ["read", "create", "update"]})
    assert refusal(task.get("/sites/other/types"))["allowed"] == ["shop"]
    assert refusal(task.get(f"{SHOP}/types/category"))["allowed"] == ["product"]
    hidden, made_up = (task.post(f"{SHOP}/types/{name}/entries", data={}).text for name in ("page", "pagx"))
    assert hidden.replace("page", "pagx") == made_up


def test_a_refusal_by_the_credential_names_no_field_that_the_token_hides(editor, make_agent):
    cheap, dear = (editor.create("product", name="Mug", price=9, cost=cost) for cost in (3, 8))
    grant = WRITE | {"fields": ["price", "cost"], "where": {"cost__lt": 7, "price__lt": 100}}
    task = mint(make_agent(product=grant), product=WRITE | {"read_fields": ["name", "price"]})
    by_field, by_condition = task.patch(cheap, data={"name": "Cup"}), task.patch(dear, data={"price": 1})
    assert refusal(by_field)["allowed"] == ["price"]
    assert problem(by_condition, 403, "agent_scope_denied")["where"] == {"price__lt": 100}
    assert "cost" not in by_field.text + by_condition.text


@pytest.mark.parametrize("member", ["read_entries", "read_where"])
def test_nothing_names_an_entry_of_the_credentials_that_the_token_hides(editor, make_agent, mug, member):
    hidden = editor.create("product", name="Jug", price=99)
    limits = {"read_entries": [mug["id"]], "read_where": {"price__lt": 50}}
    task = mint(
        make_agent(product=WRITE | {"entries": [hidden["id"]]}), product=WRITE | {member: limits[member]}
    )
    refused_write = task.patch(mug, data={"price": 1})
    assert refusal(refused_write)["part"] == "entries"
    assert hidden["id"] not in refused_write.text + task.get("/me").text


def test_a_task_token_ends_with_its_credential_and_has_no_upload_hosts_nor_request_access(make_agent, clock):
    bot = make_agent(product="read", credential={"upload_hosts": ["cdn.example.com"]})
    whole = bot.actor
    _, second = (ok(bot.post("/me/tokens", scope={}, **each), 201) for each in ({"expires_in": 1}, {}))
    stored = TaskToken.objects.get(id=second["id"])
    assert (stored.expires_at, "expires_at" in second) == (clock.now + timedelta(hours=1), True)
    narrowed = whole.with_task_token(stored)
    assert [(each.upload_hosts, "request_access" in each.tools) for each in (whole, narrowed)] == [
        (["cdn.example.com"], True),
        ((), False),
    ]
    whole.expires_at = clock.now
    assert whole.with_task_token(stored).expires_at == clock.now
    with pytest.raises(NotFound):
        task_tokens.task_token_document(whole, new_id())


def test_create_task_token_keeps_to_its_limits_and_counts_its_bytes(bot, make_agent, monkeypatch):
    def refused_limit(agent):
        with pytest.raises(TooLarge) as refused:
            task_tokens.create_task_token(agent, {"scope": {}})
        return refused.value.members["limit"]

    assert "expires_in" in faults(ask(bot, expires_in=86_401))
    nothing, agent = {"sites": [], "types": {}}, bot.actor
    stored, _ = task_tokens.create_task_token(agent.narrowed([nothing] * 4), {"scope": {}})
    assert refused_limit(agent.narrowed([nothing] * 5)) == 5
    assert refused_limit(agent.narrowed([{"sites": ["s" * 128 * 1024]}])) == 128 * 1024
    size = len(orjson.dumps(stored.scopes))
    assert ok(bot.get("/me"))["caps"]["bytes_per_period"]["used"] == size
    monkeypatch.setattr(task_tokens, "TASK_SCOPE_BYTES", size)
    task_tokens.create_task_token(agent.narrowed([nothing] * 4), {"scope": {}})


def test_a_new_task_token_expires_in_a_second_to_a_day_and_by_default_in_an_hour(bot, clock):
    def seconds(**sent):
        made, _ = task_tokens.create_task_token(bot.actor, {"scope": {}} | sent)
        return (made.expires_at - clock.now).total_seconds()

    assert [seconds(expires_in=1), seconds(), seconds(expires_in=86_400)] == [1, 3600, 86_400]
    for refused_seconds in (0, 86_401):
        with pytest.raises(Invalid):
            seconds(expires_in=refused_seconds)


def test_the_most_task_tokens_are_ten_thousand_and_those_from_before_a_rotation_do_not_count(bot):
    made, _ = task_tokens.create_task_token(bot.actor, {"scope": {}})
    columns = [field.attname for field in TaskToken._meta.concrete_fields]
    same = vars(made) | {
        "scopes": "[]",
        "expires_at": "2999-01-01 00:00:00",
        "created_at": "2020-01-01 00:00:00",
    }
    rows = [[(same | {"id": new_id(), "token_hash": str(n)})[each] for each in columns] for n in range(9_999)]
    insert_rows(TaskToken, columns, rows)
    with pytest.raises(TooLarge, match="10,000"):
        task_tokens.create_task_token(bot.actor, {"scope": {}})
    TaskToken.objects.filter(id=made.id).update(credential_token_hash="rotated")
    task_tokens.create_task_token(bot.actor, {"scope": {}})
