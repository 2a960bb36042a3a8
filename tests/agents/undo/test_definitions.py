import pytest

from tests.api_client import SHOP, ok
from tests.change_sets import at, carry_out, propose, redefine, release

PRODUCT = f"{SHOP}/types/product"


def fields(person):
    return ok(person.get(PRODUCT))["fields"]


def add_field(caller, name):
    definition = ok(caller.get(PRODUCT))
    ok(
        caller.put(
            PRODUCT, **definition | {"fields": [*definition["fields"], {"name": name, "kind": "text"}]}
        )
    )


def label(caller, **labels):
    return redefine(
        caller, "product", lambda found: [found[name].update(label=each) for name, each in labels.items()]
    )


def undo(operator):
    report = ok(operator.post("/credentials/bot/undo", since="1h"))
    if report["change_set"]:
        ok(release(operator, report["change_set"]))
    return report


def test_its_labels_and_fields_are_taken_back(make_agent, operator, live_mug):
    bot, before = make_agent(name="bot", product="read,update"), fields(operator)
    ok(release(operator, propose(bot, label(bot, price="Cost", cost="Price"))))
    add_field(bot, "slogan")
    bot.update(live_mug, slogan="Spam", price=1)
    assert undo(operator)["kept"] == []
    assert (fields(operator), operator.data(live_mug)) == (before, live_mug["data"])
    assert undo(operator)["change_set"] is None


def test_what_others_filled_or_revised_since_is_kept_and_listed(make_agent, operator, mug):
    bot, before = make_agent(name="bot", product="read,update"), fields(operator)
    ok(release(operator, propose(bot, label(bot, price="Spam", cost="Spam too"))))
    for caller, name in ((bot, "slogan"), (bot, "idle"), (operator, "theirs")):
        add_field(caller, name)
    operator.update(mug, slogan="Drink up")
    carry_out(operator, label(operator, cost="Our cost"))
    assert {each["field"] for each in undo(operator)["kept"]} == {"slogan", "cost"}
    *old, slogan, theirs = fields(operator)
    assert old == [each | {"label": "Our cost"} if each["name"] == "cost" else each for each in before]
    assert (slogan["name"], theirs["name"], operator.data(mug)["slogan"]) == ("slogan", "theirs", "Drink up")


def test_a_field_that_it_removed_stays_away_if_another_has_its_name(make_agent, operator):
    bot = make_agent(name="bot", product="read,update")
    ok(release(operator, propose(bot, redefine(bot, "product", lambda found: found.pop("cost")))))
    add_field(operator, "cost")
    report = undo(operator)
    assert (report["change_set"], [each["field"] for each in report["kept"]]) == (None, ["cost"])


@pytest.mark.parametrize("cost", [None, 5])
def test_a_field_that_it_filled_and_then_removed_comes_back_without_its_value(make_agent, operator, cost):
    bot = make_agent(name="bot", product="read,update")
    mug = operator.publish(operator.create("product", name="Mug", cost=cost))
    operator.publish(bot.update(mug, cost=999))
    ok(release(operator, propose(bot, redefine(bot, "product", lambda found: found.pop("cost")))))
    operator.publish(operator.update(ok(operator.get(mug)), name="Cup"))
    kept = undo(operator)["kept"]
    assert ([operator.data(mug, view=each).get("cost") for each in ("draft", "live")], kept) == (
        [cost] * 2,
        [],
    )


def test_a_value_that_came_back_with_its_field_is_taken_back_in_live_too(make_agent, operator):
    mug = operator.publish(operator.create("product", name="Mug", cost=5))
    operator.publish(make_agent(name="bot", product="read,update").update(mug, cost=999))
    removed = carry_out(operator, redefine(operator, "product", lambda found: found.pop("cost")))
    operator.publish(operator.update(ok(operator.get(mug)), name="Cup"))
    ok(release(operator, ok(operator.post(at(removed), "/revert"), 201)))
    kept = undo(operator)["kept"]
    assert ([operator.data(mug, view=each).get("cost") for each in ("draft", "live")], kept) == ([5, 5], [])
