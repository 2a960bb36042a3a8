import pytest

from cms.admin.scope_editor.scope_diff import added_rights
from tests.admin_client import signed_in
from tests.form_filling import Form


def gains(old, new):
    old, new = (
        {
            "sites": ["shop"],
            "definitions": False,
            "types": {"product": {"operations": ["read", "update"], "where": where}},
        }
        for where in (old, new)
    )
    return [phrase.removeprefix("write entries of `product` ") for phrase in added_rights(old, new)]


@pytest.mark.parametrize(
    ("wide", "narrow", "difference"),
    [
        ({"brand__in": ["Fenwick", "Ashby"]}, {"brand__in": ["Fenwick"]}, 'where `brand` is "Ashby"'),
        ({"brand__in": ["Fenwick", "Ashby"]}, {"brand": "Fenwick"}, 'where `brand` is "Ashby"'),
        ({"price__gte": 9}, {"price__gte": 10}, "outside those"),
        ({"price__lte": 9}, {"price__lt": 9}, "outside those"),
        ({"price__gt": 9}, {"price": 10}, "outside those"),
        ({"name__contains": "ug"}, {"name__contains": "Mug"}, "outside those"),
        ({"name__isnull": False}, {"name": "Mug"}, "outside those"),
    ],
)
def test_narrowing_a_condition_is_only_a_loss(wide, narrow, difference):
    assert gains(wide, narrow) == []
    (phrase,) = gains(narrow, wide)
    assert phrase.startswith(difference)


def test_the_editor_counts_matches_and_suggests_values(operator, make_agent):
    operator.create("product", name="Fenwick")
    bot = make_agent(product={"operations": ["read", "update"], "where": {"name": "Fenwick"}})
    opened = signed_in("operator").get(f"/admin/credentials/{bot.credential.id}/edit/")
    assert opened.context["grid"]["counts"] == [(False, '`product` has 1 entry where `name` is "Fenwick".')]
    assert '<option value="Fenwick"></option>' in opened.text
    asked = Form(opened, "credential").send({"types.product.where.text": ["fenwick", ""]})
    assert asked.context["grid"]["counts"] == [
        (True, '`product` has no entry where `name` is "fenwick".'),
        (True, "No `name` is `fenwick`. Did you mean `Fenwick`?"),
    ]
    assert "has no entry" in asked.text
