"""What a role holds, what several roles hold together, and whether one role is within another."""

import pytest

from cms.permissions import roles
from cms.permissions.containment import excess
from cms.permissions.read_limits import ReadLimit, read_limit
from cms.permissions.resources import Action
from cms.permissions.scope import Clause, Grant, Scopes
from tests.permissions.asking import CHEAP, ask, may

EVERYTHING = "read create update delete approve publish"


def role(types, *rights):
    return roles.role_scope(types, rights)


def condition(lookup, compared, **other):
    return [CHEAP | {"lookup": lookup, "compared": compared} | other]


def test_what_each_built_in_role_may_do():
    def allowed(held):
        assert held.name == held.label.lower()
        return {action.value for action in Action if not ask(held.only_in("shop").scope, action, "product")}

    viewer, author, editor, manager, operator = map(allowed, roles.BUILT_IN_ROLES.values())
    assert viewer == {"enter", "read"}
    assert allowed(roles.AUDITOR) == viewer | {"audit"}
    assert author == viewer | {"propose", "create", "update", "preview"}
    assert (editor | {"manage"}, manager | {"administer", "audit"}) == (manager, operator)
    assert (operator, len(operator - editor)) == (set(Action), 3)


@pytest.mark.parametrize(
    ("types", "stored", "held"),
    [
        ({"*": may("read"), "page": may("read")}, ["definitions", "export", "audit"], "export"),
        ({"page": may("")}, [], ""),
        ({"*": may("read")}, ["manage"], "manage review"),
        ({"*": may("read"), "page": may("read approve")}, [], "preview review"),
        ({"*": may("read publish", read_where=[])}, [], "preview review"),
        ({"*": may("read update")}, [], "preview"),
        ({"page": may("read publish")}, ["manage"], "preview"),
        ({"*": may("read"), "page": may("")}, ["manage"], ""),
        ({"*": may("read", read_fields=[])}, ["manage"], ""),
        ({"*": may("read", read_entries=[])}, ["manage"], ""),
        ({"*": may("read", read_where=[CHEAP])}, ["manage"], ""),
        ({"*": may("read", read_view="live")}, ["manage"], ""),
    ],
)
def test_reviewing_and_managing_need_a_role_that_reads_everything(types, stored, held):
    scope = role(types, *stored)
    assert (scope.rights, scope.definitions) == (set(held.split()), "definitions" in stored)


def test_a_role_in_one_site_takes_the_place_of_that_for_every_site():
    built_in, only = roles.BUILT_IN_ROLES, roles.BUILT_IN_ROLES["editor"].only_in("shop")
    assert roles.person_scope({"shop": only}) is only.scope
    assert [ask(only.scope, "enter", site=each) is None for each in ("shop", "blog")] == [True, False]

    def holding(everywhere):
        return roles.person_scope({"shop": only, "*": everywhere})

    both = holding(built_in["viewer"])
    assert [not ask(both, "update", "product", site=each) for each in ("shop", "blog")] == [True, False]
    assert not ask(both, "read", "product", site="blog")
    assert Scopes([both]).in_site(None) == (both,)
    on_the_installation = [holding(each).rights for each in (built_in["viewer"], built_in["operator"])]
    assert (on_the_installation, both.definitions) == ([set(), {"audit"}], False)
    two = roles.person_scope({"shop": only, "blog": built_in["viewer"].only_in("blog")})
    assert ask(two, "enter", site="wiki").detail == (
        "Your role may not use the site `wiki`. It may use: `blog`, `shop`."
    )


def test_a_publisher_may_make_the_writes_of_the_types_that_they_may_read_and_publish():
    grants = {"mug": may("read publish"), "page": may("read approve"), "order": may("publish")}
    assert {name: " ".join(each.operations) for name, each in role(grants).as_publisher().types.items()} == {
        "mug": "read create update delete publish",
        "page": "read approve",
        "order": "publish",
    }


def test_a_path_is_covered_by_both_its_field_and_its_locale():
    grant = Grant.load(may("read update", fields=["f1"], locales=["de"]))
    paths = [("f1", "de"), ("f1", "en"), ("f2", "de")]
    assert [grant.covers_path(*each) for each in paths] == [True, False, False]
    assert Grant().covers_path("f2", "en")


def test_grants_limit_reading_together_and_none_asks_of_a_draft_behind_a_live_only_one():
    def limit(*narrowings):
        return read_limit(Grant.load(may("read", **each)) for each in narrowings)

    cheap, live = {"read_where": [CHEAP]}, {"read_view": "live"}
    clauses = (Clause(**CHEAP),)
    assert limit({}, {"read_fields": []}) is None
    assert limit(cheap) == ReadLimit(None, clauses, clauses, live_only=False)
    assert limit(cheap, live) == ReadLimit(None, clauses, clauses, live_only=True)
    assert limit(live, cheap) == ReadLimit(None, clauses, (), live_only=True)
    some = limit({"read_entries": ["a", "b"]}, cheap, {"read_entries": ["b", "c"]})
    assert ([each for each in "abc" if some.allows_id(each)], limit(cheap).allows_id("a")) == (["b"], True)


def test_a_role_exceeds_another_by_each_right_and_operation_that_the_other_lacks():
    granted = role({"*": may(EVERYTHING)}, "definitions", "override", "import", "export", "manage")
    held = role({"*": may("read"), **{each: may(EVERYTHING) for each in "xyz"}, "a": may("")}, "export")
    assert list(excess(granted, held)) == [
        "the right `import`",
        "the right `manage`",
        "the right `override`",
        "the right `definitions`",
        "`create`, `update`, `delete`, `approve`, `publish` on every type",
        "`read`, `create`, `update`, `delete`, `approve`, `publish` on `a`",
    ]
    assert list(excess(granted, granted)) == list(excess(held, granted)) == list(excess(held, held)) == []
    assert list(excess(role({each: may("read update") for each in "edcba"}), role({}))) == [
        f"`read`, `update` on `{each}`" for each in "abcde"
    ]
    assert list(excess(role({}), role({"a": may("read", read_fields=[])}))) == []


@pytest.mark.parametrize(
    ("member", "own", "within", "beyond"),
    [
        *(
            (member, ["a", "b"], [["a"], ["a", "b"]], [None, ["a", "c"]])
            for member in ("read_fields", "read_entries", "fields", "locales", "entries")
        ),
        *(
            (member, own, within, [None, *beyond])
            for member in ("where", "read_where")
            for own, within, beyond in [
                (
                    [CHEAP],
                    [[CHEAP], [CHEAP, *condition("gt", 1)]],
                    [condition("lt", 11), condition("gt", 10)]
                    + [[CHEAP | {key: "other"}] for key in ("field", "locale", "kind")],
                ),
                ([CHEAP, *condition("gt", 1)], [], [[CHEAP], condition("exact", 5)]),
                (
                    condition("in", [1, 2]),
                    [condition("exact", 1), condition("in", [2])],
                    [condition("exact", 3), condition("in", [2, 3]), condition("lt", 2)],
                ),
            ]
        ),
    ],
)
def test_a_grant_is_within_another_only_if_each_limit_is_as_strict(member, own, within, beyond):
    def found(given):
        granted, held = (role({"mug": may("read update", **{member: each})}) for each in (given, own))
        return list(excess(granted, held))

    assert [found(each) for each in within] == [[]] * len(within)
    assert [found(each) for each in beyond] == [[f"`mug` beyond your `{member}`"]] * len(beyond)


def test_a_limit_on_reading_limits_writing_too_and_one_on_writing_does_not_limit_reading():
    def is_within(given, own):
        return not list(excess(role({"mug": given}), role({"mug": own})))

    for member, value in {"fields": ["a"], "entries": ["a"], "where": [CHEAP]}.items():
        own = may("read update", **{member: value})
        assert is_within(may("read update", **{f"read_{member}": value}), own)
        assert is_within(may("read"), own)
    whole, live = may("read"), may("read", read_view="live")
    assert [is_within(live, whole), is_within(live, live), is_within(whole, live)] == [True, True, False]
    assert list(excess(role({"mug": whole}), role({"mug": live}))) == ["`mug` beyond your `read_view`"]


def test_a_role_for_one_site_is_asked_as_it_is_and_hidden_fields_are_not_writable():
    only = roles.role_scope({"page": may("")}, [], "shop")
    assert (only.in_site("shop"), only.rights) == (only, set())
    assert Grant.load(may("read update", read_fields=["f1"])).writable == {"f1"}
