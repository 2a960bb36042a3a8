from datetime import timedelta

import pytest
from django.utils import timezone

from cms.entries.models import Publication
from cms.jobs.runner import run_due_jobs
from cms.people.actions import set_active
from tests.api_client import SHOP, faults, nothing_written, ok, problem
from tests.change_sets import at, carry_out, propose, release, update
from tests.concurrency import at_once
from tests.conftest import SETUP


@pytest.fixture
def repricing(price_bot, live_mug):
    return propose(price_bot, update(live_mug, price=14))


def test_only_the_sets_fields_go_live(editor, live_mug, repricing):
    editor.update(live_mug, description={"en": "Half writ"})
    assert ok(editor.post(at(repricing), "/publish", digest=repricing["digest"]))["status"] == "published"

    assert editor.data(live_mug, view="live") == {"name": "Mug", "sku": "MUG", "price": 14}
    assert editor.data(live_mug) == {
        "name": "Mug",
        "sku": "MUG",
        "price": 14,
        "description": {"en": "Half writ"},
    }
    newest = editor.list(live_mug, "/versions")[:2]
    assert [(v["version"], v["parent"], v["live_version"], v["updated_by"]["name"]) for v in newest] == [
        (4, 2, 3, "price-bot"),
        (3, 1, 3, "price-bot"),
    ]
    assert editor.list(live_mug, "/history")[0]["actor"] == {"kind": "person", "name": "editor"}
    assert editor.list(at(repricing), "/diff")[0]["changes"] == [
        {"field": "price", "locale": None, "before": 12.5, "after": 14}
    ]


def test_one_version_serves_where_draft_and_live_agree(editor, live_mug, repricing):
    ok(editor.post(at(repricing), "/approve", digest=repricing["digest"]))
    ok(editor.post(at(repricing), "/publish"))
    entry = ok(editor.get(live_mug))
    assert (entry["version"], entry["live_version"]) == (2, 2)


def test_an_update_of_an_entry_that_is_not_live_changes_only_its_draft(editor, price_bot, mug):
    ok(release(editor, propose(price_bot, update(mug, price=14))))
    entry = ok(editor.get(mug))
    assert (entry["data"]["price"], entry["live_version"]) == (14, None)


def test_publishing_needs_an_approval_or_a_digest(editor, repricing):
    with nothing_written():
        problem(editor.post(at(repricing), "/publish"), 409, "wrong_status")
        problem(editor.post(at(repricing), "/publish", digest="0" * 64), 409, "stale_digest")


def test_an_edit_voids_the_approval(editor, price_bot, repricing):
    ok(editor.post(at(repricing), "/approve", digest=repricing["digest"]))
    edited = ok(
        price_bot.post(
            at(repricing), "/operations", operations=[{"op": "create", "type": "category", "data": {}}]
        )
    )
    assert (edited["status"], edited["approved_by"]) == ("submitted", None)
    with nothing_written():
        problem(editor.post(at(repricing), "/publish", digest=repricing["digest"]), 409, "stale_digest")
        problem(editor.post(at(repricing), "/publish"), 409, "wrong_status")


def test_a_moved_live_value_voids_the_digest(editor, live_mug, repricing):
    ok(editor.post(at(repricing), "/approve", digest=repricing["digest"]))
    carry_out(editor, update(live_mug, price=9) | {"target": "live"})
    with nothing_written():
        problem(editor.post(at(repricing), "/publish"), 409, "stale_digest")


def test_another_fields_going_live_leaves_the_digest(editor, live_mug, repricing):
    editor.publish(editor.update(live_mug, name="Big mug"))
    assert ok(editor.get(at(repricing)))["digest"] == repricing["digest"]


def test_a_conflict_in_the_last_operation_publishes_nothing(editor, price_bot, live_mug):
    cup = editor.publish(editor.create("product", name="Cup", price=3))
    change_set = propose(price_bot, update(live_mug, price=14), update(cup, price=4))
    editor.update(cup, price=5)
    with nothing_written():
        conflict = problem(
            editor.post(at(change_set), "/publish", digest=change_set["digest"]), 409, "version_conflict"
        )
    assert (conflict["entry"], conflict["fields"], conflict["index"]) == (cup["id"], ["price"], 1)
    assert [each["operation_id"] for each in ok(editor.get(at(change_set)))["conflicts"]] == [
        conflict["operation_id"]
    ]

    ok(editor.delete(at(change_set), f"/operations/{conflict['operation_id']}"))
    ok(release(editor, change_set))
    assert (editor.data(live_mug, view="live")["price"], editor.data(cup, view="live")["price"]) == (14, 3)


def test_a_text_edit_follows_the_text_until_it_no_longer_occurs_once(editor, make_agent):
    page = editor.publish(editor.create("page", body="Teh start."))
    fix = update(page) | {"edits": [{"field": "body", "find": "Teh", "replace": "The"}]}
    first, second = (propose(make_agent(page="read,update"), fix) for _ in "12")
    editor.update(page, body="Teh start. More to come")
    ok(release(editor, first))
    assert (editor.data(page, view="live")["body"], editor.data(page)["body"]) == (
        "The start.",
        "The start. More to come",
    )
    assert problem(release(editor, second), 409, "version_conflict")["fields"] == ["body"]


@pytest.mark.parametrize("operation", ["delete", "publish"])
def test_a_whole_entry_operation_pins_the_versions_that_it_saw(editor, make_agent, live_mug, operation):
    change_set = propose(make_agent(product="read,update,delete"), {"op": operation, "entry": live_mug["id"]})
    editor.update(live_mug, name="Unseen")
    with nothing_written():
        problem(release(editor, change_set), 409, "version_conflict")


def test_a_set_that_would_go_live_incomplete_says_so_and_publishes_nothing(editor, price_bot):
    change_set = propose(price_bot, {"op": "create", "type": "product", "data": {"price": 3}})
    assert (change_set["checks"], [each["field"] for each in change_set["findings"]]) == ("failed", ["name"])
    with nothing_written():
        problem(release(editor, change_set, override="Hurry"), 409, "checks_failed")


def test_each_persons_operations_stay_their_own(editor, operator, live_mug):
    change_set = propose(editor, update(live_mug, price=1))
    ok(operator.post(at(change_set), "/operations", operations=[update(live_mug, name="Cup")]))
    ok(release(editor, change_set))
    assert [each["updated_by"]["name"] for each in editor.list(live_mug, "/versions")[:2]] == [
        "operator",
        "editor",
    ]


@pytest.mark.django_db(transaction=True)
def test_two_people_publishing_at_once_publish_once(editor, operator, repricing):
    answers = at_once(
        *(
            lambda person=person: person.post(at(repricing), "/publish", digest=repricing["digest"])
            for person in (editor, operator)
        )
    )
    assert sorted(each.status_code for each in answers) == [200, 409]
    assert Publication.objects.filter(change_set_id=repricing["id"]).count() == 1


NARROWER = {"sites": ["shop"], "types": {"product": {"operations": ["read", "update"], "fields": ["cost"]}}}
LOSSES = {
    "revoked": lambda operator, path: operator.post(path, "/revoke"),
    "paused": lambda operator, path: operator.post(path, "/pause"),
    "narrowed": lambda operator, path: operator.patch(path, scope=NARROWER),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_reviewer_is_told_first_of_what_became_of_the_credential(
    editor, operator, price_bot, live_mug, repricing, loss
):
    assert repricing["warnings"] == []
    ok(LOSSES[loss](operator, f"/credentials/{price_bot.credential.id}"))
    stale = problem(editor.post(at(repricing), "/publish", digest=repricing["digest"]), 409, "stale_digest")
    assert loss in stale["detail"]
    assert [each["code"] for each in ok(editor.get(at(repricing)))["warnings"]] == [loss]
    ok(release(editor, repricing))
    assert editor.data(live_mug, view="live")["price"] == 14


@pytest.fixture
def hours_later(monkeypatch):
    start = timezone.now()

    def advance(hours):
        monkeypatch.setattr(timezone, "now", lambda: start + timedelta(hours=hours))
        run_due_jobs()

    return advance


def in_hours(hours):
    return (timezone.now() + timedelta(hours=hours)).isoformat()


def test_a_sale_starts_and_ends_once_however_late_the_worker_is(editor, live_mug, repricing, hours_later):
    assert ok(release(editor, repricing, at=in_hours(2), revert_at=in_hours(10)))["status"] == "scheduled"
    prices = []
    for hours in (1, 7, 8, 50, 51):
        hours_later(hours)
        prices.append(editor.data(live_mug, view="live")["price"])
    assert prices == [12.5, 14, 14, 12.5, 12.5]
    assert [each.author_name for each in Publication.objects.exclude(change_set_id=None)] == [
        "editor",
        "editor",
    ]


def test_a_cancelled_or_moved_schedule_does_not_fire(editor, live_mug, repricing, hours_later):
    ok(release(editor, repricing, at=in_hours(1)))
    assert ok(editor.post(at(repricing), "/unschedule"))["status"] == "approved"
    ok(editor.post(at(repricing), "/publish", at=in_hours(5)))
    hours_later(2)
    assert editor.data(live_mug, view="live")["price"] == 12.5


@pytest.mark.parametrize(
    ("mishap", "code"),
    [("published", "stale_digest"), ("revoked", "stale_digest"), ("disabled", "forbidden")],
)
def test_a_schedule_that_cannot_go_through_publishes_nothing_and_says_why(
    editor, operator, price_bot, live_mug, repricing, hours_later, mishap, code
):
    ok(release(editor, repricing, at=in_hours(1)))
    {
        "published": lambda: editor.publish(editor.update(live_mug, price=1)),
        "revoked": lambda: operator.post(f"/credentials/{price_bot.credential.id}/revoke"),
        "disabled": lambda: set_active(SETUP, "editor", active=False),
    }[mishap]()
    hours_later(2)
    after = ok(operator.get(at(repricing)))
    assert (after["status"], after["failure"]["code"], after["publish_at"]) == ("submitted", code, None)
    assert operator.data(live_mug, view="live")["price"] == (1 if mishap == "published" else 12.5)
    assert operator.list(f"{SHOP}/events")[0]["name"] == "change_set.schedule_failed"


def test_a_schedule_must_make_sense(editor, repricing):
    assert "at" in faults(release(editor, repricing, at=in_hours(-1)))
    assert "at" in faults(release(editor, repricing, at="tomorrow"))
    assert "revert_at" in faults(release(editor, repricing, at=in_hours(2), revert_at=in_hours(1)))
