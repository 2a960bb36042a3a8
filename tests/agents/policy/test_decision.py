"""The policy by itself, with no database."""

import pytest

from agents.policy.decision import (
    Attempt,
    may_call,
    may_define,
    may_enter,
    may_propose,
    may_use_type,
    may_write,
)
from agents.policy.scope import Clause, Scope
from agents.policy.surface import Need
from agents.policy.where import matches, where_document

NAMES = {"f1": "name", "f2": "price", "f3": "cost"}
CHEAP = {"field": "f2", "locale": "", "lookup": "lt", "operand": "10", "compared": 10, "kind": "decimal"}
NARROWINGS = {"fields": ["f1"], "read_fields": ["f1"], "locales": ["de"], "where": [CHEAP]}


def may(operations, **narrowed):
    return {"operations": operations.split(), **narrowed}


def scope(**types):
    return Scope.load({"sites": ["shop"], "types": types})


def told(denial):
    return denial and (denial.part, list(denial.refused), list(denial.allowed))


def write(grant, **attempt):
    return may_write(scope(product=grant), "product", "update", Attempt(NAMES, **attempt))


def test_a_tool_out_of_reach_is_refused_with_the_others_in_order():
    assert may_call(["list", "get"], "get") is None
    assert told(may_call(["list", "get"], "purge")) == ("tool", ["purge"], ["get", "list"])


def test_a_stored_scope_keeps_its_list_of_tools():
    assert Scope.load({"tools": ["get_entry"]}).tools == {"get_entry"}


def test_a_star_stands_for_every_site_and_every_type_that_is_not_named():
    wide = Scope.load({"sites": ["*"], "types": {"*": may("read"), "order": may("")}})
    assert may_enter(wide, "blog") is may_use_type(wide, "page", "read") is None
    assert told(may_use_type(wide, "order", "read")) == ("type", ["order"], ["*"])


def test_a_write_is_refused_for_its_operation_before_its_fields():
    assert told(write(may("read", fields=[]), paths=[("f1", "")])) == ("operation", ["update"], ["read"])


@pytest.mark.parametrize("operation", ["create", "update", "delete"])
def test_any_one_write_is_enough_to_propose(operation):
    assert may_propose(scope(page=may(f"read {operation}"))) is None


def test_an_agent_that_cannot_propose_is_told_whether_it_may_read():
    writes = ["create", "update", "delete"]
    assert told(may_propose(scope(page=may("read"), product=may("update")))) == (
        "operation",
        writes,
        ["read"],
    )
    assert told(may_propose(scope(product=may("update")))) == ("operation", writes, [])


@pytest.mark.parametrize("side", NARROWINGS)
def test_a_grant_that_is_narrowed_in_any_way_does_not_define_its_type(side):
    narrowed = scope(
        product=may("read update", **{side: NARROWINGS[side]}),
        made=may("read create"),
        revised=may("read update"),
        unread=may("update"),
        deleted=may("read delete"),
    )
    assert told(may_define(narrowed, "product", "update")) == ("definition", ["product"], ["made", "revised"])


def test_a_tool_needs_a_site_but_not_definitions_unless_it_says_otherwise():
    types = scope(page=may("read update", fields=[])).types
    assert Need(("update",)).is_met_by(Scope(("shop",), types, definitions=False))
    assert not Need(("update",)).is_met_by(Scope((), types))
    assert Need(defines=True).is_met_by(Scope(("shop",), types))


def test_a_field_is_writable_only_if_it_is_both_granted_and_readable():
    grant = may("read update", fields=["f1", "f2"], read_fields=["f2", "f3"])
    denial = write(grant, paths=[(each, "") for each in NAMES])
    assert told(denial) == ("fields", ["name", "cost"], ["price"])


def test_a_refusal_repeats_at_most_five_hundred_made_up_names():
    denial = write(may("read update", read_fields=[]), unknown=[f"n{n}" for n in range(600)])
    assert len(denial.refused) == 500


def test_a_refused_locale_names_its_fields():
    denial = write(may("read update", locales=["de"]), paths=[("f1", "en"), ("f1", "fr"), ("f2", "de")])
    assert (told(denial), denial.more) == (("locales", ["en", "fr"], ["de"]), {"fields": ["name"]})


def test_a_write_that_shows_no_entry_does_not_meet_a_where():
    denial = write(may("read update", where=[CHEAP]))
    assert told(denial) == ("entries", ["product"], ['`price` is under "10"'])
    assert denial.more == {"where": {"price__lt": "10"}}


@pytest.mark.parametrize(
    ("lookup", "operand", "inside", "outside"),
    [
        ("exact", 5, [4, 5], [4, 6]),
        ("in", [4, 5], [5], [6]),
        ("gt", 5, [6], [5]),
        ("gte", 5, [5], [4]),
        ("lt", 5, [4], [5]),
        ("lte", 5, [5], [6]),
        ("contains", "u", ["mug"], ["jar"]),
        ("isnull", True, [], [0]),
        ("isnull", False, [0], []),
    ],
)
def test_each_lookup_holds_up_to_its_edge(lookup, operand, inside, outside):
    where = [Clause("f2", "", lookup, operand, operand, "any")]
    assert matches(where, {("f2", "", "any"): inside})
    assert not matches(where, {("f2", "", "any"): outside})


def test_a_where_is_shown_as_an_operator_writes_it():
    where = [Clause("f1", "de", "exact", "Tasse", "tasse", "text"), Clause(**CHEAP)]
    assert where_document(where, NAMES) == {"name.de": "Tasse", "price__lt": "10"}


def test_the_types_that_it_may_use_are_told_in_order():
    assert may_use_type(scope(product=may("read"), page=may("read")), "order", "read").allowed == [
        "page",
        "product",
    ]
