from playwright.sync_api import expect

SHOP = "/admin/sites/shop"


def test_a_translator_is_made_and_gets_a_form_that_fits(
    operator_page, open_page, editor, live_mug, check_accessibility, screenshots
):
    page = operator_page
    page.goto(f"{SHOP}/roles/new/")
    page.get_by_label("Label").fill("German")
    page.get_by_text("Translator", exact=True).click()
    expect(page.locator("#summary")).to_contain_text("only localized fields")
    page.get_by_label("Approve page").check()
    expect(page.locator("#summary")).to_contain_text("read and approve entries of page")
    check_accessibility(page)
    screenshots(page, "role-editor")
    page.get_by_role("button", name="Create role").click()

    page.get_by_label("Role of editor").select_option("german")
    page.get_by_role("row", name="editor").get_by_role("button", name="Save").click()
    expect(page.get_by_text("editor is now “German” in Shop.")).to_be_visible()
    screenshots(page, "members")
    page.goto(f"{SHOP}/roles/")
    screenshots(page, "roles")

    page = open_page("editor")
    page.goto(f"{SHOP}/entries/{live_mug['id']}/")
    expect(page.locator("[name='data.price']")).to_be_disabled()
    page.get_by_role("textbox", name="Description (de)").fill("Ein Becher")
    screenshots(page, "entry-of-a-translator")
    page.get_by_role("button", name="Send for review").click()
    page.wait_for_url("**/change-sets/*/")
    expect(page.locator("#changes")).to_contain_text("Ein Becher")
    screenshots(page, "review-of-a-translator")
