from standardwebhooks import Webhook as Verifier

from cms.webhooks.jobs import send_due_deliveries
from cms.webhooks.models import Delivery, Webhook
from tests.admin_client import queries_for, signed_in

WEBHOOKS = "/admin/sites/shop/webhooks/"


def test_a_webhook_made_in_the_admin_is_signed_with_the_secret_shown_once(operator, receiver):
    client = signed_in("operator")
    made = client.post(f"{WEBHOOKS}new/", {"url": receiver.url, "events": ["*"], "active": "on"}).context
    here = f"{WEBHOOKS}{made['webhook']['id']}/"
    client.post(f"{here}test/")
    send_due_deliveries.call(made["webhook"]["id"])
    (received,) = receiver.requests
    assert Verifier(made["secret"]).verify(received.body, received.headers)["type"] == "webhook.tested"
    assert made["secret"] not in client.get(here).text


def test_a_failed_delivery_shows_its_answer_as_text_and_can_be_resent(webhook, receiver, editor, mug):
    client, here = signed_in("operator"), f"{WEBHOOKS}{webhook['id']}/"
    receiver.status, receiver.body = 500, b"<b>Out of order</b>"
    editor.publish(mug)
    send_due_deliveries.call(webhook["id"])
    assert "&lt;b&gt;Out of order" in client.get(here).text
    queries = queries_for(client, here)

    receiver.status = 200
    client.post(f"{here}deliveries/{Delivery.objects.get().id}/resend/")
    send_due_deliveries.call(webhook["id"])
    assert len(client.get(here, {"status": "delivered"}).context["deliveries"]) == 2
    assert queries_for(client, here) == queries


def test_editing_keeps_a_pattern_and_refuses_a_bad_url_beside_its_field(webhook):
    client, here = signed_in("operator"), f"{WEBHOOKS}{webhook['id']}/"
    sent = {"url": webhook["url"], "name": "Rebuild", "events": ["entry.*"]}
    assert list(client.post(f"{here}edit/", sent | {"url": "not a URL"}).context["form"].errors) == ["url"]
    client.post(f"{here}edit/", sent)
    assert Webhook.objects.values_list("name", "events", "active").get() == ("Rebuild", ["entry.*"], False)
    client.post(f"{here}delete/")
    assert not Webhook.objects.exists()
