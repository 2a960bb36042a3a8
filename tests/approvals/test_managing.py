import pytest

from cms.core.models import Event
from tests.api_client import SHOP, faults, nothing_written, ok, problem

RULES = f"{SHOP}/approval-rules"


def test_a_rule_is_added_changed_and_removed(operator, mug):
    made = ok(operator.post(RULES, name="Four eyes", types=["product"]), 201)
    assert made == {
        "name": "Four eyes",
        "types": ["product"],
        "approvals": 1,
        "roles": [],
        "not_author": True,
    }
    problem(operator.post(RULES, name="Four eyes"), 409, "duplicate_value")
    changed = ok(operator.patch(f"{RULES}/Four eyes", name="Six eyes", approvals=2))
    assert operator.list(RULES) == [changed] == [made | {"name": "Six eyes", "approvals": 2}]
    details = Event.objects.get(name="approval_rule.updated").details
    assert (details["before"]["approvals"], details["after"]) == (1, {"name": "Six eyes", "approvals": 2})
    problem(operator.post(mug, "/publish", version=1), 409, "approval_required")
    ok(operator.delete(f"{RULES}/Six eyes"))
    problem(operator.get(f"{RULES}/Six eyes"), 404, "not_found")
    operator.publish(mug)


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        ({"types": ["prodcut"]}, "Did you mean `product`?"),
        ({"roles": ["edtor"]}, "Did you mean `editor`?"),
        ({"roles": ["author"]}, "`author` may not approve"),
        ({"approvals": 0}, "at least 1"),
        ({"name": "a/b"}, "no slash"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(operator, sent, reason):
    with nothing_written():
        assert reason in faults(operator.post(RULES, **{"name": "terms"} | sent))[next(iter(sent))]


def test_an_editor_cannot_lift_a_rule(editor, rule):
    with nothing_written():
        problem(editor.delete(f"{RULES}/terms"), 403, "forbidden")


def test_a_rule_needs_a_role_for_each_type_and_keeps_it_from_being_removed(operator):
    ok(operator.post(f"{SHOP}/roles", name="legal", types={"page": {"operations": ["read", "approve"]}}), 201)
    both = operator.post(RULES, name="terms", types=["page", "product"], roles=["legal"])
    assert "None of these roles may approve `product`" in faults(both)["roles"]
    ok(operator.post(RULES, name="terms", types=["page"], roles=["legal"]), 201)
    assert "the approval rule `terms`" in faults(operator.delete(f"{SHOP}/roles/legal"))[""]
