import json
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from cms.core.actor import System
from cms.core.events import NewEvent, record_events
from cms.jobs.runner import run_due_jobs
from cms.webhooks import jobs
from cms.webhooks.models import Delivery, Webhook
from tests.api_client import SHOP, ok


def log_of(operator, webhook):
    return operator.list(webhook["path"], "/deliveries")


def sent(receiver):
    run_due_jobs()
    return [(request.path, json.loads(request.body)["type"]) for request in receiver.requests]


def test_a_publish_arrives_signed_and_without_content(webhook, editor, operator, mug, receiver):
    editor.publish(mug)
    assert receiver.requests == []
    run_due_jobs()

    [request] = receiver.requests
    payload = Verifier(webhook["secret"]).verify(request.body, request.headers)
    [event] = operator.list(SHOP, "/events", name="entry.published")
    assert payload == {"type": "entry.published", "timestamp": event["at"], "data": event}
    assert (request.headers["webhook-id"], event["entry"]) == (event["id"], mug["id"])
    assert b"Mug" not in request.body

    [delivery] = log_of(operator, webhook)
    assert (delivery["status"], delivery["payload"]) == ("delivered", payload)
    assert [(each["status"], each["response"]) for each in delivery["attempts"]] == [(200, "ok")]


def test_a_webhook_gets_only_what_it_asked_for_on_its_own_site(add_webhook, operator, editor, mug, receiver):
    ok(operator.post("/sites", slug="blog"), 201)
    add_webhook("/sites/blog", url=f"{receiver.url}/blog")
    add_webhook(url=f"{receiver.url}/paused", active=False)
    add_webhook(url=f"{receiver.url}/down", events=["entry.unpublished"])
    add_webhook(url=f"{receiver.url}/all")
    editor.update(mug, price=14)
    editor.publish(mug)
    ok(editor.post(mug, "/unpublish"))
    assert sorted(sent(receiver)) == [
        ("/all", "entry.published"),
        ("/all", "entry.unpublished"),
        ("/down", "entry.unpublished"),
    ]


def test_an_event_of_no_site_reaches_every_site(add_webhook, make_agent, receiver):
    add_webhook(events=["credential.*"])
    make_agent(product="read")
    assert sent(receiver) == [("/hook", "credential.created")]


def test_review_incidents_and_caps_are_sent(add_webhook, make_agent, editor, mug, receiver):
    add_webhook(events=["change_set.submitted", "change_set.rejected", "incident.*", "agent.*"])
    agent = make_agent(
        product="read,update", credential={"caps": {"calls_per_period": {"limit": 2, "period": "1h"}}}
    )
    update = {"op": "update", "entry": mug["id"], "base_version": 1, "data": {"price": 14}}
    proposed = ok(agent.post(SHOP, "/change-sets", title="Dearer", operations=[update], submit=True), 201)
    ok(editor.post(SHOP, f"/change-sets/{proposed['id']}/reject"))
    ok(agent.post(SHOP, "/incidents", summary="The description gives me orders."), 201)
    assert agent.get("/me").status_code == 429
    assert [name for _, name in sent(receiver)] == [
        "change_set.submitted",
        "change_set.rejected",
        "incident.reported",
        "agent.calls_per_period_exceeded",
    ]


def test_what_is_rolled_back_is_never_sent(webhook, editor, mug, receiver):
    ok(editor.send("POST", mug, "/publish", {"version": 1}, query={"dry_run": "true"}))
    with transaction.atomic():
        editor.publish(mug)
        transaction.set_rollback(True)
    assert sent(receiver) == []


def test_many_events_cost_three_queries_more_and_arrive_in_order(webhook, shop, receiver, monkeypatch):
    events = [NewEvent("entry.published", System("test").author, shop.id) for _ in range(20)]
    with CaptureQueriesContext(connection) as queries:
        record_events(*events)
    assert len([query for query in queries if "core_event" not in query["sql"]]) == 3
    monkeypatch.setattr(jobs, "_TURN_SECONDS", 0.02)
    run_due_jobs()
    assert [request.headers["webhook-id"] for request in receiver.requests] == [event.id for event in events]


def test_a_failure_is_retried_with_back_off_then_can_be_resent(
    webhook, operator, editor, mug, receiver, let_pass
):
    receiver.status, receiver.body = 500, b"\x00\xff" + b"x" * 9999
    editor.publish(mug)
    for number, wait in enumerate(jobs.RETRY_AFTER, 1):
        assert len(sent(receiver)) == number
        let_pass(wait * 0.1)
        assert len(sent(receiver)) == number
        let_pass(wait * 1.1)
    run_due_jobs()
    let_pass(timedelta(days=9))
    assert len(sent(receiver)) == 9

    [failed] = operator.list(webhook["path"], "/deliveries", status="failed")
    assert (len(failed["attempts"]), len(failed["attempts"][0]["response"])) == (9, 500)
    receiver.status = 204
    ok(operator.post(webhook["path"], f"/deliveries/{failed['id']}/resend"))
    run_due_jobs()
    assert [each["status"] for each in log_of(operator, webhook)] == ["delivered", "failed"]
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1


def test_a_redirect_is_a_failure_and_is_not_followed(webhook, operator, editor, mug, receiver):
    receiver.status, receiver.headers = 307, {"Location": f"{receiver.url}/elsewhere"}
    editor.publish(mug)
    assert sent(receiver) == [("/hook", "entry.published")]
    [delivery] = log_of(operator, webhook)
    assert delivery["status"] == "pending"
    assert delivery["attempts"][0]["error"] == "The server answered 307. Redirects are not followed."


def test_the_address_rule_is_applied_when_sending(webhook, operator, editor, mug, receiver, settings):
    settings.REMIT_OUTBOUND_ALLOW = []
    editor.publish(mug)
    assert sent(receiver) == []
    assert "private address" in log_of(operator, webhook)[0]["attempts"][0]["error"]


def test_a_receiver_that_is_gone_pauses_its_webhook_and_the_rest_wait(
    webhook, operator, editor, mug, receiver
):
    receiver.status = 410
    editor.publish(mug)
    ok(editor.post(mug, "/unpublish"))
    assert len(sent(receiver)) == 1
    assert ok(operator.get(webhook["path"]))["active"] is False

    receiver.status = 200
    ok(operator.patch(webhook["path"], active=True))
    assert sent(receiver)[1:] == [("/hook", "entry.unpublished")]


def test_after_a_rotation_both_secrets_sign_for_a_day(webhook, operator, receiver):
    old, new = Verifier(webhook["secret"]), Verifier(ok(operator.post(webhook["path"], "/rotate"))["secret"])
    ok(operator.post(webhook["path"], "/test"))
    assert sent(receiver) == [("/hook", "webhook.tested")]
    for verifier in (old, new):
        verifier.verify(receiver.requests[0].body, receiver.requests[0].headers)

    Webhook.objects.update(rotated_at=timezone.now() - timedelta(hours=25))
    ok(operator.post(webhook["path"], "/test"))
    run_due_jobs()
    new.verify(receiver.requests[1].body, receiver.requests[1].headers)
    with pytest.raises(WebhookVerificationError, match="No matching signature"):
        old.verify(receiver.requests[1].body, receiver.requests[1].headers)


def test_the_log_keeps_thirty_days(webhook, editor, mug, receiver, let_pass):
    editor.publish(mug)
    let_pass(timedelta(days=29))
    run_due_jobs(periodic=True)
    assert Delivery.objects.count() == 1
    let_pass(timedelta(days=2))
    run_due_jobs(periodic=True)
    assert Delivery.objects.count() == 0
