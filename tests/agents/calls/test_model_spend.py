import pytest
from django.utils import timezone

from agents.calls.cap_enforcement import caps_usage, count_call, reserve, spend
from agents.calls.models import Meter
from agents.credentials.models import Credential
from cms.changesets.proposals.actions import open_change_set, withdraw_change_set
from cms.core.actor import Cap
from cms.core.errors import CapExceeded, CredentialRefused


def refusal_of(credential, cap, amount):
    with pytest.raises(CapExceeded) as refused:
        spend(credential, cap, amount)
    return refused.value


def test_nothing_is_counted_for_a_cap_that_is_not_set_or_an_amount_of_nothing(capped):
    credential = capped().credential
    assert count_call(credential) is None
    spend(credential, Cap.ENTRIES, 5)
    spend(credential, Cap.BYTES, 0)
    assert not Meter.objects.exists()


def test_a_call_counts_as_one(capped):
    assert count_call(capped(calls_per_period=(5, "1h")).credential).amount == 1


def test_a_cap_with_no_period_has_no_time_to_try_again(capped):
    credential = capped(operations_per_change_set=3).credential
    assert refusal_of(credential, Cap.OPERATIONS_PER_CHANGE_SET, 4).members == {
        "cap": "operations_per_change_set",
        "limit": 3,
        "period": None,
        "retry_after": None,
    }


def test_the_wait_is_rounded_up_to_whole_seconds(capped, clock):
    credential = capped(entries_per_period=(2, "1m")).credential
    spend(credential, Cap.ENTRIES, 2)
    clock.advance(seconds=57.5)
    refusal = refusal_of(credential, Cap.ENTRIES, 2)
    assert refusal.members["retry_after"] == 3
    assert "is 2 in 1m. It has used 2, and this needs 2." in refusal.detail


def test_a_cap_of_nothing_leaves_nothing_to_wait_for(capped):
    credential = capped(entries_per_period=(0, "1h")).credential
    assert refusal_of(credential, Cap.ENTRIES, 1).members["retry_after"] is None
    assert caps_usage(credential)["entries_per_period"]["remaining"] == 0


def test_only_its_own_unfinished_change_sets_count_as_open(capped, shop, editor):
    agent = capped(open_change_sets=5, operations_per_change_set=2)
    open_change_set(editor.actor, shop)
    open_change_set(agent.actor, shop)
    withdraw_change_set(agent.actor, shop, open_change_set(agent.actor, shop).id)
    standing = caps_usage(agent.credential)
    assert standing["open_change_sets"] == {"limit": 5, "used": 1, "remaining": 4}
    assert standing["operations_per_change_set"] == {"limit": 2}


@pytest.mark.parametrize(
    ("column", "reason"), [("paused_at", "paused"), ("revoked_at", "revoked"), ("halted", "paused")]
)
def test_a_write_under_way_ends_once_its_credential_is_stopped(capped, column, reason):
    stopped, other = capped().credential, capped().credential
    Credential.objects.filter(id=stopped.id).update(**{column: column == "halted" or timezone.now()})
    with pytest.raises(CredentialRefused) as refused:
        spend(stopped, Cap.BYTES, 1)
    assert refused.value.members == {"reason": reason}
    spend(other, Cap.BYTES, 1)


def test_a_write_asks_once_whether_its_credential_is_stopped(capped, django_assert_num_queries):
    credential = capped().credential
    with django_assert_num_queries(0):
        spend(credential, Cap.ENTRIES, 1)


@pytest.mark.parametrize("amount", [-1, 0.5])
def test_model_spend_is_a_whole_number_that_gives_nothing_back(capped, amount):
    with pytest.raises(ValueError, match="whole number"):
        reserve(capped().credential, amount)
