"""From a rule to live, as three people meet it."""

from cms.notifications.collecting import collect_notifications
from tests.change_sets import propose, update


def test_an_entry_goes_through_legal_to_live(
    open_page, make_person, operator, price_bot, live_mug, screenshots, check_accessibility
):
    make_person("legal", product="read,approve")
    manager, editor, legal = (open_page(role) for role in ("operator", "editor", "legal"))

    def look(page, name):
        check_accessibility(page)
        screenshots(page, name)

    manager.goto("/admin/sites/shop/approval-rules/new/")
    manager.get_by_label("Name").fill("Legal sees prices")
    manager.get_by_label("Product").check()
    manager.get_by_label("legal").check()
    look(manager, "rule-form")
    manager.get_by_role("button", name="Save").click()
    manager.get_by_text("The rule is in force.").wait_for()
    look(manager, "rules")

    editor.goto(f"/admin/sites/shop/entries/{live_mug['id']}/")
    editor.get_by_label("Price").fill("14")
    editor.get_by_role("button", name="Send for review").click()
    editor.get_by_text("Can approve: legal.").wait_for()
    look(editor, "waits-for-legal")

    propose(price_bot, update(operator.create("product", name="Cup"), price=3))
    collect_notifications()
    legal.goto("/admin/sites/shop/change-sets/?show=mine")
    screenshots(legal, "waiting-for-me")
    legal.get_by_role("link", name="Notifications").click()
    legal.get_by_text("2 change sets wait for you").click()
    look(legal, "notifications")
    legal.get_by_role("link", name="Publish: Mug").click()
    screenshots(legal, "to-approve")
    legal.get_by_role("button", name="Approve").click()
    legal.get_by_text("It is approved.").wait_for()
    legal.goto("/admin/notifications/settings/")
    look(legal, "notification-settings")

    editor.reload()
    editor.get_by_role("button", name="Publish").click()
    editor.get_by_text("It is published.").wait_for()
    assert operator.data(live_mug, view="live")["price"] == 14
