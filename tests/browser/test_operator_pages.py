from playwright.sync_api import expect

from agents.calls.models import Call
from cms.webhooks.actions import create_webhook, send_test
from tests.api_client import SHOP, ok

MARKUP = """"><img src=x onerror=alert(1)><script>alert(1)</script>`<b id=made>`"""


def test_what_an_agent_wrote_stays_text_on_every_operators_page(
    operator_page, operator, shop, make_agent, receiver, check_accessibility, screenshots
):
    writer = make_agent(credential={"description": MARKUP}, **{"*": "read,create,update"})
    choice = {"name": "size", "kind": "choice", "label": MARKUP, "choices": [MARKUP]}
    writer.define("note", choice, {"name": "about", "kind": "reference", "to": ["category"]}, label=MARKUP)
    category = ok(writer.post(f"{SHOP}/types/category/entries", data={"name": MARKUP}, message=MARKUP), 201)
    proposed = [{"op": "create", "type": "category", "data": {"name": MARKUP}}]
    ok(writer.post(f"{SHOP}/change-sets", title=MARKUP, operations=proposed, submit=True), 201)
    writer.delete(category)
    denial = Call.objects.get(outcome="denied")
    narrowed = make_agent(
        note={"operations": ["read", "update"], "where": {"about": category["id"], "size": MARKUP}}
    )
    webhook = create_webhook(operator.actor, shop, {"url": receiver.url, "name": MARKUP})
    send_test(operator.actor, shop, webhook.id)

    credential = f"credentials/{writer.credential.id}"
    with_markup = {
        "credentials": "credentials/",
        "credential": f"{credential}/overview/",
        "calls": f"{credential}/calls/",
        "entries-touched": f"{credential}/entries/",
        "denial": f"{credential}/edit/?allow={denial.id}",
        "conditions": f"credentials/{narrowed.credential.id}/edit/",
        "events": "events/",
        "delivery": "sites/shop/delivery/",
        "webhooks": "sites/shop/webhooks/",
        "webhook": f"sites/shop/webhooks/{webhook.id}/",
    }
    plain = {
        "home": "",
        "delivery-tokens": "sites/shop/delivery/tokens/",
        "undo": f"{credential}/undo/",
        "credential-events": f"{credential}/events/",
        "new-webhook": "sites/shop/webhooks/new/",
        "sites": "all-sites/",
        "site-settings": "sites/shop/settings/",
        "people": "people/",
        "person": "people/operator/",
        "account": "account/",
    }
    for name, address in (with_markup | plain).items():
        assert operator_page.goto(f"/admin/{address}").status == 200, name
        assert operator_page.locator("#made, main img, main script").count() == 0, name
        assert name in plain or "<img src=x onerror" in operator_page.locator("main").inner_text(), name
        check_accessibility(operator_page)
        screenshots(operator_page, name)

    operator.update(category, name=f"{MARKUP}!")
    operator_page.goto(f"/admin/{credential}/undo/")
    operator_page.get_by_role("button", name="Pause it and prepare the undo").click()
    expect(operator_page.locator("main")).to_contain_text("<img src=x onerror")
    check_accessibility(operator_page)
    screenshots(operator_page, "undone")


def test_revoking_asks_first(operator_page, price_bot):
    page = operator_page
    page.goto(f"/admin/credentials/{price_bot.credential.id}/overview/")
    for answer, status in (("Cancel", "Active"), ("Revoke", "Revoked")):
        page.get_by_text("More", exact=True).click()
        page.get_by_role("button", name="Revoke").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.locator(".page-head .badge")).to_have_text(status)
        page.keyboard.press("Escape")
    assert price_bot.get("/me").status_code == 401
