"""What taking back does to one entry, with no database. An outcome reads: operations | draft | live | kept."""

import re
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from cms.changesets.reverts import planning
from cms.changesets.reverts.strikes import EXISTENCE
from cms.core.errors import DuplicateValue, FieldError, Invalid, WrongStatus
from cms.entries.diff import FieldPath
from cms.entries.writing.findings import Finding
from tests.changesets.reverts.stories import ENTRY, FIELDS, SITE, Story, defined

DRAFTED = "ed create price=1"
LIVE = f"{DRAFTED}, ed publish"
TEXT = "ed create body=a_b_c notes=a_b_c, ed publish"
RANKED = "ed create rank.en=1 rank.de=1, ed publish"


def check(table):
    rows = re.split(r"\n(?! *(?:->|\|))", table.strip())
    outcomes = dict(" ".join(row.split()).split(" -> ") for row in rows)
    assert {line: Story(line).outcome for line in outcomes} == outcomes


def test_a_created_entry_goes_unless_others_built_on_it():
    made = "A create price=1"
    check(f"""
        {made}, undo A
            -> delete | - | -
        {made}, ed publish, A both price=2, undo A
            -> delete | - | -
        {made}, A publish, A delete, undo A
            -> delete | - | -
        {made}, A delete, undo A
            -> strike | - | -
        {made}, A publish, undo A, undo -A
            -> restore draft, publish | price=1 | price=1
        {made}, A publish, A draft cost=2, ed draft weight=3, A draft price=4, ed draft size=5 stock=6, undo A
            -> update draft | cost=2 price=1 size=5 stock=6 weight=3 | price=1 | size stays, stock stays, weight stays
        {made}, B draft price=1, undo A
            -> delete | - | -
        {made}, ed draft weight=2 stock=2 size=2 price=2 cost=2 body=a, undo A
            -> nothing | body=a cost=2 price=2 size=2 stock=2 weight=2 | -
               | body stays, cost stays, price stays, size stays, stock stays, weight stays
        {made}, ed publish, A both price=2, ed both cost=2, ed delete, undo A
            -> update live | - | cost=2 price=1 | cost stays, price deleted
        {made}, ed draft cost=2, A publish, undo A
            -> unpublish | cost=2 price=1 | - | cost stays
        {made}, ed draft cost=2, ed delete, undo A
            -> strike | - | -
        {made}, ed draft cost=2, A delete, undo A
            -> restore draft | cost=2 price=1 | - | cost stays
        {made}, ed draft cost=2, ed delete, A restore, undo A
            -> delete draft | - | - | cost stays
        {made}, ed draft cost=2, ed delete, ed restore, A delete, undo A
            -> restore draft | cost=2 price=1 | - | cost stays
        {made}, ed delete, ed restore, A draft price=2, A delete, undo A
            -> restore draft, update draft | price=1 | -
        {made}, ed delete, ed restore, A draft price=2, undo A
            -> update draft | price=1 | -
        {made}, A draft price=2, ed delete, undo A
            -> strike | - | -
    """)


def test_a_delete_or_a_restore_is_taken_back_unless_someone_has_worked_on_the_entry_since():
    back = f"{DRAFTED}, A draft size=9, ed draft cost=2, ed delete, B restore"
    check(f"""
        {LIVE}, A remove, undo A
            -> restore draft, publish | price=1 | price=1
        {LIVE}, A delete, ed unpublish, undo A
            -> restore draft, publish | price=1 | price=1
        {LIVE}, ed draft cost=2, A remove, undo A
            -> restore draft, publish 1 | cost=2 price=1 | price=1
        {LIVE}, ed draft cost=2, A both price=2, A remove, undo A
            -> restore draft, update draft, publish 3, update live | cost=2 price=1 | price=1
        {LIVE}, A both price=2, A remove, undo A
            -> restore draft, update draft, publish | price=1 | price=1
        {LIVE}, A draft price=2, ed delete, undo A
            -> nothing | - | price=1 | price deleted
        {LIVE}, A both price=2, ed delete, undo A
            -> update live | - | price=1 | price deleted
        {LIVE}, A remove, undo A, B remove, undo B, undo -A
            -> unpublish, delete draft | - | -
        {back}, undo B
            -> delete draft | - | -
        {back}, undo A, undo B
            -> delete draft | - | -
        {back}, ed publish, undo B
            -> unpublish, delete draft | - | -
        {back}, B publish, ed draft weight=3 size=4 cost=5, undo B
            -> nothing | cost=5 price=1 size=4 weight=3 | cost=2 price=1 size=9 | cost stays, size stays, weight stays
        {DRAFTED}, A delete, ed restore, undo A
            -> strike | price=1 | -
        {DRAFTED}, A delete, ed restore, ed publish, undo A
            -> strike | price=1 | price=1
        {LIVE}, ed delete, A restore, ed unpublish, undo A
            -> delete draft | - | -
        {LIVE}, A delete, B restore, ed unpublish, undo A
            -> strike | price=1 | -
    """)


def test_going_up_or_down_is_taken_back_unless_someone_has_published_since():
    check(f"""
        {DRAFTED}, A publish, undo A
            -> unpublish | price=1 | -
        {DRAFTED}, A publish, A both price=2, undo A
            -> update draft, unpublish | price=1 | -
        {DRAFTED}, A publish, ed both size=2 cost=3, undo A
            -> nothing | cost=3 price=1 size=2 | cost=3 price=1 size=2 | cost stays, size stays
        {DRAFTED}, A publish, ed unpublish, undo A
            -> strike | price=1 | -
        {LIVE}, A unpublish, undo A
            -> publish | price=1 | price=1
        {LIVE}, ed draft cost=2, A unpublish, undo A
            -> publish 1 | cost=2 price=1 | price=1
        {LIVE}, A unpublish, ed publish, undo A
            -> strike | price=1 | price=1
        {LIVE}, A both price=2, ed unpublish, undo A
            -> update draft | price=1 | -
        {LIVE}, A both price=2, B unpublish, undo A, undo B
            -> publish | price=1 | price=1
        {LIVE}, A both price=2, B unpublish, undo A, ed draft cost=3, undo B
            -> publish 2, update live | cost=3 price=1 | price=1
        {LIVE}, A both price=2, ed unpublish, undo A, ed publish 2, B both cost=1, undo B
            -> update both | price=1 | price=2
        {LIVE}, ed draft price=2, ed unpublish, A publish, ed unpublish, ed publish, undo A
            -> strike | price=2 | price=2
        {LIVE}, ed draft price=2, A publish, undo A
            -> update live | price=2 | price=1
        {LIVE}, A delete, B restore, B delete, ed unpublish, undo B
            -> publish 1 | - | price=1
        {LIVE}, A unpublish, undo A, B both price=2, undo B
            -> update both | price=1 | price=1
        {LIVE}, A draft price=2, ed unpublish, ed publish, undo A
            -> update both | price=1 | price=1
    """)


def test_each_view_gets_the_newest_value_that_stands_and_a_persons_later_one_is_kept():
    check(f"""
        {LIVE}, A both price=2, ed both price=3, undo A
            -> strike | price=3 | price=3 | price changed
        {LIVE}, A draft price=2, ed draft price=3, undo A
            -> strike | price=3 | price=1 | price changed
        {LIVE}, A live price=2, ed live price=3, undo A
            -> strike | price=1 | price=3 | price changed
        {LIVE}, A both price=2, ed both price=3, A both price=4, undo A
            -> update both | price=3 | price=3
        {LIVE}, A both size=2, A both cost=2, ed both size=3 cost=3, undo A
            -> strike | cost=3 price=1 size=3 | cost=3 price=1 size=3 | cost changed, size changed
        {LIVE}, A both price=2, B both price=3, undo A, undo B
            -> update both | price=1 | price=1
        {LIVE}, A both price=2, undo A, undo A
            -> nothing | price=1 | price=1
        {LIVE}, A both price=2 cost=2, undo A, undo -A
            -> update both | cost=2 price=2 | cost=2 price=2
        {LIVE}, ed draft price=5, A live price=2, undo A
            -> update live | price=5 | price=1
        {LIVE}, ed draft price=5, A both price=2, undo A
            -> update draft, update live | price=5 | price=1
        {LIVE}, A draft price=2, ed publish, ed both price=3, ed publish 2, undo A
            -> update live | price=3 | price=3 | price changed
        {LIVE}, A draft price=2, ed publish, undo A, ed publish 2, B both cost=1, undo B
            -> update both | price=1 | price=2
        {RANKED}, A both rank.de=2 rank.en=2, ed both rank.de=3, undo A
            -> update both | rank.de=3 rank.en=1 | rank.de=3 rank.en=1 | rank.de changed
    """)


def test_a_value_that_a_revert_brings_back_is_still_the_work_of_its_writer():
    check(f"""
        {LIVE}, A draft price=2 cost=2, B draft price=3 cost=3, undo B, ed publish, undo A
            -> update both | price=1 | price=1
        {LIVE}, A draft price=2 cost=2, B draft price=3, undo B, ed publish, undo B
            -> nothing | cost=2 price=2 | cost=2 price=2
        {LIVE}, A draft price=2, undo A, ed draft cost=2, ed publish, undo -A
            -> update draft | cost=2 price=2 | cost=2 price=1
        {LIVE}, A both price=2, B draft price=3, undo A, undo B, ed publish, undo -A
            -> update both | price=2 | price=2
    """)


def test_a_set_that_repeated_a_value_holds_it_in_each_of_its_views():
    check(f"""
        {LIVE}, A both price=2, B both price=2, undo A
            -> strike | price=2 | price=2 | price changed
        {LIVE}, A both price=2, B both price=2, undo A, undo B
            -> update both | price=1 | price=1
        {LIVE}, A both price=2, B draft price=2, undo A
            -> update live | price=2 | price=1 | price changed
        {LIVE}, A both price=2, B live price=2, undo A
            -> update draft | price=1 | price=2 | price changed
        {DRAFTED}, A both price=2, B both price=2, undo A
            -> strike | price=2 | - | price changed
        {LIVE}, A both price=2, B both price=2, ed both price=3, undo A
            -> strike | price=3 | price=3 | price changed
        {LIVE}, ed both cost=1, ed both cost=2, A both price=2, C both price=3, B both price=3, undo C
            -> strike | cost=2 price=3 | cost=2 price=3 | price changed
        {LIVE}, ed draft cost=1, ed draft cost=2, ed both size=1, ed both size=2, A live price=2, B live price=2, undo A
            -> strike | cost=2 price=1 size=2 | price=2 size=2 | price changed
        {LIVE}, A live size=1, A live size=2, A live price=2, B live price=2, undo A
            -> update live | price=1 | price=2 | price changed
        {LIVE}, B both price=1, undo B
            -> strike | price=1 | price=1
        {LIVE}, A both price=2, B both price=2, C both price=3, undo A, undo C
            -> update both | price=2 | price=2
    """)


def test_a_text_is_taken_back_by_its_parts_and_a_list_of_texts_whole():
    check(f"""
        {TEXT}, A both body=X_b_c, ed both body=X_b_Y, undo A
            -> update both | body=a_b_Y notes=a_b_c | body=a_b_Y notes=a_b_c
        {TEXT}, A both notes=X_b_c, ed both notes=X_b_Y, undo A
            -> strike | body=a_b_c notes=X_b_Y | body=a_b_c notes=X_b_Y | notes changed
        {TEXT}, A draft body=X_b_c, ed draft body=Y_b_c, A draft body=Y_b_Z, undo A
            -> update draft | body=Y_b_c notes=a_b_c | body=a_b_c notes=a_b_c | body changed
        {TEXT}, A draft body=X_b_c, ed draft body=X_b_Y, ed publish, undo A
            -> update both | body=a_b_Y notes=a_b_c | body=a_b_Y notes=a_b_c
    """)


def test_publishing_a_locale_credits_its_values_to_whoever_wrote_them():
    check(f"""
        {RANKED}, A draft rank.de=2 rank.en=2, ed locale de 2, undo A
            -> update draft, update live | rank.de=1 rank.en=1 | rank.de=1 rank.en=1
        {RANKED}, A draft rank.de=2 rank.en=2, ed draft rank.de=3, ed locale de 2, undo A
            -> update draft, update live | rank.de=3 rank.en=1 | rank.de=1 rank.en=1 | rank.de changed
        {RANKED}, A draft rank.de=2, ed draft rank.de=3, ed draft rank.de=2, ed locale de 4, undo A
            -> strike | rank.de=2 rank.en=1 | rank.de=2 rank.en=1 | rank.de changed
        {RANKED}, A draft rank.de=2 rank.en=2, B live rank.de=2, C live rank.de=3, ed locale de 2, undo A
            -> update draft, update live | rank.de=1 rank.en=1 | rank.de=3 rank.en=1
        {RANKED}, A draft rank.en=2, ed draft rank.de=2, ed locale de 3, A draft price=1, undo A
            -> update draft | rank.de=2 rank.en=1 | rank.de=2 rank.en=1
    """)


def test_a_formulas_result_stands_and_is_listed_once_when_its_source_is_struck():
    sale = f"{LIVE}, A both price=2"
    check(f"""
        {sale}, F both cost=4<price, undo A
            -> update both | cost=4 price=1 | cost=4 price=1 | cost formula
        {sale}, F both price=4<price, undo A
            -> strike | price=4 | price=4 | price formula
        {sale}, F draft cost=4<price, undo A
            -> update both | cost=4 price=1 | price=1 | cost formula
        {sale}, F live cost=4<price, undo A
            -> update both | price=1 | cost=4 price=1 | cost formula
        {sale}, F both cost=4<price, G both size=8<cost, undo A
            -> update both | cost=4 price=1 size=8 | cost=4 price=1 size=8 | cost formula, size formula
        {sale}, F both cost=4<price, B both size=1, undo A, undo B
            -> update both | cost=4 price=1 | cost=4 price=1
        {sale}, F both cost=4<price, B both cost=5, undo A
            -> update both | cost=5 price=1 | cost=5 price=1
        {sale}, F both cost=4<price, B both cost=5, undo A, undo B
            -> update both | cost=4 price=1 | cost=4 price=1 | cost formula
        {sale}, F both cost=4<size stock=1, undo A
            -> update both | cost=4 price=1 stock=1 | cost=4 price=1 stock=1
    """)


def test_a_field_that_the_definition_has_lost_or_localized_since_is_passed_over():
    story = Story(f"{LIVE}, ed both cost=1, A both cost=2 size=2 stock=2 price=2, B both cost= size=")
    story.content_type = defined({"price": FIELDS["price"], "stock": FIELDS["stock"], "size": FIELDS["rank"]})
    for each in story.state.versions:
        for name in ("cost", "size"):
            each.content.data.pop(name, None)
    assert story.tell("undo A").outcome == "update both | price=1 | price=1"
    assert {path.field for path in story.history.stacks["draft"]} == {"", "price", "stock"}


def test_only_a_value_that_left_live_with_its_removed_field_was_cleared_by_nobody():
    filled = f"{LIVE}, ed both cost=1"
    check(f"""
        {filled}, A both cost=2, ed drops cost, ed both price=2, undo A
            -> update both | cost=1 price=2 | cost=1 price=2
        {filled}, ed draft cost=, A publish, undo A
            -> update live | price=1 | cost=1 price=1
        {filled}, ed drops size, ed draft cost=, A publish, undo A
            -> update live | price=1 | cost=1 price=1
        {filled}, ed drops cost, ed both cost=3, ed draft cost=, A publish, undo A
            -> update live | price=1 | cost=3 price=1
        {filled}, ed draft cost=, ed drops cost, A publish, undo A
            -> update live | price=1 | cost=1 price=1
        {filled}, ed drops cost, ed draft cost=3, A publish, undo A
            -> update live | cost=3 price=1 | cost=1 price=1
        {filled}, ed drops cost, ed draft cost=3, A draft cost=, ed publish, undo A
            -> update draft, update live | cost=3 price=1 | cost=1 price=1
        {filled}, ed drops cost, A both price=2, undo A
            -> update both | price=1 | price=1
    """)


def test_a_strike_names_its_operations_and_what_is_kept_names_its_entry_type_and_field():
    reversal = Story(f"{LIVE}, A draft price=2, A both cost=2, ed draft cost=3, A unpublish").plan("A")
    assert reversal.strike(SITE).operations == [["update", "draft"], ["publish", "live"], ["update", "live"]]
    assert list(reversal.kept()) == [
        {"entry": ENTRY, "type": "item", "field": "cost", "reason": "Someone has changed this since."}
    ]


def test_an_entry_that_goes_altogether_has_none_of_its_values_struck():
    reversal = Story("A create price=1, A publish, A both price=2, A draft cost=2, A draft cost=").plan(
        "A", {"draft": "size=1"}
    )
    assert (spared(reversal), reversal.draft.struck) == ({"draft *", "live *"}, {EXISTENCE})
    assert reversal.draft.values == {}
    reversal = Story(f"{LIVE}, A remove").plan("A", {"live": "size=1"})
    reversal.give_up({"op": "publish"}, WrongStatus("No."))
    assert reversal.live.values == {}


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        (f"{LIVE}, A both price=2", "update draft, update live | cost=7 price=1 | cost=8 price=1"),
        (f"{LIVE}, A both cost=2", "update both | price=1 | price=1"),
        (f"{LIVE}, A both cost=2, A drops cost, ed both price=2", "strike | price=2 | price=2"),
        (
            f"{LIVE}, A both cost=2, ed both cost=3",
            "update draft, update live | cost=7 price=1 | cost=8 price=1 | cost changed",
        ),
        (
            f"{LIVE}, ed both cost=1, A both cost=2, A drops cost, ed both price=2",
            "update both | cost=1 price=2 | cost=1 price=2",
        ),
        (f"{LIVE}, ed both cost=1, A both cost=2", "update both | cost=1 price=1 | cost=1 price=1"),
        (DRAFTED, "update draft | cost=7 price=1 | -"),
        (f"{DRAFTED}, ed delete", "nothing | - | - | cost empty"),
    ],
)
def test_a_revived_field_gets_its_value_unless_taking_back_arrives_at_an_older_one(line, outcome):
    story = Story(line)
    assert story.carry_out(story.plan("A", {"draft": "cost=7", "live": "cost=8"})) == outcome


def spared(reversal):
    return {f"{view} {field or 'entry'}" for view, field, _ in reversal._strike.spared}


WRITTEN = f"{LIVE}, A both price=2 cost=2"
INVALID = Invalid([FieldError("data.price.x", "No."), FieldError("base.cost", "No."), FieldError("", "No.")])
WHOLE = {"draft entry", "draft *", "live entry", "live *"}
NO_MOVE = {"draft entry", "live entry"}


@pytest.mark.parametrize(
    ("line", "op", "problem", "outcome", "spares"),
    [
        (
            WRITTEN,
            "update",
            INVALID,
            "update both | price=2 | price=2 | price refused",
            NO_MOVE | {"draft price", "live price"},
        ),
        (
            WRITTEN,
            "update",
            DuplicateValue("No.", field="price", view="live"),
            "update draft, update live | price=1 | price=2 | price refused",
            NO_MOVE | {"live price"},
        ),
        (
            WRITTEN,
            "update",
            WrongStatus("No."),
            "nothing | cost=2 price=2 | cost=2 price=2 | cost refused, price refused",
            NO_MOVE | {"draft price", "live price", "draft cost", "live cost"},
        ),
        (
            f"{LIVE}, ed draft price=5, A both price=2",
            "update",
            INVALID,
            "update live | price=2 | price=1 | price refused",
            NO_MOVE | {"draft price"},
        ),
        (
            f"{WRITTEN}, A remove",
            "publish",
            INVALID,
            "restore draft, update draft, publish 2, update live | price=2 | price=2 | price refused",
            {"draft price", "live price"},
        ),
        (
            f"{WRITTEN}, A remove",
            "publish",
            DuplicateValue("No.", field="price", view="live"),
            "restore draft, update draft, publish 2, update live | price=1 | price=2 | price refused",
            {"live price"},
        ),
        (
            f"{WRITTEN}, A remove",
            "publish",
            WrongStatus("No."),
            "restore draft, update draft | price=1 | - | entry refused",
            {"live entry", "live *"},
        ),
        (f"{WRITTEN}, A remove", "restore", WrongStatus("No."), "nothing | - | - | entry refused", WHOLE),
        (
            f"{DRAFTED}, A publish, A draft price=2",
            "unpublish",
            WrongStatus("No."),
            "update draft | price=1 | price=1 | entry refused",
            WHOLE - {"draft *"},
        ),
        (
            "A create price=1, A publish",
            "delete",
            WrongStatus("No."),
            "nothing | price=1 | price=1 | entry refused",
            WHOLE,
        ),
        (
            f"{DRAFTED}, ed delete, A restore, A draft price=2",
            "delete",
            WrongStatus("No."),
            "update draft | price=1 | - | entry refused",
            NO_MOVE,
        ),
    ],
)
def test_give_up_spares_the_fields_that_a_problem_names_or_else_the_operation(
    line, op, problem, outcome, spares
):
    story = Story(line)
    reversal = story.plan("A")
    reversal.give_up(next(each for each in reversal.operations(SITE) if each["op"] == op), problem)
    assert (story.carry_out(reversal), spared(reversal)) == (outcome, spares)


@pytest.mark.parametrize(
    ("finding", "is_given_up", "outcome", "spares"),
    [
        (
            Finding("dangling", "No.", ENTRY, "price"),
            True,
            "update draft, update live | price=1 | price=2 | price refused",
            {"live price"},
        ),
        (Finding("dangling", "No.", ENTRY, "size"), False, "update both | price=1 | price=1", set()),
        (Finding("markup", "No.", ENTRY, "price"), False, "update both | price=1 | price=1", set()),
        (
            Finding("schema", "No.", "another", overridable=False),
            False,
            "update both | price=1 | price=1",
            set(),
        ),
        (
            Finding("schema", "No.", ENTRY, overridable=False),
            True,
            "update draft | price=1 | cost=2 price=2 | entry refused",
            {"live *"},
        ),
    ],
)
def test_live_is_given_up_for_a_dangling_link_or_a_finding_that_nobody_can_override(
    finding, is_given_up, outcome, spares, monkeypatch
):
    story = Story(WRITTEN)
    reversal = story.plan("A")
    monkeypatch.setattr(planning, "built_in_findings", lambda batch: [finding])
    checked = SimpleNamespace(problems={}, batch=None)
    assert planning._drop_failing_operations({ENTRY: reversal}, [], checked) == is_given_up
    assert (story.carry_out(reversal), spared(reversal) - NO_MOVE) == (outcome, spares)


def test_a_publication_has_carried_the_changes_since_the_last_or_for_an_older_version_only_its_writers():
    story = Story(f"{LIVE}, A both price=2, B draft price=3, C draft price=4, D draft price=5, ed publish")
    story.tell("ed publish 4").carry_out(story.plan("nobody", {"draft": "price=7"}))
    story.tell("ed publish 5, ed publish").plan("A")
    changes = story.history.stacks["live"][FieldPath("price")]
    assert [[each.version for each in change.carried] for change in changes] == [[2], [5, 4, 3], [4], [5], []]


def test_live_lists_a_text_as_kept_when_the_overriding_edit_went_up_with_the_struck_one():
    story = Story(f"{TEXT}, A draft body=X_b_c, ed draft body=Y_b_c, ed publish")
    assert story.plan("A").live.kept == [FieldPath("body")]


def test_formula_sources_end_although_a_base_names_the_formulas_own_version():
    story = Story(f"{LIVE}, A both price=2, F both price=4<price")
    step, *versions = story.sets.pop()
    story.sets.append((step._replace(base=3), *versions))
    story.plan("A")
    assert list(story.history.formula_sources(3, FieldPath("price"))) == []


def test_only_an_entrys_first_failing_operation_is_given_up():
    reversal, operations = Mock(), [{"entry": ENTRY, "op": each} for each in ("restore", "publish")]
    checked = SimpleNamespace(problems={1: "Deleted.", 0: "Taken."})
    assert planning._drop_failing_operations({ENTRY: reversal}, operations, checked)
    reversal.give_up.assert_called_once_with(operations[0], "Taken.")


def test_an_entry_that_comes_back_keeps_the_values_that_a_revived_field_was_given():
    story = Story(f"{LIVE}, A draft cost=2, undo A, ed both size=2")
    story.carry_out(story.plan("nobody", {"draft": "cost=7", "live": "size=8"}))
    assert (
        story.tell("B remove, undo B").outcome
        == "restore draft, publish 6 | cost=7 price=1 size=2 | price=1 size=8"
    )


def test_a_set_repeats_only_a_value_that_the_view_had_once_it_was_published():
    story = Story(f"{DRAFTED}, A both cost= price=1")
    step, *versions = story.sets.pop()
    story.sets.append(
        (step._replace(fingerprints=step.fingerprints | {FieldPath("price"): b"another"}), *versions)
    )
    assert story.plan("A").draft.struck == {FieldPath("cost")}
    assert FieldPath("cost") not in story.history.stacks["live"]
