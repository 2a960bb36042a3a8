from tests.api_client import ok
from tests.browser.conftest import PHONE
from tests.change_sets import carry_out, propose, redefine, update

ADMIN = "/admin/sites/shop"


def test_a_conversion_is_shown_in_the_builder_and_in_review(
    editor, editor_page, screenshots, check_accessibility
):
    page = editor_page
    for title in ("Care", "Returns"):
        editor.publish(
            editor.create("page", title=title, body=f"## {title}\n\nWash **by hand**.\n\n- Dry\n- Store")
        )
    page.goto(f"{ADMIN}/types/page/")
    page.locator("[data-fold]", has_text="Body").click()
    page.locator("select:has(option[value=markdown]:checked)").select_option("html")
    page.get_by_role("button", name="Save type").click()
    page.get_by_text("The text of 2 entries is converted").wait_for()
    screenshots(page, "revision-builder")
    page.get_by_role("button", name="Open a change set for it").click()
    page.get_by_role("button", name="Publish", exact=True).wait_for()
    assert page.get_by_text("<h2>Care</h2>").is_visible()
    screenshots(page, "revision-review")
    check_accessibility(page)


def test_restoring_asks_about_a_value_that_no_longer_fits(editor, editor_page, screenshots):
    page, mug = editor_page, editor.create("product", name="Mug", tags=["blue", "tall"])
    ok(editor.delete(mug))
    carry_out(editor, redefine(editor, "product", lambda fields: fields["tags"].update(many=False)))
    page.goto(f"{ADMIN}/deleted-entries/")
    page.get_by_role("button", name="Restore").click()
    page.get_by_text("tall").wait_for()
    screenshots(page, "revision-restore")
    page.get_by_role("button", name="Restore without them").click()
    page.get_by_text("The entry is restored").wait_for()


def test_more_opens_on_a_phones_screen(operator, operator_page, price_bot, live_mug):
    page, change_set = operator_page, propose(price_bot, update(live_mug, price=14))
    page.set_viewport_size(PHONE)
    for address in (
        f"{ADMIN}/change-sets/{change_set['id']}/",
        f"{ADMIN}/entries/{live_mug['id']}/",
        f"/admin/credentials/{price_bot.credential.id}/overview/",
    ):
        page.goto(address)
        page.locator("summary", has_text="More").first.click()
        page.locator(".menu[open] .menu-items[style]").wait_for()
        box = page.locator(".menu[open] .menu-items").bounding_box()
        assert 0 <= box["x"] <= PHONE["width"] - box["width"], address
