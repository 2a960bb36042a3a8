import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.core.errors import Invalid, ReviewDenied
from cms.entries.actions import write_entries
from cms.entries.models import Version
from cms.entries.writes import Create, Delete, Publish, Restore, Unpublish, Update
from tests.api_client import SHOP, faults, nothing_written, ok, problem, refusal
from tests.concurrency import at_once
from tests.conftest import SETUP

PRODUCTS = f"{SHOP}/types/product/entries"


def test_an_update_that_changes_nothing_writes_nothing(price_bot, editor):
    mug = editor.create("product", name="Mug", price=12)
    with nothing_written():
        answer = ok(
            price_bot.put(mug, data={"price": 12.0, "name": "Mug", "sku": None, "description": {"de": None}})
        )
    assert (answer["changed"], answer["version"]) == ([], 1)


def test_locales_of_one_field_merge_apart(editor, operator, mug):
    ok(editor.patch(mug, data={"description": {"en": "Mug"}}))
    assert ok(operator.patch(mug, data={"description": {"de": "Becher"}}))["data"]["description"] == {
        "en": "Mug",
        "de": "Becher",
    }
    problem(operator.patch(mug, data={"description": {"en": "Cup"}}), 409, "version_conflict")


def test_a_scope_refusal_comes_before_validation_and_conflicts(price_bot, editor, mug):
    editor.update(mug, price=13)
    for data in (
        {"name": 5},
        {"name": "Cup", "price": "x"},
        {"name": "Cup", "price": 14},
        {"name": "Cup", "colour": 1},
    ):
        assert refusal(price_bot.patch(mug, data=data))["refused"] == ["name"]
    assert refusal(price_bot.patch(mug, edits=[{"field": "name", "find": "absent", "replace": ""}]))[
        "refused"
    ] == ["name"]


def test_no_fields_allows_none(make_agent, mug):
    agent = make_agent(product={"operations": ["read", "update"], "fields": []})
    assert refusal(agent.patch(mug, data={"price": 1})) == {
        "part": "fields",
        "refused": ["price"],
        "allowed": [],
    }


def test_an_update_needs_a_base_that_the_entry_has(editor, mug):
    where = f"{SHOP}/entries/{mug['id']}"
    assert "base_version" in faults(editor.patch(where, data={}))
    assert "base_version" in faults(editor.put(where, data={}))
    assert "base_version" in faults(editor.put(where, data={}, base_version="latest"))
    assert "no version 7" in faults(editor.patch(where, data={}, base_version=7))["base_version"]


@pytest.mark.parametrize("query", [{"fields": "price"}, {"expand": "category"}, {"locale": "de"}])
def test_a_partial_entry_is_no_body_for_put(editor, mug, query):
    assert "partial" in faults(editor.put(mug, **ok(editor.get(mug, **query))))


def test_put_refuses_the_body_of_another_entry(editor, mug):
    assert "id" in faults(editor.put(mug, **editor.create("product", name="Cup")))


def test_a_text_edit_replaces_what_occurs_once(editor):
    page = editor.create("page", body="aaa b c b")

    def edit(find):
        return editor.patch(page, edits=[{"field": "body", "find": find, "replace": "X"}])

    assert "more than once" in faults(edit("b"))["edits.0.find"]
    assert "more than once" in faults(edit("aa"))["edits.0.find"]
    assert "does not occur" in faults(edit("d"))["edits.0.find"]
    assert ok(edit("c"))["data"] == {"body": "aaa b X b"}


def test_a_revert_is_an_update_like_any_other(price_bot, editor, mug):
    price_bot.update(mug, price=1)
    assert ok(price_bot.post(mug, "/revert", version=1))["changed"] == ["price"]
    editor.update(mug, name="Cup")
    assert refusal(price_bot.post(mug, "/revert", version=1))["refused"] == ["name"]


def test_versions_and_history_tell_who_did_what(price_bot, editor, mug):
    ok(price_bot.patch(mug, data={"price": 14}, message="Dearer"))
    editor.publish(mug)
    ok(editor.delete(mug))
    ok(editor.post(mug, "/restore"))
    assert [
        (v["version"], v["parent"], v["operation"], v["changed"], v["message"])
        for v in editor.list(mug, "/versions", limit=3)
    ] == [
        (4, 3, "restore", [], ""),
        (3, 2, "delete", [], ""),
        (2, 1, "update", ["price"], "Dearer"),
        (1, None, "create", ["name", "sku", "price"], ""),
    ]
    assert [
        (each["name"].removeprefix("entry."), each["actor"]["kind"]) for each in editor.list(mug, "/history")
    ][::-1] == [
        *[("created", "person"), ("updated", "agent"), ("published", "person")],
        *[("deleted", "person"), ("unpublished", "person"), ("restored", "person")],
    ]
    assert ok(editor.get(mug, "/versions/1"))["data"]["price"] == 12.5


def test_a_version_never_changes(mug):
    version = Version.objects.get()
    for change in (
        version.save,
        version.delete,
        Version.objects.all().delete,
        lambda: Version.objects.update(size=0),
    ):
        with pytest.raises(TypeError):
            change()


def test_an_agent_moves_only_the_draft(make_agent, editor, live_mug):
    agent = make_agent(product="read,update,delete")
    agent.update(live_mug, price=1)
    assert ok(agent.delete(live_mug))["live_version"] == 1
    assert agent.data(live_mug, view="live")["price"] == 12.5
    problem(agent.patch(live_mug, data={"cost": 1}), 409, "wrong_status")
    assert editor.publish(live_mug)["live_version"] is None


def test_no_write_lets_an_agent_move_live(shop, make_agent, live_mug):
    agent, entry = make_agent(product="read,create,update,delete"), live_mug["id"]
    moves = [
        Publish(entry, 1),
        Unpublish(entry),
        Create("product", {}, target="both"),
        Delete(entry, target="both"),
        Restore(entry, "both"),
    ]
    with nothing_written():
        for write in [
            *moves,
            *(Update(entry, 1, {"price": 1}, target=target) for target in ("both", "live")),
        ]:
            with pytest.raises(ReviewDenied):
                write_entries(agent.actor, shop, [write])
        for tail in ("/publish", "/unpublish"):
            problem(agent.post(live_mug, tail, version=1), 403, "agent_review_denied")


def test_a_person_publishes_the_version_that_they_name(editor, price_bot, mug):
    price_bot.update(mug, price=0)
    assert "version" in faults(editor.post(mug, "/publish"))
    assert ok(editor.post(mug, "/publish", version=1))["status"] == "changed"
    assert editor.data(mug, view="live")["price"] == 12.5


def test_required_binds_when_publishing(editor):
    entry = editor.create("product", price=1)
    with nothing_written():
        (finding,) = problem(editor.post(entry, "/publish", version=1), 409, "checks_failed")["findings"]
    assert (finding["check"], finding["field"]) == ("required", "name")


def test_unique_holds_for_drafts_and_for_live_each_on_its_own(editor, live_mug):
    assert (
        problem(editor.post(PRODUCTS, data={"sku": "MUG"}), 409, "duplicate_value")["entry"] == live_mug["id"]
    )
    editor.update(live_mug, sku="OLD")
    heir = editor.create("product", name="Heir", sku="MUG")
    assert problem(editor.post(heir, "/publish", version=1), 409, "duplicate_value")["view"] == "live"
    ok(editor.delete(heir))
    editor.create("product", sku="MUG")
    problem(editor.post(heir, "/restore"), 409, "duplicate_value")


def test_a_batch_is_judged_on_how_it_ends_and_fails_whole(shop, editor, mug):
    cup = editor.create("product", sku="CUP")
    swap = [Update(mug["id"], 1, {"sku": "CUP"}), Update(cup["id"], 1, {"sku": "MUG"})]
    with nothing_written(), pytest.raises(Invalid, match="row 2"):
        write_entries(
            SETUP, shop, [*swap, Create("product", {"price": "x"})], label=lambda index: f"row {index}"
        )
    write_entries(SETUP, shop, swap)
    assert editor.data(mug)["sku"] == "CUP"


def test_a_batch_takes_the_same_queries_at_any_size(shop):
    def queries(size):
        with CaptureQueriesContext(connection) as captured:
            made = write_entries(
                SETUP, shop, [Create("product", {"name": "A", "sku": f"{size}-{n}"}) for n in range(size)]
            )
            write_entries(SETUP, shop, [Update(each.entry, 1, {"price": 1}) for each in made])
        return len(captured)

    assert queries(2) == queries(100)


@pytest.mark.django_db(transaction=True)
def test_racing_writers_lose_nothing(editor, operator, price_bot, mug):
    answers = at_once(
        lambda: price_bot.patch(mug, data={"price": 1}),
        lambda: operator.patch(mug, data={"price": 2}),
        lambda: editor.patch(mug, data={"name": "Cup"}),
    )
    assert sorted(each.status_code for each in answers) == [200, 200, 409]
    assert editor.data(mug) == {
        "name": "Cup",
        "sku": "MUG",
        "price": 1 if answers[0].status_code == 200 else 2,
    }


@pytest.mark.django_db(transaction=True)
def test_racing_writers_of_a_unique_value_get_one_success(editor, operator):
    answers = at_once(
        *(lambda person=person: person.post(PRODUCTS, data={"sku": "ONE"}) for person in (editor, operator))
    )
    assert sorted(each.status_code for each in answers) == [201, 409]
