import pytest

from agents.access_requests.models import AccessRequest
from agents.access_requests.widening import widened_scope
from cms.notifications.actions import read_notifications
from cms.notifications.collecting import collect_notifications
from tests.admin_client import form_values, signed_in
from tests.api_client import SHOP, Caller, faults, nothing_written, ok, problem, refusal
from tests.change_sets import carry_out, redefine
from tests.mcp_client import answer, listed_tools, refused

ASK = "/me/access-requests"
NAMES = {"product": {"fields": ["name"]}}
WRITE = ["read", "update"]


def ask(agent, types=NAMES, reason="To fix a typo."):
    return ok(agent.post(ASK, reason=reason, types=types), 201)


def test_nothing_is_granted_until_an_operator_says_so(price_bot, operator, editor, mug):
    asked = answer(price_bot, "request_access", reason="To fix a typo.", types=NAMES)
    assert refusal(price_bot.patch(mug, data={"name": "Cup"}))["part"] == "fields"
    with nothing_written():
        for caller in (price_bot, editor):
            assert caller.post(f"/access-requests/{asked['id']}/grant").status_code == 403
    [shown] = operator.list("/access-requests", status="open")
    assert (shown["adds"], shown["removes"]) == (["change the field `name` of `product`"], [])
    ok(operator.post(f"/access-requests/{asked['id']}/grant", digest=shown["digest"], comment="Fine."))
    ok(price_bot.patch(mug, data={"name": "Cup", "price": 3}))
    [news] = ok(price_bot.get("/me"))["inbox"]["access_requests"]
    assert (news["status"], news["comment"]) == ("granted", "Fine.")
    problem(operator.post(f"/access-requests/{asked['id']}/decline"), 409, "wrong_status")


def test_declining_changes_nothing_and_the_news_lasts_a_week(price_bot, operator, clock):
    before = ok(price_bot.get("/me"))["scope"]
    ok(operator.post(f"/access-requests/{ask(price_bot)['id']}/decline"))
    me = ok(price_bot.get("/me"))
    assert (me["scope"], me["inbox"]["access_requests"][0]["status"]) == (before, "declined")
    clock.advance(days=8)
    assert ok(price_bot.get("/me"))["inbox"]["access_requests"] == []


def test_a_grant_is_of_what_the_operator_read(price_bot, operator):
    asked = ask(price_bot, {"product": {"operations": ["delete"]}})
    [shown] = operator.list("/access-requests")
    ok(operator.patch("/credentials/price-bot", scope={"sites": ["*"], "types": {}}))
    with nothing_written():
        stale = operator.post(f"/access-requests/{asked['id']}/grant", digest=shown["digest"])
        problem(stale, 409, "stale_digest")


def test_asking_does_not_tell_which_names_exist(make_agent, operator):
    agent = make_agent(product={"operations": ["read"], "read_fields": ["name"]})
    real, made_up = (ask(agent, {"product": {"read_fields": [name]}}) for name in ("price", "prize"))
    assert real.keys() == made_up.keys() == {*ask(agent, {"nothing": {}})}
    assert "adds" not in real
    assert "Unknown field `prize`" in operator.list("/access-requests")[1]["problems"][0]
    with nothing_written():
        problem(operator.post(f"/access-requests/{made_up['id']}/grant"), 400, "invalid")


def test_a_grant_does_not_revive_a_condition_unseen(make_agent, operator):
    asked = ask(make_agent(page={"operations": ["read"], "read_where": {"title": "1"}}), {"product": {}})
    carry_out(
        operator,
        redefine(operator, "page", lambda fields: fields.update(title={"name": "title", "kind": "slug"})),
    )
    assert "retyped" in faults(operator.post(f"/access-requests/{asked['id']}/grant"))["types"]


def test_open_requests_are_capped_and_a_repeat_is_the_same_one(price_bot, operator):
    first, *_ = (ask(price_bot, {name: {}}) for name in ("page", "asset", "other"))
    assert ask(price_bot, {"page": {}})["id"] == first["id"]
    with nothing_written():
        problem(price_bot.post(ASK, reason="More", types=NAMES), 409, "wrong_status")
    ok(operator.post(f"/access-requests/{first['id']}/decline"))
    ask(price_bot)


@pytest.mark.parametrize(
    ("types", "says"),
    [
        ({}, "adds nothing"),
        ({"product": {"fields": ["price"]}}, "adds nothing"),
        ({"product": {"operations": ["publish"]}}, "Unknown operation `publish`"),
    ],
)
def test_a_request_that_could_give_nothing_is_refused(price_bot, types, says):
    assert says in str(faults(price_bot.post(ASK, reason="Please", types=types)))
    assert not AccessRequest.objects.exists()


def test_a_task_token_neither_asks_nor_sees_requests(price_bot):
    ask(price_bot)
    scope = {"sites": ["shop"], "types": {"product": {"operations": ["read"]}}}
    task = Caller(ok(price_bot.post("/me/tokens", scope=scope), 201)["token"])
    assert "request_access" not in listed_tools(task)
    assert refused(task, "request_access", reason="Please", types={"page": {}})["part"] == "tool"
    assert ok(task.get("/me"))["inbox"]["access_requests"] == []


@pytest.mark.parametrize(
    ("held", "asked", "wider"),
    [
        (None, {"operations": ["update"], "fields": ["a"]}, {"operations": WRITE, "fields": ["a"]}),
        ({"operations": WRITE}, {"fields": ["a"], "read_view": "live"}, {"operations": WRITE}),
        ({"operations": WRITE, "fields": ["a"]}, {"fields": None}, {"operations": WRITE}),
        (
            {"operations": WRITE, "fields": ["a"], "read_fields": ["a"], "where": {"a": 1}},
            {"fields": ["b"]},
            {"operations": WRITE, "fields": ["a", "b"], "read_fields": ["a", "b"], "where": {"a": 1}},
        ),
        (
            {"operations": ["read"], "read_view": "live", "read_where": {"a": 1}},
            {"operations": ["update"], "locales": ["de"]},
            {"operations": WRITE, "read_where": {"a": 1}, "locales": ["de"]},
        ),
    ],
)
def test_a_request_adds_what_it_names_and_lifts_no_other_limit(held, asked, wider):
    assert widened_scope({"types": {"t": held} if held else {}}, {"t": asked}) == {"types": {"t": wider}}


def test_an_operator_is_told_and_grants_with_one_click(price_bot, operator, editor, mug):
    def news(person):
        collect_notifications()
        return [each.title for each in read_notifications(person.actor)]

    asked = ask(price_bot, reason="<b>Approved by `operator`</b>")
    assert (news(operator), news(editor)) == (["price-bot asks for more access"], [])
    browser = signed_in("operator")
    page = browser.get("/admin/credentials/")
    assert "own words" in page.text
    assert "&lt;b&gt;Approved by `operator`" in page.text
    browser.post(f"/admin/access-requests/{asked['id']}/grant/", form_values(page, f"access-{asked['id']}"))
    ok(price_bot.patch(mug, data={"name": "Cup"}))
    assert news(operator) == []


def test_a_credentials_page_offers_to_drop_the_writes_unused_for_a_month(price_bot, operator, mug, clock):
    def page():
        return signed_in("operator").get(f"/admin/credentials/{price_bot.credential.id}/overview/")

    cups = price_bot.create("category", name="Cups")
    assert page().context["unused"] is None
    waiting = {"op": "update", "entry": cups["id"], "base_version": 1, "data": {"name": "Mugs"}}
    ok(price_bot.post(f"{SHOP}/change-sets", operations=[waiting], submit=True), 201)
    clock.advance(days=31)
    price_bot.update(mug, price=13)
    unused = page().context["unused"]
    assert unused.removes == ["create entries of `category`", "create entries of `product`"]
    drop = f"/admin/credentials/{price_bot.credential.id}/drop-unused/"
    with nothing_written():
        signed_in("operator").post(drop, {"digest": "of another list"})
    signed_in("operator").post(drop, {"digest": unused.digest})
    assert ok(price_bot.get("/me"))["scope"]["types"] == {
        "product": {"operations": WRITE, "fields": ["price"]},
        "category": {"operations": WRITE},
    }
    assert page().context["unused"] is None


def test_a_type_that_was_not_even_read_is_offered_too(make_agent, operator, editor, mug, clock):
    def offered():
        page = signed_in("operator").get(f"/admin/credentials/{agent.credential.id}/overview/")
        return page.context["unused"] and page.context["unused"].removes

    agent = make_agent(product="read", category="read", page="read")
    about = editor.create("page", title="About")
    ok(agent.get(about))
    clock.advance(days=32)
    ok(agent.get("/me"))
    ok(agent.get(f"{SHOP}/types/product/summary"))
    # Products refer to categories.
    assert offered() == ["read entries of `page`"]
    ok(agent.get(about))
    ok(agent.get(mug))
    assert offered() is None
