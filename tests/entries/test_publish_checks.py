from dataclasses import replace
from unittest.mock import ANY

import pytest

from cms.core.errors import ChecksFailed, ChecksRunning
from cms.core.ids import new_id
from cms.core.locks.prepare_and_retry import PreparationNeeded
from cms.entries.writes import Create, Delete, Publish, Restore, Unpublish, Update
from cms.entries.writing import publish_checks
from cms.entries.writing.findings import Finding, going_live
from cms.entries.writing.publish_checks import built_in_findings, check_going_live
from tests.change_sets import carry_out, redefine

BLOCK = Finding("tone", "Too loud.")
WAITING = Finding("judge", "Not yet.", unfinished=True)


@pytest.fixture
def judge(try_out, monkeypatch):
    def run(*findings, override=None, target="both"):
        monkeypatch.setattr(publish_checks, "GUARDS", [lambda *_: findings])
        return check_going_live(
            try_out(Create("page", {}, target=target), Create("page", {})), None, override
        )

    return run


def found(batch):
    assert not batch.problems.keys() - batch.written.keys(), batch.problems
    return [(each.check, each.field, each.overridable) for each in built_in_findings(batch)]


def cite(entry, field):
    return f"{{{{fact:{entry['id']}.{field}}}}}"


def test_only_a_blocking_finding_stops_only_a_move_of_live(judge):
    assert judge(BLOCK, target="draft") == judge(replace(BLOCK, severity="warn")) == []
    with pytest.raises(ChecksFailed):
        judge(BLOCK)


def test_an_override_passes_what_it_may_and_is_offered_only_if_it_would_help(judge):
    firm = replace(BLOCK, overridable=False)
    assert judge(BLOCK, override="Agreed") == [BLOCK]
    with pytest.raises(ChecksFailed) as failed:
        judge(BLOCK, firm, override="Agreed")
    assert len(failed.value.members["findings"]) == 1


def test_a_refusal_tells_three_findings_and_lists_two_hundred(judge):
    with pytest.raises(ChecksFailed) as failed:
        judge(WAITING, *[BLOCK] * 250)
    assert (failed.value.detail.count("Too loud."), len(failed.value.members["findings"])) == (2, 200)
    assert failed.value.members["findings"][1] == {
        "check": "tone",
        "severity": "block",
        "id": ANY,
        "entry": None,
        "field": None,
        "message": "Too loud.",
    }


def test_checks_that_have_not_answered_are_finished_where_they_can_be(judge):
    with pytest.raises(ChecksRunning) as running:
        judge(WAITING)
    assert (type(running.value), running.value.members) == (ChecksRunning, {"findings": [WAITING.document()]})
    with pytest.raises(PreparationNeeded) as unprepared:
        judge(WAITING, replace(WAITING, finish=lambda: "asked"))
    assert (unprepared.value.prepare(), len(unprepared.value.members["findings"])) == (["asked"], 2)


def test_a_missing_value_inside_a_group_is_found_on_its_field(editor, try_out):
    editor.define(
        "event",
        {"name": "venue", "kind": "group", "fields": [{"name": "city", "kind": "text", "required": True}]},
    )
    assert found(try_out(Create("event", {"venue": {}}, target="both"))) == [("required", "venue", False)]


def test_an_old_version_must_fit_todays_definition(editor, try_out):
    page = editor.create("page", title="A long title")
    editor.update(page, title="Short")
    carry_out(editor, redefine(editor, "page", lambda fields: fields["title"].update(max_length=5)))
    assert found(try_out(Publish(page["id"], 1))) == [("schema", "title", False)]
    assert found(try_out(Publish(page["id"], 2))) == []


def test_a_new_link_needs_its_target_live_as_the_batch_leaves_it(write, try_out, editor, live_mug):
    page = editor.create("page", featured=[live_mug["id"]])
    publish, mug = Publish(page["id"], None), live_mug["id"]
    assert found(try_out(publish)) == []
    assert found(try_out(publish, Unpublish(mug))) == [("not_live", "featured", True)]
    write(Update(page["id"], None, {"featured": None}), Delete(mug, target="draft"))
    assert found(try_out(Publish(page["id"], 1))) == []
    write(Delete(mug))
    assert found(try_out(Publish(page["id"], 1))) == [("dangling", "featured", True)]


def test_a_link_that_is_live_already_is_not_judged_again(write, try_out, editor, mug):
    page = editor.create("page", featured=[mug["id"]])
    write(Publish(page["id"], None), override="The mug follows.")
    assert found(try_out(Update(page["id"], None, {"title": "Mugs"}, target="both"))) == []


def test_a_link_to_an_entry_that_its_batch_failed_to_make_is_not_live(try_out):
    cup = new_id()
    simulated = try_out(
        Create("page", {"featured": [cup]}, target="both"), Create("product", {"price": "x"}, cup)
    )
    assert [each.check for each in built_in_findings(simulated)] == ["not_live"]


@pytest.mark.parametrize(
    "change",
    [
        lambda definition: definition["fields"].pop(2),
        lambda definition: definition["fields"][2].update(many=True),
        lambda definition: definition.update(entity=False),
    ],
    ids=["dropped", "no longer one value", "no longer an entity"],
)
def test_an_old_version_cannot_cite_what_is_no_fact_today(editor, try_out, live_mug, change):
    page = editor.create("page", body=cite(live_mug, "price"))
    editor.update(page, body="Free")
    revision = redefine(editor, "product", lambda fields: None)
    change(revision["definition"])
    carry_out(editor, revision)
    assert found(try_out(Publish(page["id"], 1))) == [("dangling", "body", True)]


def test_an_entry_whose_draft_alone_changes_is_not_going_live(try_out, live_mug):
    assert going_live(try_out(Update(live_mug["id"], None, {"name": "Cup"}))) == []


def test_a_link_to_an_entry_that_the_site_does_not_have_dangles(editor, try_out, mug):
    simulated = try_out(Publish(editor.create("page", featured=[mug["id"]])["id"], None))
    simulated.targets.known[mug["id"]] = None
    assert found(simulated) == [("dangling", "featured", True)]


def test_only_values_that_are_new_to_live_must_fit_the_sites_locales(editor, try_out):
    def without_german(*writes):
        simulated = try_out(*writes)
        simulated.site = replace(simulated.site, locales=("en",))
        return found(simulated)

    cup = editor.publish(editor.create("product", name="Cup", description={"de": "Tasse"}))
    editor.update(cup, description={"de": "Becher"})
    editor.update(cup, description=None)
    assert without_german(Publish(cup["id"], 2)) == [("schema", "description", False)]
    assert without_german(Update(cup["id"], None, {"price": 1}, target="live")) == []


def test_an_entry_that_was_deleted_during_a_revision_must_fit_it_before_it_goes_live(editor, write, try_out):
    page = editor.create("page", title="A long title")["id"]
    write(Delete(page))
    carry_out(editor, redefine(editor, "page", lambda fields: fields["title"].update(max_length=5)))
    unfit = [("schema", "title", False)]
    assert found(try_out(Restore(page, "both"))) == unfit
    write(Restore(page), Update(page, None, {"body": "Edited since"}))
    assert found(try_out(Publish(page, None))) == unfit
    assert found(try_out(Update(page, None, {"title": "Short"}), Publish(page, None))) == []
