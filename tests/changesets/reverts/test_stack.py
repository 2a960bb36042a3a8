"""The stack rule by itself, with no database."""

from itertools import pairwise

import pytest

from cms.changesets.models import Strike
from cms.changesets.reverts import strikes
from cms.changesets.reverts.stack import Stack, StackedChange
from cms.changesets.reverts.strikes import StruckChanges
from cms.changesets.reverts.version_values import StoredValue
from cms.entries.diff import FieldPath

PRICE = FieldPath("f1")


def written(text, version=1):
    return StoredValue.of_text(text)._replace(version=version)


def drafted(*texts):
    """Version 1 holds the first, and each later one is a change."""
    values = [written(text, number) for number, text in enumerate(texts, 1)]
    return [StackedChange(*pair, pair[1].version) for pair in pairwise(values)]


def published(changes, *, before=None):
    """One publication, which carries these."""
    before = changes[0].before if before is None else before
    return [StackedChange(before, changes[-1].after, changes[-1].version, "p", 0, changes[::-1])]


def outcome(changes, *versions, is_text=False, publications=(), known=1):
    """The value without those versions, and the index of the change that stands on top of a struck one."""
    stack = Stack(changes, (lambda value: value.text) if is_text else None)
    value = stack.value(StruckChanges(dict.fromkeys(versions, known), set(publications)))
    return value.text, stack.overriding


@pytest.mark.parametrize(
    ("struck", "value", "overriding"),
    [
        ((), "1", -1),
        ((2,), "1", 1),
        ((3,), "1", 2),
        ((4,), "5", -1),
        ((3, 4), "10", -1),
        ((2, 3, 4), "23", -1),
    ],
)
def test_a_value_is_that_of_the_newest_change_that_stands(struck, value, overriding):
    assert outcome(drafted("23", "10", "5", "1"), *struck) == (value, overriding)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("Helo.", "Helo. Spam!", "Hello. Spam!"), ("Hello.", -1)),
        (("Helo.", "Helo. Spam!", "Helo. Ham!"), ("Helo. Ham!", 1)),
        (("A.", "A. Spam!", ""), (None, 1)),
        (("A. B.", "A.", ""), (None, 1)),
        (("", "Spam!", "Spam! Fine."), ("Fine.", -1)),
        (("A.", "", ""), ("A.", -1)),
    ],
)
def test_a_text_keeps_later_changes_to_other_sentences(texts, expected):
    assert outcome(drafted(*texts), 2, is_text=True) == expected


def test_what_is_no_text_is_never_merged():
    assert outcome(drafted("Helo.", "Helo. Spam!", "Hello. Spam!"), 2) == ("Hello. Spam!", 1)


@pytest.mark.parametrize("is_text", [True, False])
def test_a_set_that_repeats_a_value_holds_it_once_the_first_is_struck(is_text):
    (first,) = drafted("23", "10")
    changes = [first, StackedChange(first.after, first.after, None, "set", repeats_after=2)]
    assert outcome(changes, is_text=is_text) == ("10", -1)
    assert outcome(changes, 2, is_text=is_text) == ("10", 1)
    assert outcome(changes, 2, is_text=is_text, publications=["set"]) == ("23", -1)


def test_live_loses_a_struck_version_only_where_a_publication_that_the_strike_knew_put_it():
    changes = published(drafted("23", "10"))
    assert [outcome(changes, 2, known=each)[0] for each in (0, 1)] == ["10", "23"]
    assert outcome(changes, publications=["p"], is_text=True)[0] == "23"


def test_an_entry_that_first_went_live_with_struck_changes_gets_the_drafts_value_before_them():
    changes = published(drafted("23", "10", "5", "1"), before=StoredValue())
    assert [outcome(changes, *struck)[0] for struck in ([3], [4], [2, 4], [3, 4])] == ["1", "5", "5", "10"]
    texts = published(drafted("A.", "A. Spam!"), before=StoredValue())
    assert outcome(texts, 2, is_text=True)[0] == "A."
    assert outcome(changes, publications=["p"])[0] is None
    assert outcome([StackedChange(StoredValue(), written("10"), 1)], 1)[0] is None


@pytest.mark.parametrize(
    ("texts", "struck", "live"),
    [(("A.", "Spam!"), [2], "A."), (("A.", "Spam! A.", "Spam! A. B.", "Spam! A. B. Ham!"), [2, 4], "A. B.")],
)
def test_a_text_that_first_went_live_loses_every_struck_sentence(texts, struck, live):
    assert outcome(published(drafted(*texts), before=StoredValue()), *struck, is_text=True)[0] == live


@pytest.mark.parametrize(
    ("texts", "struck", "expected"),
    [
        (("Helo.", "Helo. Spam!", "Hello. Spam!"), 2, ("Hello.", -1)),
        (("Helo.", "Helo. Spam!", "Helo. Ham!"), 2, ("Helo. Ham!", 0)),
        (("Helo.", "Hello.", "Hello. Spam!"), 3, ("Hello.", -1)),
        # The editor's draft was overwritten, so it never was live.
        (("Helo.", "Hello.", "Spam!"), 3, ("Helo.", -1)),
        (("Helo.", "Helo. Spam!"), 2, ("Helo.", -1)),
    ],
)
def test_a_live_text_loses_the_struck_sentences_that_went_live_with_others(texts, struck, expected):
    assert outcome(published(drafted(*texts)), struck, is_text=True) == expected


def test_a_strike_concerns_a_text_also_where_it_only_went_live_with_another_change():
    changes, none = published(drafted("A.", "B.", "C.")), StruckChanges()

    def differing(struck):
        return [Stack(changes, read).differing(none, struck) for read in (None, str)]

    assert differing(StruckChanges({2: 1})) == [[], [0]]
    assert differing(StruckChanges({3: 1})) == differing(StruckChanges({}, {"p"})) == [[0], [0]]


def test_changes_are_ordered_by_their_version_or_their_publication():
    (change,) = drafted("23", "10")
    others = [{}, {"version": None}, {"place": 0}, {"place": 5}, {"place": 5, "repeats_after": 3}]
    assert [change._replace(**each).order for each in others] == [2, 0, 0, 5, 3]


def test_strikes_add_up_but_for_those_that_were_lifted_or_spared_the_value():
    def strike(name, *versions, count=0, **more):
        return Strike(
            change_set_id=name, versions=versions, publications=[name], publication_count=count, **more
        )

    def struck(*recorded, view="live", path=PRICE):
        found = StruckChanges.of(recorded, view, path)
        return found.versions, "".join(sorted(found.publications))

    first, second = strike("a", 1, 2, count=2), strike("b", 2, 3, count=1)
    assert struck(first, second) == struck(second, first) == ({1: 2, 2: 2, 3: 1}, "ab")
    assert struck(strike("z", 9), first, strike("c", reversals=["a"])) == ({9: 0}, "cz")
    for spared, stands_for in (
        ([["live", *PRICE]], [PRICE]),
        ([["live", *strikes.EVERY_FIELD]], [PRICE, FieldPath("f2")]),
        (strikes.whole_views(["live"]), [PRICE, FieldPath("f2"), strikes.EXISTENCE]),
    ):
        sparing, paths = strike("a", 1, spared=spared), (PRICE, FieldPath("f2"), strikes.EXISTENCE)
        assert [each for each in paths if not struck(sparing, path=each)[0]] == stands_for
        assert struck(sparing, view="draft")[0]


def test_an_operation_changes_the_views_of_its_target():
    asked = [("publish", None), ("unpublish", None), *(("update", each) for each in ("draft", "live", None))]
    assert [" ".join(strikes.operation_views(*each)) for each in asked] == [
        *("live", "live", "draft", "live", "draft live")
    ]
