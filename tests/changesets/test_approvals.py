from datetime import timedelta

import pytest

from cms.changesets.models import ChangeSetApproval
from cms.entries.models import Publication
from cms.jobs.runner import run_due_jobs
from tests.api_client import ok
from tests.change_sets import at, carry_out, propose, release, update


@pytest.fixture
def approved(editor, price_bot, live_mug):
    proposed = propose(price_bot, update(live_mug, price=14))
    return ok(editor.post(at(proposed), "/approve", digest=proposed["digest"]))


def approvers(change_set):
    return [each.author_name for each in ChangeSetApproval.objects.filter(change_set=change_set["id"])]


@pytest.mark.parametrize("with_digest", [False, True])
def test_publishing_does_not_replace_the_approver(operator, approved, with_digest):
    digest = {"digest": approved["digest"]} if with_digest else {}
    assert ok(operator.post(at(approved), "/publish", **digest))["approved_by"]["name"] == "editor"
    assert approvers(approved) == (["editor", "operator"] if with_digest else ["editor"])


def test_a_schedule_acts_as_its_scheduler_and_keeps_the_approver(operator, approved, clock):
    ok(operator.post(at(approved), "/publish", at=(clock.now + timedelta(hours=1)).isoformat()))
    clock.advance(hours=1)
    run_due_jobs()
    assert ok(operator.get(at(approved)))["approved_by"]["name"] == "editor"
    assert Publication.objects.get(change_set_id=approved["id"]).author_name == "operator"


def test_each_person_approves_once_and_an_edit_voids_them_all(editor, operator, price_bot, approved):
    for person in (operator, editor):
        ok(person.post(at(approved), "/approve", digest=approved["digest"]))
    assert approvers(approved) == ["editor", "operator"]
    ok(price_bot.delete(f"{at(approved)}/operations/{approved['operations'][0]['operation_id']}"))
    assert approvers(approved) == []


def test_an_approval_of_an_earlier_state_does_not_count(operator, live_mug, approved):
    carry_out(operator, update(live_mug, price=9) | {"target": "live"})
    assert operator.post(at(approved), "/publish").json()["code"] == "stale_digest"
    assert ok(release(operator, approved))["approved_by"]["name"] == "operator"
    assert approvers(approved) == ["operator"]
