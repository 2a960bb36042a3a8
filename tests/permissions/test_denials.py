"""What a denial tells: the first part that refuses, and nothing that any of the holder's scopes hides."""

from dataclasses import replace
from itertools import permutations

import pytest

from cms.permissions import roles
from cms.permissions.scope import Scope
from tests.permissions.asking import CHEAP, ask, may, scope, told

NOWHERE = Scope.load({})
EDITOR = roles.role_scope({"*": may("read update approve")}, ["export"])


def product(operations, **narrowed):
    return scope(product=may(operations, **narrowed))


@pytest.mark.parametrize(
    ("action", "refusing"),
    [
        (
            "update",
            {
                "site": NOWHERE,
                "type": scope(),
                "operation": product("read"),
                "entries": product("read update", entries=[]),
                "fields": product("read update", fields=[]),
                "locales": product("read update", locales=[]),
            },
        ),
        ("read", {"view": product("read", read_view="live"), "entries": product("read", read_entries=[])}),
        ("revise_type", {"operation": product("read"), "definition": product("read update", fields=[])}),
        ("approve", {"review": scope(), "site": replace(EDITOR, sites=())}),
        ("export", {"right": scope(), "site": replace(EDITOR, sites=())}),
    ],
)
def test_of_two_scopes_that_refuse_the_earlier_part_is_told(action, refusing):
    for parts in permutations(refusing, 2):
        held = [refusing[each] for each in parts]
        denial = ask(held, action, "product", entry="e1", view="draft", paths=[("f1", "en")])
        assert denial.part == min(parts, key=list(refusing).index)


def test_a_denial_offers_only_what_every_scope_allows():
    wide = Scope.load({"sites": ["shop", "blog"], "types": {"*": may("read create update")}})
    narrow = Scope.load({"sites": ["shop", "wiki"], "types": {"*": may("read update")}})
    assert told(ask([narrow, wide], "read", "product", site="other")) == ("site", ["other"], ["shop"])
    assert told(ask([narrow, wide], "delete", "product")) == ("operation", ["delete"], ["read", "update"])
    for held in permutations([wide, replace(narrow, definitions=False)]):
        assert told(ask(list(held), "revise_type", "product")) == ("definition", ["product"], [])


def test_a_list_of_entries_is_named_without_those_that_another_scope_hides():
    ids = [f"e{number}" for number in range(9)]
    listing = product("read update", entries=ids, read_where=[CHEAP])

    def refusal(*held):
        return ask(list(held), "update", "product", entry="other", paths=[])

    whole, live = product("read update"), product("read update", read_where=[CHEAP])
    assert refusal(listing).allowed == refusal(live, listing).allowed == ids
    assert refusal(live, whole, listing).allowed == ids
    assert refusal(product("read update", read_entries=["e1", "other"]), listing).allowed == ["e1"]
    seen_by_value = product("read", read_where=[{**CHEAP, "lookup": "isnull", "compared": True}])
    for hiding in (seen_by_value, product("read", read_view="live")):
        held = [product("read", read_entries=ids), hiding]
        denial = ask(held, "read", "product", entry="other", versions=[{("f2", "", "decimal"): []}])
        assert told(denial) == ("entries", ["product"], [])


def test_a_denial_names_what_was_asked():
    assert told(ask(roles.OPERATOR, "purge")) == ("operation", ["purge"], [])
    assert told(ask(roles.OPERATOR, "enter", site=None)) == ("site", [""], ["*"])
    assert told(ask(roles.OPERATOR, "read")) == ("type", [""], ["*"])
    assert told(ask(product("update"), "update", "product")) == ("operation", ["read"], ["update"])
    assert told(ask(product("read"), "reject")) == ("review", ["approve"], [])
    assert told(ask(roles.BUILT_IN_ROLES["editor"].scope, "manage")) == (
        "right",
        ["manage"],
        ["export", "import", "override", "preview", "review"],
    )
    assert ["goes with" in ask(scope(), each).detail for each in ("review", "manage")] == [True, False]
    assert ask(product("read"), "update", "product").members() == {
        "part": "operation",
        "content_type": "product",
        "refused": ["update"],
        "allowed": ["read"],
    }
    assert "content_type" not in ask(NOWHERE, "enter").members()


@pytest.mark.parametrize(("action", "verb"), [("read", "read"), ("update", "write"), ("approve", "approve")])
def test_a_denial_of_an_entry_says_what_may_be_done_to_others(action, verb):
    held = roles.role_scope({"product": may("read update approve", read_entries=["e1"])}, [])
    assert ask(held, action, "product", entry="e2").detail.startswith(f"Your role may {verb} only these")


def test_a_made_up_field_is_denied_only_where_fields_are_hidden():
    def denial(**narrowed):
        return told(ask(product("read update", **narrowed), "update", "product", paths=[], unknown=["cots"]))

    assert (denial(fields=["f1"]), denial(read_fields=["f1"])) == (None, ("fields", ["cots"], ["name"]))
