"""`read_entries`, `read_where` and `read_view`: what they hide does not exist."""

import pytest

from agents.permissions.tool_calls import call_tool
from cms.entries.models import Entry, Link, Publication, Value, Version
from cms.entries.reading.lists import count_entries, find_entries_by_title, recently_edited
from cms.entries.reading.snapshots import load_snapshots
from cms.schema.site_schema import get_site
from tests.api_client import SHOP, Caller, faults, nothing_written, ok, problem, refusal
from tests.change_sets import SETS, at, propose, release, update

PRODUCTS = f"{SHOP}/types/product/entries"
ALL = ["read", "create", "update", "delete"]
NO_ID = "01900000-0000-7000-8000-000000000000"


def names(found):
    return [each["data"]["name"] for each in found]


def assert_missing(agent, entry, ask):
    hidden, missing = ask(agent, entry), ask(agent, entry | {"id": NO_ID})
    assert hidden.status_code in (400, 404), hidden.content
    assert hidden.content.decode().replace(entry["id"], NO_ID) == missing.content.decode()


@pytest.fixture
def vase(editor):
    return editor.publish(editor.create("product", name="Vase mug", sku="VASE", price=90))


@pytest.fixture
def cheap_bot(make_agent):
    product = {"operations": ALL, "read_where": {"price__lt": 50}}
    return make_agent(product=product, page="read,create,update", category="read,delete")


@pytest.fixture
def support_bot(make_agent):
    return make_agent(product={"operations": ["read"], "read_view": "live"}, page="read,create")


@pytest.fixture(params=["read_entries", "read_where"])
def mug_bot(request, make_agent, live_mug):
    limit = {"read_entries": [live_mug["id"]], "read_where": {"price__lt": 50}}[request.param]
    product = {"operations": ["read", "update", "delete"], request.param: limit}
    return make_agent(product=product, page="read,create,update", category="read,delete")


def test_any_other_entry_is_missing_and_cannot_be_written(mug_bot, mug, vase):
    with nothing_written():
        for tail in ("", "/versions", "/versions/1", "/history", "/resolved", "/where-used", "/file"):
            assert_missing(mug_bot, vase, lambda agent, entry, tail=tail: agent.get(entry, tail))
        assert_missing(mug_bot, vase, lambda agent, entry: agent.patch(entry, data={"price": 1}))
        assert_missing(mug_bot, vase, lambda agent, entry: agent.delete(entry))
        assert_missing(
            mug_bot, vase, lambda agent, entry: agent.post(SETS, operations=[update(entry, price=1)])
        )
        assert_missing(
            mug_bot,
            vase,
            lambda agent, entry: agent.post(f"{SHOP}/types/page/entries", data={"featured": [entry["id"]]}),
        )
    assert mug_bot.update(mug, price=14)["data"]["price"] == 14


def test_lists_search_events_and_uses_hold_only_what_is_readable(mug_bot, editor, mug, vase):
    kitchen = editor.create("category", name="Kitchen")
    for each in (mug, vase):
        editor.update(each, category=kitchen["id"])
    for query in ({}, {"view": "live"}, {"q": "mug"}, {"sort": "-data.price"}, {"data.price__gt": 1}):
        page = ok(mug_bot.get(PRODUCTS, count="true", **query))
        assert (names(page["results"]), page["count"]) == (["Mug"], 1), query
    for where, tail, query in [(f"{SHOP}/search", "", {"q": "mug"}), (kitchen, "/where-used", {})]:
        page = ok(mug_bot.get(where, tail, count="true", **query))
        assert ([each["id"] for each in page["results"]], page["count"]) == ([mug["id"]], 1)
    assert {each.get("entry") for each in mug_bot.list(f"{SHOP}/events")} == {None, mug["id"], kitchen["id"]}
    in_use = problem(mug_bot.delete(kitchen), 409, "entry_in_use")
    assert in_use["used_by"] == [{"id": mug["id"], "type": "product"}]
    taken = problem(mug_bot.patch(mug, base_version="latest", data={"sku": "VASE"}), 409, "duplicate_value")
    assert vase["id"] not in str(taken)


def test_a_task_token_for_one_entry_changes_it_and_finds_no_other(make_agent, editor, mug, vase):
    kitchen = editor.create("category", name="Kitchen")
    for each in (mug, vase):
        editor.update(each, category=kitchen["id"])
    product = {"operations": ["read", "update"], "entries": [mug["id"]], "read_entries": [mug["id"]]}
    scope = {"sites": ["shop"], "types": {"product": product, "category": {"operations": ["read"]}}}
    bot = make_agent(product="read,update", category="read")
    task = Caller(ok(bot.post("/me/tokens", scope=scope, expires_in=60), 201)["token"])
    assert task.update(mug, price=14)["data"]["price"] == 14
    assert_missing(task, vase, lambda agent, entry: agent.get(entry))
    assert_missing(task, vase, lambda agent, entry: agent.patch(entry, data={"price": 1}))
    for where, tail, query in [
        (PRODUCTS, "", {}),
        (f"{SHOP}/search", "", {"q": "mug"}),
        (kitchen, "/where-used", {}),
    ]:
        page = ok(task.get(where, tail, count="true", **query))
        assert ([each["id"] for each in page["results"]], page["count"]) == ([mug["id"]], 1)
        assert ok(bot.get(where, tail, count="true", **query))["count"] == 2


def test_querysets_and_pickers_apply_the_same_limit(mug_bot, editor, mug, vase):
    actor = mug_bot.actor
    kitchen = editor.create("category", name="Kitchen")
    for each in (mug, vase):
        editor.update(each, category=kitchen["id"])
    site = get_site(actor, "shop")
    product = site.types["product"]
    assert {each.id for each in Entry.objects.readable_by(actor)} == {mug["id"], kitchen["id"]}
    for model in (Version, Publication, Link, Value):
        assert {each.entry_id for each in model.objects.readable_by(actor)} - {kitchen["id"]} == {mug["id"]}
    assert count_entries(actor, site)[product.id] == 1
    assert [each.id for each in recently_edited(actor, site, 1, [product])] == [mug["id"]]
    assert [each.id for each in find_entries_by_title(actor, site, 5, [product], "mug")] == [mug["id"]]


def test_a_hidden_entry_is_neither_expanded_nor_cited(mug_bot, editor, mug, vase):
    body = f"{{{{fact:{mug['id']}.price}}}} {{{{fact:{vase['id']}.price}}}}"
    page = editor.create("page", title="Offer", body=body, featured=[mug["id"], vase["id"]])
    data = ok(mug_bot.get(page, "/resolved", expand="featured"))["data"]
    assert (data["featured"][0]["id"], data["featured"][1]) == (mug["id"], vase["id"])
    assert data["body"].startswith("12")
    assert data["body"].endswith(f"{vase['id']}.price}}}}")
    # Links that are already there survive its edits.
    assert mug_bot.update(page, body=f"New: {body}")["data"]["body"] == f"New: {body}"


def test_leaving_a_type_out_of_a_narrower_scope_opens_no_fact(mug_bot, editor, vase):
    page = editor.create("page", title="Offer", body=f"{{{{fact:{vase['id']}.price}}}}")
    actor = mug_bot.actor.narrowed([{"sites": ["shop"], "types": {"page": {"operations": ["read"]}}}])
    resolved = call_tool(actor, "get_entry", {"id": page["id"], "resolved": True}).document
    assert resolved["data"]["body"] == page["data"]["body"]
    assert call_tool(actor, "get_entry", {"id": vase["id"]}).document["status"] == 404


def test_the_draft_and_the_version_shown_must_both_match(cheap_bot, editor, live_mug, vase):
    page = editor.publish(editor.create("page", featured=[live_mug["id"], vase["id"]]))
    editor.update(live_mug, price=60)
    editor.update(vase, price=9)
    assert cheap_bot.data(page, view="live", expand="featured") == page["data"]
    problem(cheap_bot.get(live_mug, view="live"), 404, "not_found")
    assert names(cheap_bot.list(PRODUCTS)) == ["Vase mug"]
    assert ok(cheap_bot.get(PRODUCTS, view="live", count="true"))["count"] == 0
    assert ok(cheap_bot.get(f"{SHOP}/search", q="mug", view="live", count="true"))["count"] == 0
    problem(cheap_bot.get(vase, view="live"), 404, "not_found")
    problem(cheap_bot.get(vase, "/versions/1"), 404, "not_found")
    versions = ok(cheap_bot.get(vase, "/versions", count="true"))
    assert ([each["version"] for each in versions["results"]], versions["count"]) == ([2], 1)
    assert "no version 1" in faults(cheap_bot.post(vase, "/revert", version=1))["version"]
    assert "no version 1" in faults(cheap_bot.patch(vase, base_version=1, data={"price": 8}))["base_version"]


def test_a_deleted_entry_is_judged_on_its_last_draft(cheap_bot, editor, make_agent, live_mug, vase):
    for each in (live_mug, vase):
        ok(make_agent(product="read,delete").delete(each))
    assert names(cheap_bot.list(f"{SHOP}/deleted-entries")) == ["Mug"]
    assert names(cheap_bot.list(PRODUCTS, view="live")) == ["Mug"]
    assert {each.get("entry") for each in cheap_bot.list(f"{SHOP}/events")} == {None, live_mug["id"]}
    assert_missing(cheap_bot, vase, lambda agent, entry: agent.post(entry, "/restore"))
    ok(cheap_bot.post(live_mug, "/restore"))


def test_a_write_must_leave_the_entry_readable(cheap_bot, mug):
    with nothing_written():
        assert refusal(cheap_bot.patch(mug, data={"price": 60}))["part"] == "entries"
        assert refusal(cheap_bot.post(PRODUCTS, data={"name": "Jug"}))["part"] == "entries"


def test_a_retry_shows_nothing_of_an_entry_that_is_now_hidden(cheap_bot, editor):
    def send():
        body = {"data": {"name": "Jug", "price": 14}}
        return cheap_bot.send("POST", PRODUCTS, body=body, headers={"Idempotency-Key": "once"})

    editor.update(ok(send(), 201), price=60)
    problem(send(), 404, "not_found")


def test_a_change_set_loses_sight_of_an_entry_that_becomes_hidden(cheap_bot, editor, operator, live_mug):
    check = {"name": "words", "kind": "banned_terms", "severity": "warn", "config": {"terms": ["zebra"]}}
    ok(operator.post(f"{SHOP}/checks", **check), 201)
    change_set = propose(cheap_bot, update(live_mug, name="Zebra mug"))
    assert change_set["findings"]
    editor.update(live_mug, price=60)
    seen = ok(cheap_bot.get(at(change_set)))
    assert (seen["operations"], seen["findings"], seen["conflicts"]) == ([], [], [])
    assert cheap_bot.list(at(change_set), "/diff") == []
    assert [each["code"] for each in ok(editor.get(at(change_set)))["warnings"]] == ["narrowed"]


def test_a_published_diff_shows_no_version_that_is_hidden(cheap_bot, editor, live_mug):
    published = ok(release(editor, propose(cheap_bot, update(live_mug, price=14))))
    assert len(cheap_bot.list(at(published), "/diff")) == 1
    editor.update(live_mug, price=60)
    assert ok(cheap_bot.get(at(published)))["operations"] == cheap_bot.list(at(published), "/diff") == []


def test_no_finding_tells_whether_a_hidden_entry_is_live(cheap_bot, editor):
    jug = editor.create("product", name="Jug", price=90)
    page = editor.create("page", title="Offer", featured=[jug["id"]])
    change_set = propose(cheap_bot, {"op": "publish", "entry": page["id"]})
    assert change_set["findings"] == []
    assert [each["check"] for each in ok(editor.get(at(change_set)))["findings"]] == ["not_live"]


@pytest.mark.parametrize(
    "where",
    [
        {"sku": "MUG"},
        {"sku__in": ["MUG", "VASE"]},
        {"sku__isnull": True},
        {"name__contains": "mug"},
        {"price__gte": 12.5, "price__lt": 90},
        {"tags__contains": "new"},
        {"description.de__isnull": False},
        {"description.en__gt": "x" * 300 + "a"},
        {"description.en": "x" * 300 + "b"},
    ],
)
def test_sql_and_the_loaders_agree(where, make_agent, editor, mug, vase):
    editor.update(mug, description={"en": "x" * 300 + "b"}, tags=["new"])
    editor.update(vase, description={"en": "x" * 300 + "a", "de": "y"})
    ids = [mug["id"], vase["id"], editor.create("product", name="Bare")["id"]]
    agent = make_agent(product={"operations": ["read"], "read_where": where})
    loaded = set(load_snapshots(agent.actor, get_site(agent.actor, "shop"), ids))
    assert 0 < len(loaded) < 3
    assert {each.id for each in Entry.objects.readable_by(agent.actor)} == loaded
    assert {each["id"] for each in agent.list(PRODUCTS)} == loaded


def test_a_live_only_reader_gets_live_by_default(support_bot, editor, live_mug):
    editor.update(live_mug, name="Embargoed")
    draft = editor.create("product", name="Embargoed too")
    page = editor.create("page", title="Offer", featured=[live_mug["id"], draft["id"]])
    seen = ok(support_bot.get(live_mug))
    assert (seen["data"]["name"], seen["version"], seen["status"]) == ("Mug", 1, "live")
    assert seen["updated_at"] == seen["published_at"]
    assert support_bot.list(PRODUCTS) == support_bot.list(PRODUCTS, status="live") == [seen]
    assert support_bot.list(PRODUCTS, status="changed") == []
    assert support_bot.list(f"{SHOP}/search", q="embargoed") == []
    assert [each["title"] for each in support_bot.list(f"{SHOP}/search", q="mug")] == ["Mug"]
    assert support_bot.data(page, expand="featured")["featured"] == [seen | {"partial": True}, draft["id"]]
    assert call_tool(support_bot.actor, "get_entry", {"id": live_mug["id"]}).document["data"] == seen["data"]
    assert_missing(support_bot, draft, lambda agent, entry: agent.get(entry))
    assert [
        each.number for each in Version.objects.filter(entry=seen["id"]).readable_by(support_bot.actor)
    ] == [1]


def test_a_live_only_reader_may_link_to_what_is_live(support_bot, editor, make_agent, live_mug):
    def link(agent, entry):
        return agent.post(f"{SHOP}/types/page/entries", data={"featured": [entry["id"]]})

    assert_missing(support_bot, editor.create("product", name="Embargoed"), link)
    ok(make_agent(product="read,delete").delete(live_mug))
    ok(link(support_bot, live_mug), 201)


def test_a_live_only_reader_is_refused_drafts_and_history(support_bot, live_mug):
    for where, tail, query in [
        (live_mug, "", {"view": "draft"}),
        (live_mug, "/versions", {}),
        (live_mug, "/versions/1", {}),
        (live_mug, "/resolved", {"version": 2}),
        (live_mug, "/history", {}),
        (PRODUCTS, "", {"view": "draft"}),
        (f"{SHOP}/deleted-entries", "", {"type": "product"}),
    ]:
        assert refusal(support_bot.get(where, tail, **query))["part"] == "view", (tail, query)


def test_a_live_only_reader_s_condition_is_on_live_alone(make_agent, editor, live_mug, vase):
    agent = make_agent(product={"operations": ["read"], "read_view": "live", "read_where": {"price__lt": 50}})
    editor.update(live_mug, price=60)
    editor.update(vase, price=9)
    assert names(agent.list(PRODUCTS)) == ["Mug"]
    ok(agent.get(live_mug))
    problem(agent.get(vase), 404, "not_found")
