"""What a proposer learns of its own change sets."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from cms.changesets.models import ChangeSet
from cms.changesets.review.conflicts import resolve_conflict
from cms.jobs.runner import run_due_jobs
from tests.api_client import SHOP, Caller, ok, problem, refusal
from tests.change_sets import SETS, at, propose, release, update
from tests.check_fixtures import add_check
from tests.mcp_client import answer


def inbox(agent):
    return {each["id"]: each["next_step"] for each in ok(agent.get("/me"))["inbox"]["change_sets"]}


def take_back(person, change_set):
    return ok(release(person, person.post(at(change_set), "/revert").json()))


def test_an_agent_learns_of_a_revert_until_that_is_reverted(price_bot, editor, live_mug):
    proposed = ok(release(editor, propose(price_bot, update(live_mug, price=14))))
    assert (proposed["reverted_at"], inbox(price_bot)) == (None, {})
    latest = proposed
    for is_reverted in (True, False, True):
        latest = take_back(editor, latest)
        seen = ok(price_bot.get(at(proposed)))
        assert (bool(seen["reverted_at"]), "taken back" in seen["next_step"]) == (is_reverted, is_reverted)
        assert inbox(price_bot) == ({proposed["id"]: seen["next_step"]} if is_reverted else {})

    marked = set(ChangeSet.objects.exclude(reverted_at=None).values_list("id", flat=True))
    ChangeSet.objects.update(reverted_at=None)
    import_module("cms.changesets.migrations.0006_mark_reverted_sets").mark_reverted_sets(apps, None)
    assert set(ChangeSet.objects.exclude(reverted_at=None).values_list("id", flat=True)) == marked


@pytest.mark.parametrize("ends_early", [False, True])
def test_a_sale_that_has_ended_is_marked(price_bot, editor, live_mug, clock, ends_early):
    end = (clock.now + timedelta(hours=1)).isoformat()
    sale = ok(release(editor, propose(price_bot, update(live_mug, price=14)), revert_at=end))
    if ends_early:
        take_back(editor, sale)
    else:
        clock.advance(hours=2)
        run_due_jobs()
    assert editor.data(live_mug)["price"] != 14
    assert ok(price_bot.get(at(sale)))["reverted_at"]


def test_an_undo_marks_only_the_agents_sets_in_its_period(price_bot, operator, live_mug):
    def reprice(caller, price):
        return ok(release(operator, propose(caller, update(ok(caller.get(live_mug)), price=price))))

    early = reprice(price_bot, 13)
    ChangeSet.objects.update(published_at=timezone.now() - timedelta(hours=3))
    sets = [early, reprice(operator, 14), reprice(price_bot, 15)]
    (undo,) = operator.post("/credentials/price-bot/undo", since="1h").json()["change_sets"]
    ok(release(operator, undo))
    assert [bool(ok(operator.get(at(each)))["reverted_at"]) for each in sets] == [False, False, True]


def test_a_set_that_the_reviewer_of_an_undo_left_live_is_not_marked(price_bot, operator, live_mug):
    cup = operator.publish(operator.create("product", name="Cup", price=4))
    sets = [ok(release(operator, propose(price_bot, update(each, price=9)))) for each in (live_mug, cup)]
    (undo,) = operator.post("/credentials/price-bot/undo", since="1h").json()["change_sets"]
    rows = [
        each["operation_id"]
        for each in ok(operator.get(at(undo)))["operations"]
        if each["entry"] == cup["id"]
    ]
    ok(release(operator, ok(operator.post(at(undo), "/operations", drop=rows))))
    assert [bool(ok(operator.get(at(each)))["reverted_at"]) for each in sets] == [True, False]


def test_an_agent_learns_what_was_dropped_and_why(make_agent, editor, operator, live_mug, shop):
    bot = make_agent(name="bot", product="read,update")
    cup, jug = (editor.create("product", name=name, price=4) for name in ("Cup", "Jug"))
    proposed = propose(bot, *(update(each, price=9) for each in (live_mug, cup, jug)))
    of_mug, of_cup, of_jug = (each["operation_id"] for each in proposed["operations"])
    assert ok(bot.post(at(proposed), "/operations", drop=[of_jug]))["dropped"] == []
    ok(editor.post(at(proposed), "/operations", drop=[of_cup], comment="Cups stay cheap."))
    edit = editor.update(live_mug, price=20)
    digest = ok(editor.get(at(proposed)))["digest"]
    resolve_conflict(
        editor.actor,
        shop,
        proposed["id"],
        of_mug,
        use_proposal=False,
        version=edit["version"],
        digest=digest,
    )

    seen = ok(bot.get(at(proposed)))
    assert [(each["operation_id"], each["entry"], each["by"]["name"]) for each in seen["dropped"]] == [
        (of_mug, live_mug["id"], "editor"),
        (of_cup, cup["id"], "editor"),
    ]
    assert "later edit" in seen["dropped"][0]["reason"]
    assert seen["dropped"][1]["reason"] == "Cups stay cheap."
    assert "`dropped`" in seen["next_step"]
    assert "`dropped`" in inbox(bot)[proposed["id"]]

    grant = {"operations": ["read", "update"], "read_entries": [cup["id"]]}
    ok(
        operator.send(
            "PATCH", "/credentials/bot", body={"scope": {"sites": ["shop"], "types": {"product": grant}}}
        )
    )
    assert [each["entry"] for each in ok(bot.get(at(proposed)))["dropped"]] == [cup["id"]]


def test_an_entry_lists_only_the_callers_unfinished_sets(make_agent, editor, live_mug):
    bot, other = (make_agent(product="read,update") for _ in range(2))
    scope = {"sites": ["shop"], "types": {"product": {"operations": ["read", "update"]}}}
    task = Caller(ok(bot.post("/me/tokens", scope=scope, expires_in=60), 201)["token"])
    proposed = propose(bot, update(live_mug, price=14), update(live_mug, name="Big mug"))

    read = ok(bot.get(live_mug))
    assert read["proposals"] == [{"change_set": proposed["id"], "title": "Prices", "status": "submitted"}]
    assert answer(bot, "get_entry", id=live_mug["id"])["proposals"] == read["proposals"]
    assert not any("proposals" in ok(each.get(live_mug)) for each in (other, task, editor))
    ok(bot.put(live_mug, **read))
    ok(release(editor, proposed))
    assert "proposals" not in ok(bot.get(live_mug))


def test_a_second_identical_set_says_so(make_agent, live_mug):
    bot, other = (make_agent(product="read,create,update", category="read,create") for _ in range(2))

    def operations(handle, price=14):
        category = {"op": "create", "type": "category", "id": handle, "data": {"name": "Cups"}}
        return [category, update(live_mug, price=price), update(live_mug, category=handle)]

    first = propose(bot, *operations("new:a"))
    category, price, move = operations("new:b")
    second = propose(bot, price | {"message": "Again"}, category, move)
    assert "same_as" not in first
    assert second["same_as"] == first["id"]
    assert first["id"] in second["next_step"]
    assert "same_as" not in propose(bot, *operations("new:a", 15))
    assert "same_as" not in propose(other, *operations("new:a"))
    for each in (first, second):
        ok(bot.post(at(each), "/withdraw"))
    assert "same_as" not in propose(bot, *operations("new:a"))


def test_with_delete_an_agent_proposes_an_unpublish(make_agent, editor, live_mug):
    unpublish = {"op": "unpublish", "entry": live_mug["id"]}
    bot = make_agent(product="read,delete")
    assert "`unpublish`" in problem(bot.post(live_mug, "/unpublish"), 403, "agent_review_denied")["detail"]
    proposed = propose(bot, unpublish)
    assert ok(editor.get(live_mug))["status"] == "live"
    ok(release(editor, proposed))
    after = ok(editor.get(live_mug))
    assert (after["status"], after["deleted"]) == ("draft", False)


@pytest.mark.parametrize(
    ("grant", "locales", "part"),
    [
        ({"operations": ["read", "update"]}, None, "operation"),
        ({"operations": ["read", "delete"], "where": {"price__gte": 100}}, None, "entries"),
        ({"operations": ["read", "update", "delete"], "locales": ["de"]}, ["en"], "locales"),
    ],
)
def test_an_unpublish_outside_the_scope_is_refused(make_agent, editor, mug, grant, locales, part):
    editor.publish(editor.update(mug, description={"en": "Tall", "de": "Hoch"}))
    bot = make_agent(product=grant)
    operation = {"op": "unpublish", "entry": mug["id"]} | ({"locales": locales} if locales else {})
    assert refusal(bot.post(SETS, operations=[operation]))["part"] == part
    assert not ChangeSet.objects.exists()


def test_auto_publish_takes_no_locale_down(make_agent, editor, operator, mug):
    editor.publish(editor.update(mug, description={"en": "Tall", "de": "Hoch"}))
    bot = make_agent(name="bot", product="read,update,delete")
    add_check(operator, "invisible_text")
    ok(operator.send("PATCH", "/credentials/bot", body={"auto_publish": True}))
    proposed = propose(bot, {"op": "unpublish", "entry": mug["id"], "locales": ["de"]})
    run_due_jobs()
    seen = ok(bot.get(at(proposed)))
    assert seen["status"] == "submitted"
    assert "takes `de` down" in seen["findings"][0]["message"]


def test_an_agent_lists_its_checks_without_what_is_hidden(make_agent, operator):
    def add(name, kind, *types, **config):
        ok(operator.post(f"{SHOP}/checks", name=name, kind=kind, types=types, config=config), 201)

    add("prices", "max_change", "product", field="price", percent=20)
    add("costs", "max_change", "product", field="cost", percent=5)
    add("links", "link_domains", "page", domains=["example.com"])
    add("words", "banned_terms", "product", "page", fields=["name", "sku", "body"], terms=["Falcon"])
    grant = {"operations": ["read", "update"], "read_fields": ["name", "price"]}
    bot = make_agent(product=grant, page="read")

    listed = bot.list(f"{SHOP}/checks", limit=1)
    assert [(each["name"], each["types"], each["config"], each["withheld"]) for each in listed] == [
        ("prices", ["product"], {"field": "price", "percent": 20}, []),
        ("words", ["product"], {"fields": ["name"]}, ["terms"]),
    ]
    assert answer(bot, "get_schema", checks=True)["results"] == listed
    assert refusal(make_agent(product="read").get(f"{SHOP}/checks"))["part"] == "operation"
    assert refusal(bot.get(f"{SHOP}/checks/prices"))["part"] == "tool"
