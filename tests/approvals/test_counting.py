"""Whose approval counts."""

import pytest

from cms.changesets.models import ChangeOperation
from cms.people.users import User
from tests.api_client import ok, problem
from tests.approval_fixtures import add_rule, approve
from tests.change_sets import at, propose, release, update


def missing(person, change_set):
    return [each["missing"] for each in ok(person.get(at(change_set)))["approval_rules"]]


def test_a_set_lists_its_approvals_and_another_role_does_not_count(operator, lena, price_bot, live_mug, rule):
    proposed = propose(price_bot, update(live_mug, price=1))
    approve(operator, proposed)
    assert missing(price_bot, proposed) == [1]
    approved = approve(lena, proposed)
    assert [each["by"]["name"] for each in approved["approvals"]] == ["operator", "lena"]
    assert approved["approval_rules"][0]["approved_by"] == [{"kind": "person", "name": "lena"}]


def test_one_person_counts_once_and_publishing_gives_the_last(editor, operator, lena, live_mug):
    add_rule(approvals=2)
    proposed = propose(editor, update(live_mug, price=1))
    approve(lena, proposed)
    assert "still needs 1 approval" in problem(release(lena, proposed), 409, "approval_required")["detail"]
    ok(release(operator, proposed))


@pytest.mark.parametrize("part", ["proposed", "added", "drafted", "started the task"])
def test_an_author_does_not_count(operator, lena, live_mug, rule, part):
    if part == "drafted":
        lena.update(live_mug, price=1)
        operator.update(live_mug, cost=1)
        proposed = propose(operator, {"op": "publish", "entry": live_mug["id"]})
    else:
        proposed = propose(lena if part == "proposed" else operator, update(live_mug, price=1))
    if part == "added":
        ok(lena.post(at(proposed), "/operations", operations=[update(live_mug, cost=1)]))
    if part == "started the task":
        ChangeOperation.objects.update(started_by_id=lena.actor.author.id)
    approve(lena, proposed)
    problem(release(lena, proposed), 409, "approval_required")


def test_having_written_what_is_already_live_makes_no_author(operator, lena):
    cup = lena.publish(lena.create("product", name="Cup"))
    add_rule(roles=["legal"])
    operator.update(cup, price=1)
    ok(release(lena, propose(operator, {"op": "publish", "entry": cup["id"]})))


def test_a_rule_may_let_the_author_approve(lena, live_mug):
    add_rule(roles=["legal"], not_author=False)
    ok(release(lena, propose(lena, update(live_mug, price=1))))


def test_an_edit_voids_the_approvals(operator, lena, live_mug, rule):
    proposed = propose(operator, update(live_mug, price=1))
    approve(lena, proposed)
    ok(operator.post(at(proposed), "/operations", operations=[update(live_mug, cost=1)]))
    assert ok(operator.get(at(proposed)))["approvals"] == []
    problem(release(operator, proposed), 409, "approval_required")


def test_a_change_to_the_live_value_voids_them_too(operator, lena, live_mug, rule):
    first, second = (propose(operator, update(live_mug, price=price)) for price in (1, 2))
    approve(lena, second)
    ok(release(lena, first))
    assert (ok(operator.get(at(second)))["approvals"], missing(operator, second)) == ([], [1])


def test_the_approval_of_someone_who_has_left_does_not_count(make_person, operator, live_mug, rule):
    proposed = propose(operator, update(live_mug, price=1))
    approve(make_person("legal", name="ivo", site="shop"), proposed)
    User.objects.filter(username="ivo").update(is_active=False)
    problem(release(operator, proposed), 409, "approval_required")


def test_an_approver_must_still_hold_all_that_the_set_changes(operator, lena, live_mug, rule):
    proposed = propose(operator, update(live_mug, price=1))
    approve(lena, proposed)
    only_names = {"operations": ["read", "approve"], "read_fields": ["name"]}
    ok(operator.patch("/sites/shop/roles/legal", types={"product": only_names}))
    problem(release(operator, proposed), 409, "approval_required")


@pytest.mark.parametrize(("drafted", "still_missing"), [({"tags": ["new"]}, 1), ({"cost": 1}, 0)])
def test_an_update_has_the_authors_of_its_fields_in_the_draft(
    operator, lena, live_mug, rule, drafted, still_missing
):
    lena.update(live_mug, **drafted)
    proposed = propose(operator, update(live_mug, tags=["new"]))
    approve(lena, proposed)
    assert missing(operator, proposed) == [still_missing]
