import threading
import time

import pytest
from django.db import connection, transaction

from agents.permissions.tool_calls import call_tool
from cms.entries.actions import write_entries
from cms.entries.writes import Update
from tests.api_client import SHOP, nothing_written, ok, problem, refusal
from tests.change_sets import carry_out, redefine
from tests.concurrency import at_once

PRODUCTS = f"{SHOP}/types/product/entries"
EVERYTHING = ["read", "create", "update", "delete"]


@pytest.fixture
def sale(editor):
    return editor.publish(editor.create("category", name="Sale"))["id"]


@pytest.fixture
def sale_bot(make_agent, sale):
    where = {"category": sale, "price__lt": 100}
    return make_agent(product={"operations": EVERYTHING, "where": where}, category="read")


@pytest.fixture
def on_sale(editor, sale):
    return editor.create("product", name="Pot", price=20, category=sale)


def propose(agent, **operation):
    return agent.post(f"{SHOP}/change-sets", operations=[operation], submit=True)


def test_it_writes_inside_its_reach_and_reads_everything(sale_bot, sale, on_sale, mug):
    sale_bot.update(on_sale, price=15)
    ok(sale_bot.delete(sale_bot.create("product", price=1, category=sale)))
    assert len(sale_bot.list(PRODUCTS)) == 2


def test_it_cannot_write_outside_its_reach_nor_move_an_entry_in_or_out(sale_bot, editor, sale, on_sale, mug):
    gone = ok(editor.delete(editor.create("product", name="Gone")))
    with nothing_written():
        for response in (
            sale_bot.patch(mug, data={"price": 1}),
            sale_bot.patch(mug, data={"category": sale}),
            sale_bot.patch(on_sale, data={"category": None}),
            sale_bot.patch(on_sale, data={"price": 100}),
            sale_bot.post(PRODUCTS, data={"price": 1}),
            sale_bot.delete(mug),
            sale_bot.post(gone, "/restore"),
            propose(sale_bot, op="update", entry=mug["id"], base_version=1, data={"price": 1}),
            propose(sale_bot, op="publish", entry=mug["id"]),
            propose(sale_bot, op="delete", entry=mug["id"]),
        ):
            assert refusal(response)["part"] == "entries"
        result = call_tool(sale_bot.actor, "delete_entry", {"id": mug["id"]})
    assert f'where `category` is "{sale}" and `price` is under 100, both before and after' in result.text


def test_an_old_base_version_does_not_bring_an_entry_back_into_reach(sale_bot, editor, on_sale):
    editor.update(on_sale, category=None)
    assert refusal(sale_bot.patch(on_sale, data={"price": 1}))["part"] == "entries"
    assert refusal(sale_bot.post(on_sale, "/revert", version=1))["part"] == "entries"


@pytest.mark.parametrize(
    "operation", [{"op": "update", "base_version": 2, "data": {"price": 1}}, {"op": "delete"}]
)
def test_it_cannot_propose_to_change_a_live_version_outside_its_reach(sale_bot, editor, sale, mug, operation):
    editor.publish(mug)
    editor.update(mug, category=sale)
    assert refusal(propose(sale_bot, entry=mug["id"], **operation))["part"] == "entries"


def test_a_restore_cannot_replace_a_live_version_outside_its_reach(sale_bot, editor, sale, mug):
    editor.publish(mug)
    ok(sale_bot.delete(editor.update(mug, category=sale)))
    assert refusal(propose(sale_bot, op="restore", entry=mug["id"]))["part"] == "entries"


@pytest.mark.parametrize(
    ("narrowed", "part"),
    [
        ({"fields": ["price"]}, "fields"),
        ({"read_fields": ["price"]}, "fields"),
        ({"locales": ["de"]}, "locales"),
    ],
)
def test_deleting_and_restoring_is_no_way_to_publish_a_draft(make_agent, editor, live_mug, narrowed, part):
    agent = make_agent(product={"operations": EVERYTHING} | narrowed)
    editor.update(live_mug, name="Half-writ")
    operations = [{"op": op, "entry": live_mug["id"]} for op in ("delete", "restore")]
    assert refusal(agent.post(f"{SHOP}/change-sets", operations=operations))["part"] == part


def test_a_reviewer_is_told_when_an_entry_has_left_its_reach(sale_bot, editor, on_sale):
    proposed = ok(propose(sale_bot, op="update", entry=on_sale["id"], base_version=1, data={"price": 1}), 201)
    editor.update(on_sale, category=None)
    response = editor.post(f"{SHOP}/change-sets/{proposed['id']}/publish", digest=proposed["digest"])
    assert [each["code"] for each in problem(response, 409, "stale_digest")["warnings"]] == ["narrowed"]


def test_a_write_in_flight_is_judged_on_the_entry_as_the_editor_left_it(
    transactional_db, shop, sale_bot, editor, on_sale
):
    moved = threading.Event()

    def move_it_out():
        with transaction.atomic():
            write_entries(editor.actor, shop, [Update(on_sale["id"], 1, {"category": None})])
            moved.set()
            # The agent's request arrives meanwhile, and still reads the entry as on sale.
            time.sleep(0.3)

    def reprice():
        connection.ensure_connection()
        moved.wait()
        return sale_bot.patch(on_sale, data={"price": 1})

    assert refusal(at_once(move_it_out, reprice)[1])["part"] == "entries"
    assert editor.data(on_sale) == {"name": "Pot", "price": 20}


def test_a_grant_whose_field_is_dropped_matches_nothing_even_if_the_name_returns(make_agent, operator, mug):
    agent = make_agent(product={"operations": EVERYTHING, "where": {"cost__isnull": True}})
    agent.update(mug, price=1)
    again = {"name": "cost", "kind": "decimal"}
    for change in (lambda fields: fields.pop("cost"), lambda fields: fields.update(cost=again)):
        carry_out(operator, redefine(operator, "product", change))
        response = agent.patch(mug, base_version="latest", data={"price": 2})
        assert refusal(response)["part"] == "entries"
        assert "has since been dropped" in response.json()["detail"]


def test_the_agent_is_told_its_finer_grants(make_agent, sale):
    grant = {"operations": ["read", "update"], "locales": ["de"], "where": {"price__lt": 100}}
    agent = make_agent(product=grant | {"read_fields": ["price", "description"]})
    assert call_tool(agent.actor, "describe_access").document["in_words"][2:] == [
        "Of `product` it sees only `price` and `description`.",
        "On `product` it may change only localized fields, in `de`.",
        "It may write only entries of `product` where `price` is under 100.",
    ]
