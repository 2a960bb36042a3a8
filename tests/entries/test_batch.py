"""The edges of each kind of write."""

import pytest

from cms.core import limits
from cms.core.errors import Invalid, ReviewDenied, TooLarge, VersionConflict, WrongStatus
from cms.core.ids import new_id
from cms.entries.models import Version
from cms.entries.writes import Create, Delete, Publish, Restore, Revert, TextEdit, Unpublish, Update
from cms.entries.writing import batch
from tests.api_client import ok
from tests.conftest import SETUP


def codes(simulated):
    return {index: problem.code for index, problem in simulated.problems.items()}


def members_of(kind, write, *writes, **more):
    with pytest.raises(kind) as raised:
        write(*writes, **more)
    return raised.value.members


def pointers(written):
    return [(each.version, each.live_version) for each in written]


def test_a_write_that_fails_is_left_out_and_the_others_run(try_out):
    wordy = Create("page", {}, message="x" * (limits.MESSAGE_LENGTH + 1))
    simulated = try_out(
        wordy, Create("nothing", {}, new_id()), Restore(new_id()), Delete("\0"), Create("page", {})
    )
    assert codes(simulated) == {0: "invalid", 1: "not_found", 2: "not_found", 3: "not_found"}
    assert list(simulated.written) == [4]


def test_a_write_may_point_at_an_entry_that_a_later_one_creates_or_restores(write, mug):
    write(Delete(mug["id"]))
    cup = new_id()
    page = Create("page", {"featured": [mug["id"], cup]})
    assert len(write(page, Restore(mug["id"]), Create("product", {}, cup))) == 3


def test_an_agent_moves_live_by_no_write(write, make_agent, live_mug):
    agent, entry = make_agent(product="read,create,update,delete").actor, live_mug["id"]
    for move, name in [
        (Create("product", {}, target="both"), "publish"),
        (Update(entry, None, target="both"), "publish"),
        (Delete(entry, target="both"), "publish"),
        (Restore(entry, "both"), "publish"),
        (Publish(entry, None), "publish"),
        (Unpublish(entry), "unpublish"),
    ]:
        assert members_of(ReviewDenied, write, move, by=agent) == {"move": name}


def test_a_version_that_the_entry_lacks_is_named_as_it_was_sent(try_out, mug):
    entry = mug["id"]
    writes = (
        Revert(entry, 9),
        Publish(entry, 9),
        Delete(entry, 9),
        Update(entry, 9),
        Update(entry, None, seen_version=9),
    )
    problems = try_out(*writes).problems.values()
    assert [each.field_errors[0].path for each in problems] == ["version"] * 2 + ["base_version"] * 3


def test_a_write_may_name_a_version_that_its_batch_made(write, editor, mug):
    entry = mug["id"]
    write(*(Update(entry, None, {"name": name}) for name in ("Cup", "Jug", "Pot")), Publish(entry, 3))
    assert editor.data(mug, view="live")["name"] == "Jug"


def test_a_revert_puts_the_whole_version_back_and_says_so_unless_it_has_a_message(write, editor, mug):
    write(Update(mug["id"], None, {"cost": 3}))
    write(Revert(mug["id"], 1))
    assert editor.data(mug) == mug["data"]
    write(Revert(mug["id"], 2, message="After all"))
    assert [each.message for each in Version.objects.order_by("number")[2:]] == [
        "Reverted to version 1",
        "After all",
    ]


def test_a_wrong_status_names_the_entry(write, mug):
    entry = mug["id"]
    for writes in [
        [Update(entry, None, target="live")],
        [Restore(entry)],
        [Delete(entry), Update(entry, None)],
        [Delete(entry), Delete(entry)],
    ]:
        assert members_of(WrongStatus, write, *writes) == {"entry": entry}


def test_a_deleted_draft_that_is_still_live_can_only_be_taken_down(write, live_mug):
    entry = live_mug["id"]
    assert pointers(write(Delete(entry, target="draft"))) == [(2, 1)]
    with pytest.raises(WrongStatus):
        write(Delete(entry, target="draft"))
    assert pointers(write(Delete(entry), Restore(entry), Delete(entry), Restore(entry, "both"))) == [
        (2, None),
        (3, None),
        (4, None),
        (5, 5),
    ]


def test_a_delete_from_an_old_base_or_any_move_past_its_pin_conflicts(write, live_mug):
    entry = live_mug["id"]
    write(Update(entry, None, {"name": "Cup"}))
    for writes in [
        [Delete(entry, 1)],
        [Delete(entry, pin=(1, 1))],
        [Publish(entry, None, pin=(2, None))],
        [Delete(entry), Restore(entry, pin=(1, 1))],
    ]:
        assert members_of(VersionConflict, write, *writes) == {
            "entry": entry,
            "fields": [],
            "current_version": 2,
        }
    assert pointers(write(Delete(entry, 2, pin=(2, 1)))) == [(3, None)]


def test_an_entry_that_its_batch_made_has_no_pin_to_miss_but_can_still_conflict(write):
    made = Create("page", {"title": "One"}, new_id())
    stale = [Update(made.id, 1, {"title": title}) for title in ("Two", "Three")]
    assert members_of(VersionConflict, write, made, *stale)["current_version"] == 2
    assert pointers(write(made, Publish(made.id, None, pin=(7, 7)))) == [(1, None), (1, 1)]


def test_what_a_writer_saw_is_compared_with_the_view_that_it_changes(write, live_mug):
    entry = live_mug["id"]
    write(Update(entry, None, {"name": "Cup"}))
    write(Update(entry, None, {"name": "Cup2"}))
    with pytest.raises(VersionConflict):
        write(Update(entry, None, {"name": "Jug"}, seen_version=2))
    assert pointers(write(Update(entry, None, {"name": "Jug"}, target="live", seen_version=1))) == [(5, 4)]


def test_an_edit_that_fits_the_draft_but_not_live_conflicts(write, live_mug):
    write(Update(live_mug["id"], None, {"name": "Cup"}))
    edits = [TextEdit(field="name", find="Cup", replace="Jug")]
    both = Update(live_mug["id"], None, edits=edits, reapply_edits=True, target="both")
    assert members_of(VersionConflict, write, both)["fields"] == ["name"]


def test_an_edit_that_does_not_follow_conflicts_with_any_change_of_its_text(write, mug):
    write(Update(mug["id"], None, {"name": "Mug two"}))
    with pytest.raises(VersionConflict):
        write(Update(mug["id"], 1, edits=[TextEdit(field="name", find="Mug", replace="Jug")]))


def test_as_few_versions_are_made_as_keep_the_draft_the_newest(write, editor, live_mug):
    def rename(name, target):
        (written,) = write(Update(live_mug["id"], 1, {"name": name}, target=target))
        return written.version, written.live_version, len(written.changed)

    assert rename("Cup", "live") == (3, 2, 0)
    assert rename("Cup", "both") == (4, 2, 1)
    assert [each["name"] for each in editor.list(live_mug, "/history")].count("entry.updated") == 1


def test_live_is_never_given_a_deleted_draft(write, editor, live_mug):
    entry = live_mug["id"]
    write(Update(entry, None, {"name": "Cup"}), Delete(entry, target="draft"))
    assert pointers(write(Update(entry, None, {"name": "Cup"}, target="live"))) == [(5, 4)]
    assert ok(editor.get(live_mug, view="live"))["data"]["name"] == "Cup"


def test_guards_and_the_size_limit_judge_what_a_create_or_an_update_leaves(write, mug, monkeypatch):
    monkeypatch.setattr(limits, "ENTRY_BYTES", 60)
    with pytest.raises(TooLarge):
        write(Update(mug["id"], None, {"name": "x" * 45}))
    monkeypatch.setattr(batch, "check_measured_fields", lambda *_: Invalid.at("data", "No.").field_errors)
    for each in (Create("page", {}), Update(mug["id"], None)):
        with pytest.raises(Invalid, match="No"):
            write(each)


def test_a_batch_knows_what_it_touched_and_which_write_did_it(try_out, editor, live_mug):
    cup = editor.create("product")
    simulated = try_out(Publish(live_mug["id"], 1), Update(cup["id"], None, {"name": "Cup"}))
    assert [(state.id, state.index) for state in simulated.touched] == [(cup["id"], 1)]


def test_what_is_no_id_is_not_looked_for(shop, django_assert_num_queries):
    with django_assert_num_queries(0):
        batch.WriteBatch(SETUP, shop).run([Delete("\0")], lock=False)


def test_any_old_version_may_be_named(write, editor, mug):
    write(*(Update(mug["id"], None, {"name": name}) for name in ("Cup", "Jug")))
    write(Update(mug["id"], 1, {"price": 1}), Publish(mug["id"], 2))
    assert (editor.data(mug)["name"], editor.data(mug, view="live")["name"]) == ("Jug", "Cup")


def test_data_that_is_not_valid_fails_its_write(try_out, mug):
    assert codes(try_out(Create("page", {"title": 1}), Update(mug["id"], None, {"name": 1}))) == {
        0: "invalid",
        1: "invalid",
    }


def test_a_write_reports_what_it_asked_for_without_defaults_or_edits_that_came_to_nothing(write, editor, mug):
    editor.define(
        "event",
        {"name": "venue", "kind": "group", "fields": [{"name": "city", "kind": "text", "default": "Bonn"}]},
    )
    created, deleted = write(Create("event", {"venue": {}}), Delete(editor.create("page")["id"]))
    assert (list(created.values.values()), deleted.values) == ([{}], {})
    edits = [
        TextEdit(field="sku", find="MUG", replace="CUP"),
        TextEdit(field="name", find="Mug", replace="Mug"),
    ]
    (updated,) = write(Update(mug["id"], None, {"price": 1}, edits=edits, reapply_edits=True))
    assert (list(updated.values.values()), len(updated.edited)) == ([1], 1)


def test_an_edit_that_does_not_follow_sets_its_whole_value(write, editor, live_mug):
    edits = [TextEdit(field="name", find="Mug", replace="Jug")]
    write(*[Update(live_mug["id"], 1, edits=edits)] * 2)
    write(
        Update(live_mug["id"], None, edits=[TextEdit(field="name", find="Jug", replace="Pot")], target="both")
    )
    assert editor.data(live_mug, view="live")["name"] == "Pot"


def test_what_a_writer_saw_does_not_conflict_with_its_own_batch(write, mug):
    made = Create("page", {}, new_id())
    renames = [Update(mug["id"], None, {"name": name}, seen_version=1) for name in ("Cup", "Jug")]
    assert len(write(*renames, made, Update(made.id, None, {"title": "One"}, seen_version=1))) == 4


def test_live_gets_a_version_of_its_own_only_where_the_draft_differs(write, live_mug):
    entry = live_mug["id"]
    write(
        Update(entry, None, {"price": 1}, target="both"), Update(entry, None, {"name": "Cup"}, target="live")
    )
    assert [each.number for each in Version.objects.filter(live_only=True)] == [3]


def test_a_move_of_live_is_on_record_with_what_it_changed(try_out, live_mug):
    simulated = try_out(Update(live_mug["id"], None, {"name": "Cup"}), Publish(live_mug["id"], None))
    _, details, _ = simulated.touched[0].events[-1]
    assert details == {"version": 2, "before": 1, "changed": simulated.written[0].changed}
