import json

from cms.jobs.runner import run_due_jobs
from tests.admin_client import signed_in
from tests.api_client import ok
from tests.change_sets import SETS, update


def test_a_failing_receiver_shows_at_once_and_a_resend_ends_the_retries(
    webhook, receiver, editor, operator, mug, clock
):
    client, here = signed_in("operator"), f"/admin/sites/shop/webhooks/{webhook['id']}/"
    receiver.status = 500
    editor.publish(mug)
    run_due_jobs()
    assert ok(operator.get(webhook["path"]))["status"] == "failing"
    assert "Failing" in client.get("/admin/sites/shop/webhooks/").text
    (failed,) = client.get(here, {"status": "failed"}).context["deliveries"]

    receiver.status = 200
    ok(operator.post(webhook["path"], f"/deliveries/{failed['id']}/resend"))
    run_due_jobs()
    clock.advance(hours=1)
    run_due_jobs()
    assert (len(receiver.requests), ok(operator.get(webhook["path"]))["status"]) == (2, "active")
    assert client.get(here, {"status": "failed"}).context["deliveries"] == []


def test_a_credentials_events_go_only_to_the_sites_in_its_scope(add_webhook, operator, make_agent, receiver):
    ok(operator.post("/sites", slug="blog"), 201)
    for site in ("shop", "blog"):
        add_webhook(f"/sites/{site}", url=f"{receiver.url}/{site}")
    make_agent(product="read")
    ok(operator.post("/agents/pause"))
    run_due_jobs()
    assert sorted((each.path, json.loads(each.body)["type"]) for each in receiver.requests) == [
        ("/blog", "agents.paused"),
        ("/shop", "agents.paused"),
        ("/shop", "credential.created"),
    ]


def test_an_undo_names_only_the_change_sets_of_the_webhooks_site(add_webhook, operator, make_agent, receiver):
    ok(operator.post("/sites", slug="blog"), 201)
    for site in ("shop", "blog"):
        add_webhook(f"/sites/{site}", url=f"{receiver.url}/{site}", events=["credential.undone"])
    make_agent(name="bot", scope={"sites": ["*"]}, product="read,create").create("product", name="Mug")
    ok(operator.post("/credentials/bot/undo", since="1h"))
    run_due_jobs()
    told = {each.path: len(json.loads(each.body)["data"]["change_sets"]) for each in receiver.requests}
    assert told == {"/shop": 1, "/blog": 0}


def test_slack_gets_a_sentence_in_which_users_text_is_only_text(
    add_webhook, price_bot, editor, operator, live_mug, receiver, settings
):
    settings.REMIT_PUBLIC_URL = "http://testserver"
    add_webhook(
        format="slack",
        events=["change_set.submitted", "entry.published", "entry.unpublished", "credential.*"],
    )
    title = "<!channel> *Sale* <https://else.example|here> & more"
    made = ok(price_bot.post(SETS, title=title, operations=[update(live_mug, price=1)], submit=True), 201)
    editor.update(editor.publish(editor.update(live_mug, cost=1)), name="Not public yet")
    ok(operator.post("/credentials/price-bot/pause"))
    run_due_jobs()
    submitted, *others = (json.loads(each.body) for each in receiver.requests)
    text = "Shop: price-bot submitted “&lt;!channel&gt; *Sale* &lt;https://else.example|here&gt; &amp; more”"
    assert (submitted["text"], submitted["mrkdwn"]) == (text, False)
    section, link = submitted["blocks"]
    assert section["text"] == {"type": "plain_text", "text": text, "emoji": False}
    assert f"<http://testserver/admin/sites/shop/change-sets/{made['id']}/|" in link["elements"][0]["text"]
    assert [each["text"] for each in others] == [
        "Shop: editor published “Mug”",
        "Shop: operator paused price-bot",
    ]
