"""The policy by itself, with no database."""

import pytest

from agents.policy.surface import Need, tool_denial
from cms.permissions import roles
from cms.permissions.conditions import entry_matches, where_document
from cms.permissions.policy import decide
from cms.permissions.resources import INSTALLATION, Action, Resource
from cms.permissions.scope import Clause, Grant, Scope, Scopes
from tests.permissions.asking import CHEAP, NAMES, ask, may, scope, told

NARROWINGS = {
    "fields": ["f1"],
    "read_fields": ["f1"],
    "locales": ["de"],
    "where": [CHEAP],
    "entries": ["e1"],
    "read_entries": ["e1"],
    "read_where": [CHEAP],
}


def write(grant, paths=(), **about):
    return ask(scope(product=grant), "update", "product", paths=paths, **about)


def priced(price):
    return {("f2", "", "decimal"): [price]}


def test_a_tool_out_of_reach_is_refused_with_the_others_in_order():
    assert told(tool_denial(["list", "get"], "purge")) == ("tool", ["purge"], ["get", "list"])


def test_a_stored_scope_keeps_its_list_of_tools():
    assert Scope.load({"tools": ["get_entry"]}).tools == {"get_entry"}


def test_a_star_stands_for_every_site_and_every_type_that_is_not_named():
    wide = Scope.load({"sites": ["*"], "types": {"*": may("read"), "order": may("")}})
    assert ask(wide, "enter", site="blog") is ask(wide, "read", "page") is None
    assert told(ask(wide, "read", "order")) == ("type", ["order"], ["*"])


def test_a_write_is_refused_for_its_operation_before_its_fields():
    assert told(write(may("read", fields=[]), paths=[("f1", "")])) == ("operation", ["update"], ["read"])


@pytest.mark.parametrize("operation", ["create", "update", "delete"])
def test_any_one_write_is_enough_to_propose(operation):
    assert ask(scope(page=may(f"read {operation}")), "propose") is None


def test_an_agent_that_cannot_propose_is_told_whether_it_may_read():
    writes = ["create", "update", "delete"]
    assert told(ask(scope(page=may("read"), product=may("update")), "propose")) == (
        "operation",
        writes,
        ["read"],
    )
    assert told(ask(scope(product=may("update")), "propose")) == ("operation", writes, [])


@pytest.mark.parametrize("side", NARROWINGS)
def test_a_grant_that_is_narrowed_in_any_way_does_not_define_its_type(side):
    narrowed = scope(
        product=may("read update", **{side: NARROWINGS[side]}),
        made=may("read create"),
        revised=may("read update"),
        unread=may("update"),
        deleted=may("read delete"),
    )
    assert told(ask(narrowed, "revise_type", "product")) == ("definition", ["product"], ["made", "revised"])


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
    assert entry_matches(where, {("f2", "", "any"): inside})
    assert not entry_matches(where, {("f2", "", "any"): outside})


def test_a_where_is_shown_as_an_operator_writes_it():
    where = [Clause("f1", "de", "exact", "Tasse", "tasse", "text"), Clause(**CHEAP)]
    assert where_document(where, NAMES) == {"name.de": "Tasse", "price__lt": "10"}


def test_the_types_that_it_may_use_are_told_in_order():
    assert ask(scope(product=may("read"), page=may("read")), "read", "order").allowed == [
        "page",
        "product",
    ]


def test_an_unknown_action_or_an_empty_list_of_scopes_is_denied():
    assert ask(roles.OPERATOR, "purge", "product")
    assert all(decide(Scopes(), action, Resource("shop", "product")) for action in Action)
    assert (Scopes().sites(), Scopes().readable_fields("product")) == (frozenset(), frozenset())


def test_an_action_on_a_site_or_a_type_is_denied_unless_it_names_one():
    assert [action for action in Action if not decide(Scopes([roles.OPERATOR]), action, INSTALLATION)] == [
        "administer",
        "audit",
    ]
    assert all(ask(roles.OPERATOR, action) for action in ("read", "update", "create_type"))


def test_what_each_kind_of_holder_may_do():
    def denied(scope):
        return " ".join(action for action in Action if ask(scope, action, "product"))

    greedy = {
        "sites": ["*"],
        "types": {"*": may("read create update delete approve publish")},
        "rights": list(Action),
    }
    assert denied(roles.OPERATOR) == ""
    assert denied(roles.BUILT_IN_ROLES["editor"].scope) == "manage administer audit"
    assert denied(Scope.load(greedy)) == (
        "approve request-changes reject publish unpublish unschedule revert "
        "review preview resolve override import export manage administer audit"
    )


def test_a_review_move_needs_its_operation_on_that_type_and_site():
    legal = Scope(("shop",), {"terms": Grant(("read", "approve")), "product": Grant(("read",))})
    assert ask(legal, "reject") is ask(legal, "approve", "terms") is None
    assert told(ask(legal, "approve", "product")) == ("operation", ["approve"], ["read"])
    assert ask(legal, "approve", site="blog").part == "site"
    assert ask(legal, "publish", "terms").part == "review"


def test_a_right_holds_only_in_the_scopes_sites():
    manager = Scope(("shop",), {}, rights=frozenset({"manage"}))
    assert ask(manager, "manage") is None
    assert ask(manager, "manage", site="blog").part == "site"


@pytest.mark.parametrize("member", ["entries", "read_entries"])
def test_a_list_of_entries_refuses_writing_another_or_a_new_one(member):
    grant = may("read create update", **{member: ["e1"]})
    assert write(grant, entry="e1") is None
    assert told(write(grant, entry="e2")) == ("entries", ["product"], ["e1"])
    assert ask(scope(product=grant), "create", "product", paths=()).part == "entries"


def test_reading_is_narrowed_by_the_read_members_alone():
    def read(entry="e1", prices=(5,), **narrowed):
        grant = scope(product=may("read update", **narrowed))
        return not ask(grant, "read", "product", entry=entry, versions=[priced(each) for each in prices])

    assert read("e2", [50], entries=["e1"], where=[CHEAP])
    assert (read(read_entries=["e1"]), read("e2", read_entries=["e1"])) == (True, False)
    assert [read(prices=each, read_where=[CHEAP]) for each in ([5, 6], [5, 50], [50, 5], [])] == [
        True,
        False,
        False,
        False,
    ]


def test_a_write_must_leave_the_entry_readable():
    grant = may("read update", read_where=[CHEAP])
    assert write(grant, entry="e1", versions=[priced(5), priced(6)]) is None
    assert write(grant, entry="e1", versions=[priced(5), priced(50)]).part == "entries"


def test_a_grant_on_the_live_view_only_reads_and_only_that():
    live = scope(product=may("read update", read_view="live"))
    assert ask(live, "read", "product", view="live") is None
    assert told(ask(live, "read", "product", view="draft")) == ("view", ["draft"], ["live"])
    assert told(ask(live, "update", "product")) == ("operation", ["update"], ["read"])


def test_a_grant_allows_what_is_within_its_limits():
    assert write(may("read update", fields=["f1"], locales=["de"]), paths=[("f1", "de")]) is None
    assert write(may("read update", entries=[]), paths=None, entry="e1").part == "entries"
    assert ask(scope(product=may("read")), "read", "product", view="draft") is None
    assert ask(scope(product=may("read", read_view="live")), "read", "product") is None
    makes = scope(product=may("read create"))
    assert [ask(makes, each, "product") is None for each in ("create_type", "revise_type")] == [True, False]


def test_an_empty_list_of_scopes_is_not_widened_by_another():
    assert Scopes() & Scopes([roles.OPERATOR]) == Scopes([roles.OPERATOR]) & Scopes() == ()


def test_one_grant_makes_a_tool_useful_and_one_item_of_a_list_meets_a_condition():
    assert Need(("update",)).is_met_by(scope(page=may("read"), product=may("read update")))
    assert entry_matches([Clause(**CHEAP)], {("f2", "", "decimal"): [50, 5]})
    assert tool_denial([], None).refused == []


def test_a_stored_scope_names_its_sites_and_is_refused_in_its_holders_name():
    held = Scope.load({"sites": ["shop"]}, "This run")
    assert (Scopes([held]).sites(), ask(held, "enter", site="blog").detail[:8]) == ({"shop"}, "This run")
