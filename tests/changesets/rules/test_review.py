import re
from html import unescape

from django.utils.html import strip_tags

from tests.admin_client import signed_in
from tests.api_client import ok
from tests.change_sets import at, propose, release, update
from tests.changesets.rules.rule_shortcuts import rule

SALE = rule(set={"price": {"multiply": 0.85, "ending": 0.99}})


def page(change_set, query="", **headers):
    html = (
        signed_in("editor")
        .get(f"/admin/sites/shop/change-sets/{change_set['id']}/{query}", headers=headers)
        .text
    )
    return re.sub(r"\s+", " ", unescape(strip_tags(html.replace("<", " <"))))


def test_review_says_the_rule_its_counts_and_its_largest_moves(price_bot, editor, range_of_mugs):
    change_set = propose(price_bot, SALE)
    text = page(change_set)
    assert (
        "For every Product entry: set Price to its old value × 0.85 (15% less), rounded to end in .99."
        in text
    )
    assert "Matched 3 Changed 2 Skipped 1" in text
    assert re.search("Largest moves .*? Cup Price 8.00 6.99 .*? Mug Price 12.50 10.99", text)
    assert "Every change in this set comes from this rule." in text
    first = ok(editor.get(at(change_set)))["operations"][0]
    ok(editor.delete(at(change_set), f"/operations/{first['operation_id']}"))
    ok(release(editor, change_set))
    assert "Dropped since 1" in page(change_set)


def test_what_the_rule_does_not_explain_stands_apart(price_bot, editor, range_of_mugs):
    _, cup, jug = range_of_mugs
    editor.update(cup, price=80)
    change_set = propose(price_bot, SALE, update(jug, price=1))
    text = page(change_set)
    assert (
        "Cup The rule started from another Price than the live one. Jug Update, apart from any rule." in text
    )
    assert "Every change in this set" not in text
    assert "Mug" not in page(change_set, "?unexplained=1").partition("Changed values")[2]
    assert "Mug" in text.partition("Changed values")[2]


def test_a_rules_numbers_are_written_as_the_reader_writes_them_and_its_texts_stay(
    price_bot, range_of_mugs, editor
):
    filters = {"price__gt": "9.5", "name__ne": "1.10"}
    text = page(propose(editor, SALE | {"filter": filters}), accept_language="de")
    assert "Price is over 9,5" in text
    assert "Name is not “1.10”" in text
    assert "its old value × 0,85 (15% less), rounded to end in ,99." in text
