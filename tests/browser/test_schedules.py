from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from cms.webhooks.models import Webhook
from tests.api_client import ok
from tests.change_sets import SETS, at, release, update


def test_an_operator_keeps_sales_on_the_calendar(
    transactional_db, operator, live_mug, operator_page, screenshots, check_accessibility
):
    page, noon = operator_page, timezone.now().replace(hour=12, minute=0, second=0, microsecond=0)
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})

    def schedule(title, entry, start, end, **data):
        operations = [update(ok(operator.get(entry)), **data)]
        made = ok(operator.post(SETS, title=title, operations=operations, submit=True), 201)
        days = {"at": start, "revert_at": end}
        times = {key: (noon + timedelta(days=day)).isoformat() for key, day in days.items() if day}
        return ok(release(operator, made, **times))

    cup = operator.publish(operator.create("product", name="Cup", price=4))
    schedule("Winter clearance", live_mug, None, 3, price=10)
    flash = schedule("Flash sale on every mug in the shop", live_mug, 1, 2, price=5)
    schedule("New prices", cup, 2, None, price=5)
    operator.publish(operator.update(cup, price=6))

    page.goto("/admin/")
    page.get_by_role("link", name="Calendar").click()
    expect(page.get_by_text("Times are in Asia/Tokyo.")).to_be_visible()
    check_accessibility(page)
    screenshots(page, "calendar")
    page.get_by_role("link", name="Change times").first.click()
    expect(page.get_by_label("Start")).to_have_value(f"{noon + timedelta(days=1):%Y-%m-%d}T21:00")
    screenshots(page, "schedule-times")
    page.get_by_label("End", exact=True).fill("2099-03-08T09:00")
    page.get_by_role("button", name="Save the times").dblclick()
    expect(page.get_by_text("The times are saved.")).to_have_count(1)
    moved = ok(operator.get(at(flash)))
    assert (moved["publish_at"], moved["revert_at"][:16]) == (flash["publish_at"], "2099-03-08T00:00")

    page.goto(f"/admin/sites/shop/change-sets/{flash['id']}/")
    screenshots(page, "scheduled-set")
    page.get_by_role("button", name="Drop", exact=True).first.click()
    expect(page.locator("#confirm")).to_contain_text("That also cancels its schedule.")
    page.goto(f"/admin/sites/shop/entries/{live_mug['id']}/")
    screenshots(page, "scheduled-entry")
    page.goto("/admin/sites/shop/change-sets/?show=scheduled")
    screenshots(page, "scheduled-inbox")


def test_a_form_sent_again_before_its_answer_makes_one_webhook_and_shows_its_secret(
    shop, operator_page, settings
):
    settings.REMIT_OUTBOUND_ALLOW = ["127.0.0.1"]
    page = operator_page
    page.goto("/admin/sites/shop/webhooks/new/")
    page.get_by_label("URL").fill("http://127.0.0.1:9/hook")
    # The first click, whose answer the browser drops.
    first = page.get_by_label("URL").evaluate(
        "async ({form}) => (await fetch(location.href, {method: 'POST', body: new FormData(form)})).text()"
    )
    page.get_by_label("URL").press("Enter")
    assert page.locator(".secret pre").inner_text().strip() in first
    assert Webhook.objects.count() == 1
