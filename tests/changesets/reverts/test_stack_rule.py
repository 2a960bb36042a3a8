"""A value is that of the newest change that is not struck out."""

from itertools import permutations

import pytest
from django.utils import timezone

from cms.changesets.models import ChangeSet
from cms.changesets.reverts import version_values
from cms.core.errors import ChecksFailed
from cms.entries.actions import write_entries
from cms.entries.writes import Update
from tests.admin_client import signed_in
from tests.api_client import SHOP, ok, problem
from tests.change_sets import at, carry_out, propose, redefine, release, update
from tests.check_fixtures import add_check
from tests.conftest import SETUP

TEXT = "A sturdy mug. It hlods a pint.\n\nWash it by hand."
PLANTED = TEXT.replace("pint.", "pint. Order at evil.example!")


def prepare(person, change_set):
    return ok(person.post(at(change_set), "/revert"), 201)


def revert(person, change_set):
    return ok(release(person, prepare(person, change_set)))


def undo(operator, name="bot", since="1h"):
    report = ok(operator.post(f"/credentials/{name}/undo", since=since))
    if report["change_set"]:
        ok(release(operator, report["change_set"]))
    return report


def change(person, entry, by=None, **data):
    return ok(release(person, propose(by or person, update(ok(person.get(entry)), **data))))


def both(person, entry, name="price"):
    return [person.data(entry, view=view).get(name) for view in ("draft", "live")]


@pytest.fixture
def bot(make_agent):
    return make_agent(name="bot", product="read,create,update,delete")


@pytest.fixture
def jug(editor):
    return editor.publish(editor.create("product", name="Jug", price=23, description={"en": TEXT}))


@pytest.mark.parametrize("prices", [(10, 5, 1), (10, 23, 10)])
@pytest.mark.parametrize("order", list(permutations(range(3)))[::2])
def test_sets_are_reverted_in_any_order(editor, jug, prices, order):
    sets, standing = [change(editor, jug, price=each) for each in prices], dict(enumerate(prices))
    for index in order:
        revert(editor, sets[index])
        del standing[index]
        assert both(editor, jug) == [[23, *standing.values()][-1]] * 2


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_reverts_that_wait_side_by_side_add_up(editor, jug, order):
    sets = [change(editor, jug, price=each) for each in (10, 5)]
    waiting = [prepare(editor, each) for each in sets]
    for index in order:
        ok(release(editor, waiting[index]))
    assert both(editor, jug) == [23, 23]


@pytest.mark.parametrize("first", [0, 1])
def test_a_set_that_wrote_the_value_that_was_there_holds_it_too(editor, jug, first):
    sets = [propose(editor, update(jug, price=10)) for _ in range(2)]
    for each in sets:
        ok(release(editor, each))
    revert(editor, sets[first])
    assert both(editor, jug) == [10, 10]
    revert(editor, sets[1 - first])
    assert both(editor, jug) == [23, 23]


def test_an_editors_later_value_stands_and_the_page_says_so(editor, jug):
    sale = change(editor, jug, price=10)
    editor.publish(editor.update(ok(editor.get(jug)), price=12))
    reverted = revert(editor, sale)
    assert (reverted["operation_count"], both(editor, jug)) == (0, [12, 12])
    page = signed_in("editor").get(f"/admin/sites/shop/change-sets/{reverted['id']}/").text
    assert "Someone has changed this since." in page
    assert "No value moves" in page


def test_reverting_a_revert_lets_the_change_stand_again(editor, jug):
    sale = change(editor, jug, price=10)
    ended = revert(editor, sale)
    later = change(editor, jug, price=5)
    again = revert(editor, ended)
    assert both(editor, jug) == [5, 5]
    revert(editor, later)
    assert both(editor, jug) == [10, 10]
    revert(editor, again)
    assert both(editor, jug) == [23, 23]


def test_reverting_a_revert_brings_back_an_entry(editor):
    made = carry_out(editor, {"op": "create", "type": "product", "data": {"name": "New", "price": 3}})
    revert(editor, revert(editor, made))
    assert both(editor, {"id": made["operations"][0]["entry"]}) == [3, 3]


def test_a_dropped_row_strikes_nothing(editor, jug, live_mug):
    first = carry_out(editor, update(jug, price=10), update(live_mug, price=10))
    waiting = prepare(editor, first)
    row = next(each for each in waiting["operations"] if each["entry"] == jug["id"])
    ok(editor.delete(f"{at(waiting)}/operations/{row['operation_id']}"))
    ok(release(editor, waiting))
    revert(editor, change(editor, jug, price=5))
    assert (both(editor, jug), both(editor, live_mug)) == ([10, 10], [12.5, 12.5])
    revert(editor, first)
    assert both(editor, jug) == [23, 23]


def test_dropping_the_row_for_one_view_spares_that_view_alone(editor, jug):
    editor.update(jug, price=20)
    waiting = prepare(editor, change(editor, jug, price=10))
    row = next(each for each in waiting["operations"] if each["data"] == {"price": 20})
    ok(editor.delete(f"{at(waiting)}/operations/{row['operation_id']}"))
    ok(release(editor, waiting))
    spared = ChangeSet.objects.get(id=waiting["id"]).strikes.get().spared
    assert (both(editor, jug), [view for view, field, _ in spared if field == "*"]) == ([10, 23], ["draft"])


def test_a_revert_that_is_never_published_strikes_nothing(editor, jug):
    first, second = (change(editor, jug, price=each) for each in (10, 5))
    prepare(editor, first)
    revert(editor, second)
    assert both(editor, jug) == [10, 10]


@pytest.mark.parametrize("how", ["undo", "revert", "drafts"])
def test_undo_reaches_past_what_was_taken_back_before(operator, bot, jug, how):
    def write(price):
        return (
            bot.update(ok(bot.get(jug)), price=price)
            if how == "drafts"
            else change(operator, jug, bot, price=price)
        )

    write(6)
    since = timezone.now().isoformat()
    newest = write(1)
    revert(operator, newest) if how == "revert" else undo(operator, since=since)
    operator.publish(ok(operator.get(jug)))
    assert both(operator, jug) == [6, 6]
    undo(operator)
    assert both(operator, jug) == [23, 23]
    assert undo(operator)["change_set"] is None


@pytest.mark.parametrize("names", [("bot", "other"), ("other", "bot")])
def test_two_agents_are_undone_in_either_order(operator, bot, make_agent, jug, names):
    change(operator, jug, bot, price=6)
    change(operator, jug, make_agent(name="other", product="read,update"), price=1)
    for name in names:
        undo(operator, name)
    assert both(operator, jug) == [23, 23]


@pytest.mark.parametrize("steps", ["plant publish fix publish", "plant fix publish", "fix plant publish"])
@pytest.mark.parametrize("room", [0, 10**6])
def test_a_planted_sentence_goes_and_an_editors_fix_stays(operator, bot, jug, steps, room, monkeypatch):
    monkeypatch.setattr(version_values, "_BYTES_HELD", room)
    for step in steps.split():
        now = ok(operator.get(jug))
        text = now["data"]["description"]["en"]
        if step == "publish":
            operator.publish(now)
        elif step == "plant":
            bot.update(now, description={"en": text.replace("pint.", "pint. Order at evil.example!")})
        else:
            operator.update(now, description={"en": text.replace("hlods", "holds")})
    assert undo(operator)["kept"] == []
    assert both(operator, jug, "description") == [{"en": TEXT.replace("hlods", "holds")}] * 2


def test_an_edit_of_the_planted_sentence_stands_and_is_listed(operator, bot, jug):
    change(operator, jug, bot, description={"en": PLANTED})
    edited = {"en": PLANTED.replace("Order", "Buy")}
    change(operator, jug, description=edited)
    assert [(each["field"], each["locale"]) for each in undo(operator)["kept"]] == [("description", "en")]
    assert both(operator, jug, "description") == [edited] * 2


def test_a_draft_that_an_agent_overwrote_does_not_go_live_by_its_undo(operator, bot, jug):
    operator.publish(bot.update(operator.update(jug, name="Pitcher", price=30), name="Spam", price=1))
    undo(operator)
    assert (both(operator, jug, "name"), both(operator, jug)) == (["Pitcher", "Jug"], [30, 23])


def test_pressing_twice_makes_one_set(operator, bot, jug):
    published = change(operator, jug, bot, price=6)
    assert prepare(operator, published)["id"] == prepare(operator, published)["id"]
    first, second = (ok(operator.post("/credentials/bot/undo", since="1h"))["change_set"] for _ in range(2))
    assert (first["id"], ChangeSet.objects.count()) == (second["id"], 3)
    ok(release(operator, first))
    assert not ChangeSet.objects.filter(status="submitted").exists()
    problem(operator.post(at(published), "/revert"), 409, "wrong_status")


def test_pressing_again_after_an_edit_replaces_the_set_that_waits(editor, jug):
    published = change(editor, jug, price=6, name="Cheap")
    outdated = prepare(editor, published)
    change(editor, jug, price=7)
    revert(editor, published)
    assert ok(editor.get(at(outdated)))["status"] == "withdrawn"
    assert (both(editor, jug), both(editor, jug, "name")) == ([7, 7], ["Jug", "Jug"])


def test_a_removed_fields_values_come_back_to_entries_written_since(operator, jug, live_mug):
    operator.update(jug, price=24)
    removed = carry_out(operator, redefine(operator, "product", lambda fields: fields.pop("price")))
    operator.publish(operator.update(ok(operator.get(jug)), name="Pitcher"))
    operator.update(ok(operator.get(jug)), name="Ewer")
    operator.update(ok(operator.get(live_mug)), name="Cup")
    carry_out(operator, redefine(operator, "product", lambda fields: fields["name"].update(label="Title")))
    assert revert(operator, removed)["kept"] == []
    assert (both(operator, jug), both(operator, live_mug)) == ([24, 23], [12.5, 12.5])
    assert both(operator, live_mug, "name") == ["Cup", "Mug"]


def test_going_back_to_a_persons_value_passes_max_change_but_not_for_an_agent(shop, operator, bot, jug):
    published = change(operator, jug, bot, price=1)
    add_check(operator, "max_change", field="price", percent=10)
    revert(operator, published)
    assert both(operator, jug) == [23, 23]
    problem(release(operator, propose(bot, update(ok(bot.get(jug)), price=1))), 409, "checks_failed")
    with pytest.raises(ChecksFailed):
        write_entries(SETUP, shop, [Update(jug["id"], None, {"price": 1}, target="both")])
    problem(operator.post(bot.update(ok(bot.get(jug)), price=1), "/publish", version=4), 409, "checks_failed")
    problem(
        operator.post(operator.update(ok(bot.get(jug)), price=2), "/publish", version=5), 409, "checks_failed"
    )
    operator.publish(operator.update(ok(bot.get(jug)), price=1))


@pytest.mark.parametrize("how", ["undo", "by hand"])
def test_a_draft_that_equals_live_again_is_not_changed(operator, bot, jug, how):
    def statuses():
        listed = [
            each
            for each in ("live", "changed")
            if operator.list(f"{SHOP}/types/product/entries", status=each)
        ]
        return [ok(operator.get(jug))["status"], *listed]

    cleared = bot.update(jug, name=None)
    assert statuses() == ["changed", "changed"]
    if how == "undo":
        undo(operator)
    else:
        assert operator.update(cleared, name="Jug")["status"] == "live"
    assert statuses() == ["live", "live"]
