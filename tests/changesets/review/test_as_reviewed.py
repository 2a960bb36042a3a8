"""Whatever happens to the draft meanwhile, a change set does what its reviewer was shown, or nothing."""

import pytest

from tests.api_client import nothing_written, ok, problem
from tests.change_sets import at, propose, release, update


@pytest.fixture
def writer(make_agent):
    return make_agent(product="read,update")


@pytest.fixture(params=["latest", 2], ids=["on the latest", "on the version that the first makes"])
def chained(request, writer, live_mug):
    """A set whose second operation builds on its first."""
    rename = update(live_mug, name="Cup") | {"base_version": request.param}
    return propose(writer, update(live_mug, price=14), rename)


def edit(entry, find, replace):
    return update(entry) | {"edits": [{"field": "name", "find": find, "replace": replace}]}


def fields_shown(person, change_set):
    return [each["field"] for item in person.list(at(change_set), "/diff") for each in item["changes"]]


def test_a_value_that_the_draft_already_has_is_still_shown_and_published(editor, writer, live_mug, chained):
    writer.update(live_mug, name="Cup")
    assert fields_shown(editor, chained) == ["name", "price"]
    ok(release(editor, chained))
    assert editor.data(live_mug, view="live")["name"] == "Cup"


def test_a_later_operation_on_an_entry_conflicts_like_the_first(editor, live_mug, chained):
    editor.update(live_mug, name="Beaker")
    with nothing_written():
        assert problem(release(editor, chained), 409, "version_conflict")["fields"] == ["name"]


def test_operations_may_change_one_field_in_turn(editor, writer, live_mug):
    latest = {"base_version": "latest"}
    change_set = propose(
        writer,
        update(live_mug, price=14, name="Cup"),
        update(live_mug, price=15) | latest,
        edit(live_mug, "Cup", "Tall cup") | latest,
    )
    editor.update(live_mug, cost=3)
    ok(release(editor, change_set))
    assert editor.data(live_mug, view="live") == {"name": "Tall cup", "sku": "MUG", "price": 15}


def test_a_later_text_edit_whose_text_is_gone_is_a_conflict(editor, writer, live_mug):
    change_set = propose(
        writer, update(live_mug, price=14), edit(live_mug, "Mug", "Cup") | {"base_version": "latest"}
    )
    editor.update(live_mug, name="Beaker")
    assert problem(release(editor, change_set), 409, "version_conflict")["fields"] == ["name"]


def test_an_approval_given_while_a_conflict_hid_an_edit_does_not_cover_it(editor, writer, live_mug):
    change_set = propose(writer, edit(live_mug, "Mug", "Free mug"))
    writer.update(live_mug, name="Cup")
    assert fields_shown(editor, change_set) == []
    ok(editor.post(at(change_set), "/approve", digest=ok(editor.get(at(change_set)))["digest"]))
    writer.update(live_mug, name="Mug")
    with nothing_written():
        problem(editor.post(at(change_set), "/publish"), 409, "stale_digest")


def test_an_approval_outlasts_a_conflict_that_comes_and_goes(editor, writer, live_mug):
    change_set = propose(writer, edit(live_mug, "Mug", "Tall mug"))
    ok(editor.post(at(change_set), "/approve", digest=change_set["digest"]))
    editor.update(live_mug, name="Cup")
    problem(editor.post(at(change_set), "/publish"), 409, "version_conflict")
    editor.update(live_mug, name="Mug")
    ok(editor.post(at(change_set), "/publish"))


def test_an_edit_that_only_undoes_the_data_sent_with_it_is_not_kept(editor, price_bot, live_mug):
    change_set = propose(price_bot, edit(live_mug, "M", "Mug") | {"data": {"name": "M", "price": 14}})
    assert (change_set["warnings"], fields_shown(editor, change_set)) == ([], ["price"])
