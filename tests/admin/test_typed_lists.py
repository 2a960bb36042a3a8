import pytest

from cms.admin.typed_lists import join_typed_list, split_typed_list
from cms.editing.type_builder.kind_settings import KindSetting
from tests.admin_client import signed_in
from tests.api_client import ok
from tests.change_sets import at, propose, update
from tests.form_filling import Form


@pytest.mark.parametrize(
    ("typed", "items"),
    [
        ("guaranteed, miracle", ["guaranteed", "miracle"]),
        ("a,b;\r\n\r\n risk free ,", ["a", "b", "risk free"]),
        ('"yes, we can", “no, never”\n1,000 times', ["yes, we can", "no, never", "1,000 times"]),
        ('12" pizza, 保証、奇跡', ['12" pizza', "保証", "奇跡"]),
        ('"the ""best"", ever"', ['the "best", ever']),
    ],
)
def test_a_list_is_read_as_people_type_it_and_is_shown_so_that_it_reads_the_same(typed, items):
    assert split_typed_list(typed) == items
    assert split_typed_list(join_typed_list(items)) == items


def test_banned_terms_typed_with_commas_catch_each(operator, live_mug):
    page = signed_in("operator").get("/admin/sites/shop/checks/new/banned_terms/")
    assert Form(page, "config_terms").send(config_terms="guaranteed, miracle").status_code == 302
    [finding] = ok(operator.get(at(propose(operator, update(live_mug, name="A miracle")))))["findings"]
    assert "`miracle`" in finding["message"]


def test_choices_are_split_at_commas_only_when_they_are_on_one_line():
    choices = KindSetting("choices", "lines", ("choice",))
    assert choices.parse("red, green") == ["red", "green"]
    for kept in (["Paris, Texas"], ["Paris, Texas", "Rome"]):
        assert choices.parse(choices.show(kept)) == kept
