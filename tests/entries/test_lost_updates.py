"""Numbers that two writers change alike, and writes that are conditional on an ETag."""

import pytest

from tests.admin_client import form_values, signed_in
from tests.api_client import faults, nothing_written, ok, problem
from tests.change_sets import propose, release, update
from tests.concurrency import at_once


def test_the_same_new_number_conflicts_and_the_same_new_text_does_not(editor, mug):
    editor.update(mug, price=11.5, name="Cup")
    with nothing_written():
        assert problem(editor.patch(mug, data={"price": 11.5}), 409, "version_conflict")["fields"] == [
            "price"
        ]
    assert ok(editor.patch(mug, data={"name": "Cup", "cost": 3}))["changed"] == ["cost"]


def test_a_number_inside_a_group_conflicts_too(editor):
    editor.define(
        "shelf", {"name": "stock", "kind": "group", "fields": [{"name": "left", "kind": "integer"}]}
    )
    shelf = editor.create("shelf", stock={"left": 10})
    ok(editor.patch(shelf, data={"stock": {"left": 9}}))
    problem(editor.patch(shelf, data={"stock": {"left": 9}}), 409, "version_conflict")


def test_a_reviewed_number_may_agree_with_the_draft(editor, live_mug, price_bot):
    proposed = propose(price_bot, update(live_mug, price=11))
    editor.update(live_mug, price=11)
    ok(release(editor, proposed))


@pytest.mark.django_db(transaction=True)
def test_a_count_falls_by_as_many_writes_as_were_acknowledged(make_agent, editor):
    mug = editor.create("product", name="Mug", price=100)

    def sell(agent):
        reads = (ok(agent.get(mug)) for _ in range(3))
        return [agent.patch(read, data={"price": read["data"]["price"] - 1}).status_code for read in reads]

    agents = [make_agent(product="read,update") for _ in range(4)]
    statuses = [status for each in at_once(*(lambda a=a: sell(a) for a in agents)) for status in each]
    assert set(statuses) <= {200, 409}
    assert editor.data(mug)["price"] == 100 - statuses.count(200)


@pytest.mark.parametrize(
    ("method", "tail", "body"),
    [
        ("PATCH", "", {"data": {"price": 9}}),
        ("PUT", "", {"data": {"name": "Pot"}}),
        ("DELETE", "", None),
        ("POST", "/publish", {"version": 1}),
        ("POST", "/unpublish", None),
        ("POST", "/revert", {"version": 1}),
    ],
)
def test_if_match_makes_the_whole_write_conditional(editor, mug, method, tail, body):
    stale = editor.get(mug)["ETag"]
    fresh = editor.patch(mug, data={"cost": 3})["ETag"]
    with nothing_written():
        refused = editor.send(method, mug, tail, body, headers={"If-Match": stale})
    assert problem(refused, 412, "precondition_failed")["current_version"] == 2
    done = editor.send(method, mug, tail, body, headers={"If-Match": f"{stale}, W/{fresh}"})
    assert (done.status_code, done["ETag"]) == (200, editor.get(mug)["ETag"])


def test_the_scope_comes_before_the_etag_and_a_malformed_one_is_refused(price_bot, mug):
    def patch(etag, **data):
        return price_bot.send("PATCH", mug, "", {"base_version": 1, "data": data}, headers={"If-Match": etag})

    problem(patch('"9.0"', name="Cup"), 403, "agent_scope_denied")
    assert "If-Match" in faults(patch("1.0", price=9))
    ok(patch("*", price=9))


def test_the_admins_form_says_why_the_same_number_was_not_saved(editor, mug):
    client, page = signed_in("editor"), f"/admin/sites/shop/entries/{mug['id']}/"
    opened = form_values(client.get(page), "entry-form")
    typed = opened | {key: "11" for key, value in opened.items() if value in (["12.5"], ["12.50"])}
    editor.update(mug, price=11)
    with nothing_written():
        assert "meanwhile changed to the number that you typed" in client.post(page, typed).text
