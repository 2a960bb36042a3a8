import pytest
from hypothesis import given
from hypothesis import strategies as st

from cms.admin.scope_editor.scope_diff import added_rights
from cms.permissions.policy import decide
from cms.permissions.resources import Action, Resource
from cms.permissions.scope import OPERATIONS, Scope, Scopes

UPDATE = {"operations": ["read", "update"]}


def scope(sites=("shop",), definitions=False, tools=None, **types):
    return {"sites": list(sites), "definitions": definitions, "tools": tools, "types": types}


@pytest.mark.parametrize(
    ("narrow", "wide", "words"),
    [
        (scope(), scope(sites=["shop", "blog"]), ["work in the site `blog`"]),
        (scope(), scope(sites=["*"]), ["work in every site beyond `shop`"]),
        (scope(tools=["a"]), scope(tools=["a", "b", "c"]), ["use the tools `b`, `c`"]),
        (scope(), scope(**{"*": {"operations": ["read"]}}), ["read entries of every type"]),
        (
            scope(mug={"operations": []}, **{"*": {"operations": ["read"]}}),
            scope(**{"*": {"operations": ["read"]}}),
            ["read entries of `mug`"],
        ),
        (
            scope(mug=UPDATE | {"fields": ["price"]}),
            scope(mug=UPDATE),
            ["change every field beyond `price` of `mug`"],
        ),
        (
            scope(mug={"operations": ["read"], "read_fields": ["name"]}),
            scope(mug={"operations": ["read"], "read_fields": ["name", "cost"]}),
            ["see the field `cost` of `mug`"],
        ),
        (
            scope(mug=UPDATE | {"locales": ["de"]}),
            scope(mug=UPDATE | {"locales": ["de", "fr"]}),
            ["write `mug` in the locale `fr`"],
        ),
        (
            scope(mug=UPDATE | {"where": {"price__lt": 10}}),
            scope(mug=UPDATE),
            ["write entries of `mug` outside those where `price` is under 10"],
        ),
        (scope(mug=UPDATE), scope(mug=UPDATE, definitions=True), ["work on the definition of `mug`"]),
    ],
)
def test_widening_is_worded_and_takes_nothing_away(narrow, wide, words):
    assert (added_rights(narrow, wide), added_rights(wide, narrow)) == (words, [])


def some(*names):
    return st.lists(st.sampled_from(names), unique=True)


GRANTS = st.fixed_dictionaries(
    {"operations": some(*OPERATIONS[1:]).map(lambda writes: ["read", *writes])},
    optional={"fields": some("a", "b"), "locales": some("en", "de")},
)
SCOPES = st.builds(scope, definitions=st.booleans(), mug=GRANTS)


def allowed(document):
    loaded, mug = (
        Scopes([Scope.load(document)]),
        Resource("shop", "mug", field_names={each: each for each in "abc"}),
    )
    denials = {each: decide(loaded, each, mug) for each in OPERATIONS}
    denials["define"] = decide(loaded, Action.REVISE_TYPE, mug) and decide(loaded, Action.CREATE_TYPE, mug)
    for path in [(field, locale) for field in "abc" for locale in ("", "en", "de")]:
        denials[path] = decide(loaded, Action.UPDATE, mug._replace(paths=[path]))
    return {key for key, denial in denials.items() if denial is None}


@given(SCOPES, SCOPES)
def test_nothing_that_the_policy_newly_allows_goes_unsaid(old, new):
    assert added_rights(old, old) == []
    assert added_rights(old, new) or allowed(new) <= allowed(old)
