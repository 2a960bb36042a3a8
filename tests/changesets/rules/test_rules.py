import random
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.permissions.tool_calls import call_tool
from cms.changesets.models import ChangeOperation, ChangeSet
from cms.core import limits
from tests.api_client import SHOP, faults, nothing_written, ok, problem, refusal
from tests.change_sets import SETS, at, carry_out, propose, redefine, release, update
from tests.changesets.rules.rule_shortcuts import live, rule, stock

SALE = {"cost": {"from": "price"}, "price": {"multiply": 0.85, "ending": 0.99}}


def refused(caller, *operations):
    with nothing_written():
        response = caller.post(SETS, operations=list(operations), submit=True)
    assert not ChangeSet.objects.exists()
    return response


def test_a_rule_answers_with_its_sentence_its_counts_and_a_sample(make_agent, editor, range_of_mugs):
    answer = propose(make_agent(product="read,update"), rule({"name__contains": "u"}, set=SALE, expect=3))
    assert answer["rules"] == [
        {
            "sentence": "For every Product entry where Name contains “u”: set Cost to the old Price; "
            "set Price to its old value × 0.85 (15% less), rounded to end in .99.",
            "matched": 3,
            "changed": 2,
            "skipped": 1,
            "skipped_because": {"empty_source": 1},
        }
    ]
    assert "operations" not in answer
    assert answer["sample"][0] == {
        "entry": range_of_mugs[0]["id"],
        "title": "Mug",
        "changes": [
            {"field": "price", "before": 12.5, "after": 10.99},
            {"field": "cost", "before": 4, "after": 12.5},
        ],
    }
    assert live(editor, "price") == [12.5, 8, None]
    ok(release(editor, answer))
    assert (live(editor, "price"), live(editor, "cost")) == ([10.99, 6.99, None], [12.5, 8, None])


def by_hand(price, formula):
    """The manual's words, with `Decimal`. An ending is found by trying the prices near by."""
    given = {key: Decimal(str(value)) for key, value in formula.items() if key != "round"}
    value, way = Decimal(str(price)) * given.get("multiply", 1) + given.get("add", 0), formula["round"]
    if "ending" not in given:
        mode = {"nearest": ROUND_HALF_UP, "down": ROUND_FLOOR, "up": ROUND_CEILING}[way]
        value = value.quantize(Decimal(10) ** -formula.get("places", 2), mode)
    elif value:
        step = 1 if given["ending"] < 1 else 10
        near = [
            given["ending"] + step * n for n in range(max(int(value) // step - 2, 0), int(value) // step + 3)
        ]
        fitting = [each for each in near if {"down": each <= value, "up": each >= value}.get(way, True)]
        if not fitting and "min" not in given:
            return None
        value = min(fitting or [given["min"]], key=lambda each: (abs(each - value), -each))
    return float(min(max(value, given.get("min", value)), given.get("max", Decimal("Infinity"))))


def test_random_rules_equal_their_updates_proposed_one_by_one(make_agent, editor):
    dice = random.Random(7)
    prices = [0, 0.3, 10.05, 10.49, 2.5, *(dice.randrange(200_000) / 100 for _ in range(7))]
    entries, agent = (
        stock(*({"name": "Mug", "price": each} for each in prices)),
        make_agent(product="read,update"),
    )

    def outcome(*operations):
        change_set = propose(agent, *operations, submit=False)
        stored = ChangeOperation.objects.filter(change_set_id=change_set["id"]).order_by("position")
        ok(agent.post(at(change_set), "/withdraw"))
        return list(stored.values_list("entry_id", "payload")), change_set["checks"]

    for _ in range(30):
        least = dice.choice([0, 0, 5, 900])
        formula = {
            "multiply": dice.choice([1, 0.85, 1.1, 0.5, 1.075]),
            "round": dice.choice(["nearest", "down", "up"]),
        }
        formula |= dice.choice([{}, {"add": 0.005}, {"add": 3}])
        formula |= dice.choice(
            [{}, {"places": 0}, {"places": 1}, {"ending": 0.99}, {"ending": 0.5}, {"ending": 9}]
        )
        formula |= dice.choice([{}, {"min": 4.5}, {"max": 700}])
        updates = [
            update(entry, price=result)
            for entry, price in zip(entries, prices, strict=True)
            if price >= least and (result := by_hand(price, formula)) != price
        ]
        if any(each["data"]["price"] is None for each in updates):
            assert faults(agent.post(SETS, operations=[rule({"price__gte": least}, set={"price": formula})]))
            continue
        assert outcome(rule({"price__gte": least}, set={"price": formula})) == outcome(*updates), formula


@pytest.mark.parametrize("formula", [{"add": -1}, {"add": -1, "min": -5}, {"round": "down"}])
def test_a_result_that_no_ending_fits_is_refused_or_becomes_min(price_bot, formula):
    [cheap], formula = stock({"name": "Mug", "price": 0.3}), formula | {"ending": 0.99}
    answer = price_bot.post(SETS, operations=[rule(set={"price": formula})])
    assert answer.status_code == 400
    assert all(each in answer.content.decode() for each in (cheap["id"], "no price ending in 0.99"))
    floored = propose(price_bot, rule(set={"price": formula | {"min": 0.1}}))
    assert floored["sample"][0]["changes"][0]["after"] == 0.1


def test_it_is_refused_capped_checked_and_undone_as_its_updates_are(
    make_agent, price_bot, operator, range_of_mugs
):
    mug, cup, _ = range_of_mugs
    for name in ("cost", "cots"):
        narrow = make_agent(product={"operations": ["read", "update"], "read_fields": ["name", "price"]})
        by_rule = refused(narrow, rule(set={name: {"from": "price"}}))
        assert refusal(by_rule) == refusal(refused(narrow, update(mug, **{name: 12.5})))
    assert refusal(refused(price_bot, rule(set=SALE))) == refusal(refused(price_bot, update(mug, cost=12.5)))
    assert refusal(refused(make_agent(product="read"), rule(set=SALE)))["part"] == "operation"
    capped = make_agent(
        product="read,update", credential={"caps": {"operations_per_change_set": {"limit": 1}}}
    )
    problem(capped.post(SETS, operations=[rule(set=SALE)]), 429, "agent_cap_exceeded")
    assert not ChangeSet.objects.exists()

    check = {"kind": "max_change", "types": ["product"], "config": {"field": "price", "percent": 20}}
    ok(operator.post(f"{SHOP}/checks", name="steady", **check), 201)
    halved = propose(price_bot, rule(set={"price": {"multiply": 0.5}}))
    assert halved["findings"] == propose(price_bot, update(mug, price=6.25), update(cup, price=4))["findings"]
    assert halved["next_step"].startswith(
        "Checks failed, so it cannot be published as it stands. `steady` says"
    )
    problem(release(operator, halved), 409, "checks_failed")

    ok(release(operator, propose(price_bot, rule(set={"price": {"add": 1}}))))
    assert live(operator, "price") == [13.5, 9, None]
    undone = ok(operator.post(f"/credentials/{price_bot.credential.id}/undo", since="1h"))
    for each in undone["change_sets"]:
        ok(release(operator, each))
    assert live(operator, "price") == [12.5, 8, None]


def test_it_replaces_text_and_skips_entries_without_it(editor, range_of_mugs):
    edit = {"field": "description", "find": "Fenwik", "replace": "Fenwick"}
    found = faults(refused(editor, rule(edits=[edit])))
    assert "“Mug”" in found["operations.0.edits"]
    assert '"all": true' in found["operations.0.edits"]
    done = carry_out(editor, rule(edits=[edit | {"all": True}, edit | {"field": "description.de"}]))
    assert done["rules"][0]["skipped_because"] == {"no_text": 1}
    assert live(editor, "description") == [
        {"en": "Fenwick, by Fenwick."},
        {"en": "A Fenwick cup.", "de": "Fenwick-Tasse"},
        None,
    ]


def test_an_edit_names_its_locale_in_either_way(editor, range_of_mugs):
    cup, edit = range_of_mugs[1], {"field": "description", "locale": "de", "find": "Fenwik", "replace": "Ton"}
    edits = [edit, {"field": "description.de", "find": "Tasse", "replace": "Krug"}]
    assert ok(editor.patch(cup, edits=edits))["data"]["description"] == {
        "en": "A Fenwik cup.",
        "de": "Ton-Krug",
    }


def test_any_text_edit_can_replace_every_occurrence(editor, range_of_mugs):
    mug = range_of_mugs[0]
    edit = {"field": "description", "find": "Fenwik", "replace": "Fenwick", "all": True}
    waiting = propose(editor, update(mug) | {"edits": [edit]})
    assert waiting["operations"][0]["edits"] == [edit | {"locale": "en"}]
    edited = ok(editor.patch(mug, edits=[edit | {"find": "k", "replace": "kk"}]))
    assert edited["data"]["description"] == {"en": "Fenwikk, by Fenwikk."}
    vast = edit | {"find": "k", "replace": "k" * 1_000_000}
    with nothing_written():
        problem(editor.patch(edited, edits=[vast, vast]), 413, "too_large")


def test_replacements_count_toward_what_a_set_repeats(editor, range_of_mugs, monkeypatch):
    monkeypatch.setattr(limits, "REPEATED_BYTES", 100)
    edit = {"field": "description", "find": "i", "replace": "i" * 200, "all": True}
    assert "“Mug”" in problem(refused(editor, rule(edits=[edit])), 413, "too_large")["detail"]


def test_lists_and_fixed_values(editor, range_of_mugs):
    carry_out(editor, rule(set={"tags": {"append": ["sale", "sale"], "remove": ["new"]}}))
    assert live(editor, "tags") == [["sale"]] * 3
    again = carry_out(editor, rule(set={"tags": {"append": ["sale"]}}, data={"cost": 4}))
    assert again["rules"][0]["skipped_because"] == {"unchanged": 1}
    carry_out(
        editor, rule({"name": "Mug"}, set={"tags": {"remove": ["sale"]}, "description.de": {"from": "name"}})
    )
    assert live(editor, "tags") == [None, ["sale"], ["sale"]]
    assert live(editor, "description")[0] == {"en": "Fenwik, by Fenwik.", "de": "Mug"}


def test_bad_input_names_its_cause_and_adds_nothing(editor, range_of_mugs):
    for parts, path, words in [
        ({"set": {"name": {"multiply": 2}}}, "set.name", "only a number"),
        ({"set": {"price": {"append": [1]}}}, "set.price", "for lists"),
        ({"set": {"price": {"from": "name"}}}, "set.price.from", "`name` is of the kind `text`"),
        ({"set": {"price": {"from": "prise"}}}, "set.price.from", "Did you mean `price`"),
        ({"set": {"prise": {"add": 1}}}, "set.prise", "Did you mean `price`"),
        ({"set": {"price": 10}}, "set.price", "goes in `data`"),
        ({"set": {"price": {}}}, "set.price", "does nothing"),
        ({"set": {"price": {"places": 3}}}, "set.price.places", "2 decimal places"),
        ({"set": {"price": {"add": -10}}}, "set.price", f"For “Cup” (`{range_of_mugs[1]['id']}`): The least"),
        ({"set": {"price": {"add": -10}}}, "", "fails for 1 of 3 entries. Narrow its filter"),
        ({"set": {"cost": {"add": 1e-20}}}, "set.cost", "over 15 digits"),
        ({"set": {"price": {"add": 1}}, "data": {"price": 1}}, "set.price", "twice"),
        ({"edits": [{"field": "price", "find": "1", "replace": "2"}]}, "edits.0", "no running text"),
        ({"filter": {"prise": 1}, "set": SALE}, "filter.prise", "Did you mean `price`"),
        ({}, "", "needs `set`, `data` or `edits`"),
    ]:
        assert words in faults(refused(editor, rule(**parts)))[f"operations.0.{path}".rstrip(".")], parts
    assert "operations.0.filter" in faults(
        refused(editor, {"op": "update_where", "type": "product", "set": SALE})
    )
    assert "matches none" in faults(refused(editor, rule({"name": "Pot"}, set=SALE)))["operations"]
    assert problem(refused(editor, rule(set=SALE, expect=2)), 409, "unexpected_count")["count"] == 3


def test_too_many_matches_are_counted_with_advice(editor, range_of_mugs, monkeypatch):
    monkeypatch.setattr(limits, "OPERATIONS_PER_CHANGE_SET", 2)
    for operations, count in (
        ([rule(set=SALE)], 3),
        ([rule({"price__gt": 1}, set=SALE), update(range_of_mugs[2])], 2),
    ):
        answer = problem(refused(editor, *operations), 413, "too_large")
        assert (answer["count"], "Split the work" in answer["detail"]) == (count, True)


def test_a_problem_keeps_the_index_that_it_has_in_the_request(editor, range_of_mugs):
    assert faults(refused(editor, rule(set=SALE), update(range_of_mugs[2], price="x"))).keys() == {
        "operations.1.data.price"
    }


def test_a_formula_never_starts_from_a_value_that_its_set_replaces(editor, operator, range_of_mugs):
    first, second = update(range_of_mugs[0], price=1), rule(set={"cost": {"from": "price"}})
    assert "“Mug”" in problem(refused(editor, first, second), 409, "version_conflict")["detail"]
    assert "operations.1.type" in faults(refused(operator, redefine(operator, "product", len), second))
    change_set = propose(editor, rule(set={"price": {"add": 1}}))
    problem(editor.post(at(change_set), "/operations", operations=[second]), 409, "version_conflict")


def test_a_rule_is_hidden_from_a_reader_who_may_not_read_what_it_names(make_agent, operator, range_of_mugs):
    agent = make_agent(product="read,update")
    change_set = propose(agent, rule({"cost__gt": 3}, set={"price": {"add": 1}}))
    grant = {"operations": ["read", "update"], "read_fields": ["name", "price"]}
    ok(
        operator.patch(
            f"/credentials/{agent.credential.id}", scope={"sites": ["shop"], "types": {"product": grant}}
        )
    )
    assert [len(ok(each.get(at(change_set)))["rules"]) for each in (agent, operator)] == [0, 1]


@pytest.mark.parametrize("text", [False, True])
def test_the_tool_takes_a_rule_also_as_text(make_agent, range_of_mugs, text):
    sent = rule(set=SALE, expect="3" if text else 3)
    actor = make_agent(product="read,update").actor
    answer = call_tool(actor, "propose_changes", {"operations": [sent]}).document
    assert answer["rules"][0]["changed"] == 2
    assert "operations" not in call_tool(actor, "get_change_sets", {"id": answer["id"]}).document


def test_its_statements_do_not_grow_with_its_entries(editor):
    counts = []
    for _ in range(3):
        stock(*[{"name": "Mug", "price": 10}] * 10)
        with CaptureQueriesContext(connection) as queries:
            propose(editor, rule(set=SALE))
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_its_proposer_replaces_a_rule_in_one_call(price_bot, editor):
    stock({"name": "Mug", "price": 10}, {"name": "Pin", "price": 2})
    sale = propose(price_bot, rule(set={"price": {"multiply": 0.5}}))
    with nothing_written():
        problem(editor.post(at(sale), "/operations", drop=["all"]), 403, "forbidden")
    better = [rule({"price__gte": 5}, set={"price": {"multiply": 0.8}})]
    amended = ok(price_bot.post(at(sale), "/operations", drop=["all"], operations=better))
    assert ([each["changed"] for each in amended["rules"]], amended["operation_count"]) == ([1], 1)
    ok(release(editor, amended))
    assert live(editor, "price") == [8, 2]
