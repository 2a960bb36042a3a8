"""Each reason to wait, by itself."""

import pytest
from django.utils import timezone

from agents.autopublish.conditions import auto_publish_reports, get_auto_publisher
from cms.changesets.proposals.actions import edit_change_set, open_change_set
from cms.changesets.proposals.simulation import simulate_change_set
from cms.changesets.publishing import publish_change_set
from cms.changesets.review.decisions import approve_change_set, request_changes
from cms.core.actor import Role
from cms.people.members import set_role
from tests.api_client import ok
from tests.change_sets import at, redefine, update
from tests.conftest import SETUP

TAKEN_UP = "A person has taken up this change set."
NOT_ITS_OWN = "It publishes a version that is not this credential's work alone."
NOT_FROM_LIVE = "It changes `name` from a value that is not the live one."


@pytest.fixture
def submit(bot, shop):
    return lambda *operations: open_change_set(bot.actor, shop, operations=operations, submit=True)


@pytest.fixture
def reasons(shop):
    def of(change_set):
        (report,) = auto_publish_reports(SETUP, simulate_change_set(SETUP, shop, change_set))
        assert {(each.check, each.severity) for each in report.findings} <= {("auto_publish", "warn")}
        return [each.message.removesuffix(" So it waits for review.") for each in report.findings]

    return of


def whole(op, entry, **more):
    return {"op": op, "entry": entry["id"], **more}


@pytest.mark.parametrize(
    "move",
    [
        lambda *on, taken: edit_change_set(*on, drop=[taken.operations.first().id]),
        lambda *on, taken: request_changes(*on),
        lambda *on, taken: approve_change_set(*on, taken.digest),
        lambda *on, taken: publish_change_set(*on, digest=taken.digest, at=timezone.now()),
    ],
    ids=["edited", "sent back", "approved", "scheduled"],
)
def test_a_persons_move_takes_up_that_set_and_no_other(shop, editor, cup, submit, reasons, move):
    taken, other = (submit(update(cup, name="Jug"), update(cup, sku="JUG")) for _ in "12")
    move(editor.actor, shop, taken.id, taken=taken)
    assert (reasons(taken), reasons(other)) == ([TAKEN_UP], [])


def test_a_persons_comment_does_not_take_it_up(editor, cup, submit, reasons):
    change_set = submit(update(cup, name="Jug"))
    ok(editor.post(at({"id": change_set.id}), "/comments", text="Nice."), 201)
    assert reasons(change_set) == []


def test_only_an_operator_vouches_and_only_for_their_own_credential(
    price_bot, shop, cup, submit, make_person
):
    vouched, other = submit(update(cup, price=101)), open_change_set(price_bot.actor, shop)
    assert (get_auto_publisher(vouched).author.name, get_auto_publisher(other)) == ("operator", None)
    assert list(auto_publish_reports(SETUP, simulate_change_set(SETUP, shop, other))) == []
    make_person("operator", name="another")
    set_role(SETUP, "operator", Role.EDITOR)
    assert get_auto_publisher(vouched) is None


def test_one_definition_among_other_operations_is_enough(bot, cup, submit, reasons):
    relabel = redefine(bot, "product", lambda fields: fields["name"].update(label="Title"))
    assert reasons(submit(update(cup, name="Jug"), relabel)) == ["It changes a definition."]


def test_an_update_is_judged_from_its_base_and_not_from_the_draft(bot, cup, submit, reasons):
    change_set = submit(update(cup, name="Jug"))
    bot.update(cup, name="Jug")
    assert reasons(change_set) == []


def test_an_update_with_no_base_of_its_own_is_judged_from_the_draft(editor, cup, submit, reasons):
    draft = editor.update(cup, name="Half-writ")
    rename = update(draft, name="Jug") | {"base_version": "latest"}
    assert reasons(submit(update(draft, sku="JUG"), rename)) == [NOT_FROM_LIVE]


def test_it_may_publish_the_live_version_or_its_own_draft_but_no_older_one(bot, editor, cup, submit, reasons):
    editor.publish(editor.update(cup, name="Jug"))
    assert reasons(submit(whole("publish", cup, version=1))) == [NOT_ITS_OWN]
    assert reasons(submit(whole("publish", cup, version=2))) == []
    bot.update(cup, name="Tall jug")
    assert reasons(submit(whole("publish", cup))) == []


def test_restoring_does_not_carry_an_editors_draft_live(bot, editor, cup, submit, reasons):
    editor.update(cup, name="Half-writ")
    assert reasons(submit(whole("delete", cup), whole("restore", cup))) == [NOT_ITS_OWN]


def test_updates_alone_need_no_look_at_who_wrote_the_drafts(shop, cup, submit, django_assert_max_num_queries):
    simulation = simulate_change_set(SETUP, shop, submit(update(cup, name="Jug")))
    with django_assert_max_num_queries(10) as queries:
        list(auto_publish_reports(SETUP, simulation))
    assert not [each for each in queries if "entries_version" in each["sql"]]
