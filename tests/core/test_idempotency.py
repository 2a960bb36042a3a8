import pytest

from cms.core.models import IdempotencyRecord
from cms.entries.models import Entry
from tests.api_client import SHOP, Caller, nothing_written, ok, problem, refusal
from tests.concurrency import at_once

PRODUCTS = f"{SHOP}/types/product/entries"


def create(caller, price=77.25, **query):
    return caller.send(
        "POST", PRODUCTS, body={"data": {"price": price}}, headers={"Idempotency-Key": "k"}, query=query
    )


def test_a_dry_run_answers_as_the_write_would_and_writes_nothing(price_bot, mug):
    with nothing_written():
        simulated = ok(
            price_bot.send(
                "PATCH", mug, body={"base_version": 1, "data": {"price": 1}}, query={"dry_run": "true"}
            )
        )
        assert ok(create(price_bot, dry_run="true"))["data"] == {"price": 77.25}
    assert (simulated["version"], simulated["changed"]) == (2, ["price"])
    ok(create(price_bot, price=1), 201)


def test_a_replay_gets_the_first_answer_and_the_record_holds_no_content(price_bot):
    first = ok(create(price_bot), 201)
    with nothing_written():
        assert ok(create(price_bot), 201) == first
        problem(create(price_bot, price=1), 409, "idempotency_conflict")
    assert "77.25" not in str(list(IdempotencyRecord.objects.values_list()))


def test_a_key_belongs_to_one_actor_and_a_failure_does_not_use_it_up(price_bot, editor):
    problem(create(price_bot, price=-1), 400, "invalid")
    assert ok(create(price_bot), 201)["id"] != ok(create(editor), 201)["id"]


def test_a_replay_is_authorized_again(price_bot, operator):
    ok(create(price_bot), 201)
    scope = {"sites": ["shop"], "types": {"product": {"operations": ["read", "create"], "fields": ["cost"]}}}
    ok(operator.patch(f"/credentials/{price_bot.credential.id}", scope=scope))
    assert refusal(create(price_bot))["refused"] == ["price"]


@pytest.mark.django_db(transaction=True)
def test_one_key_sent_twice_at_once_writes_once(editor):
    answers = at_once(*[lambda: ok(create(Caller(editor.token)), 201)] * 3)
    assert {each["id"] for each in answers} == {Entry.objects.get().id}
