from tests.api_client import SHOP, ok
from tests.change_sets import at, carry_out, release, update
from tests.changesets.rules.rule_shortcuts import rule


def take_back(person, change_set):
    revert = ok(person.post(at(change_set), "/revert"), 201)
    ok(release(person, revert))
    return {each["field"]: each["reason"].split()[1] for each in revert["kept"]}


def prices(person, entry):
    data = person.data(entry, view="live")
    return data["price"], data.get("cost")


def test_a_formula_that_started_from_a_struck_price_stands_and_is_listed(editor, live_mug):
    sale = carry_out(editor, update(live_mug, price=10))
    halved = carry_out(editor, rule(set={"price": {"multiply": 0.5}, "cost": {"from": "price"}}))
    assert take_back(editor, sale) == {"price": "formula", "cost": "formula"}
    assert prices(editor, live_mug) == (5, 10)
    assert take_back(editor, halved) == {}
    assert prices(editor, live_mug) == (12.5, None)


def test_it_is_listed_by_way_of_another_formula_and_when_it_comes_back_on_top(editor, live_mug):
    sale = carry_out(editor, update(live_mug, price=10))
    carry_out(editor, rule(set={"cost": {"from": "price"}}))
    carry_out(editor, rule(set={"cost": {"add": 1}}))
    fixed = carry_out(editor, update(ok(editor.get(live_mug)), cost=7))
    assert take_back(editor, sale) == {}
    assert take_back(editor, fixed) == {"cost": "formula"}
    assert prices(editor, live_mug) == (12.5, 11)


def test_a_formula_that_started_from_a_standing_value_is_not_listed(editor, live_mug):
    renamed = carry_out(editor, update(live_mug, name="Beaker"))
    carry_out(editor, update(ok(editor.get(live_mug)), price=10))
    carry_out(editor, rule(set={"cost": {"from": "price"}}))
    assert take_back(editor, renamed) == {}


def test_a_formula_is_still_listed_after_its_locale_is_renamed(editor, operator):
    operator.define("offer", {"name": "price", "kind": "decimal", "localized": True})
    offer = editor.publish(editor.create("offer", price={"de": 20}))
    sale = carry_out(editor, update(offer, price={"de": 10}))
    carry_out(editor, rule(set={"price.de": {"multiply": 0.5}}) | {"type": "offer"})
    ok(operator.patch(SHOP, rename_locales={"de": "de-AT"}))
    assert take_back(editor, sale) == {"price": "formula"}
