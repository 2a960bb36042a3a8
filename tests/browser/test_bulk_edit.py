from playwright.sync_api import expect

from tests.changesets.rules.rule_shortcuts import stock


def test_an_editor_reprices_a_list_and_reviews_the_rule(
    editor, editor_page, screenshots, check_accessibility
):
    page = editor_page
    stock(*({"name": f"Mug {n}", "price": 3 * n, "description": {"en": "By Fenwik."}} for n in range(1, 8)))
    editor.publish(editor.create("category", name="Sale"))
    page.goto("/admin/sites/shop/content/product/?data.price__gte=6")
    page.get_by_label("Select Mug 2").check()
    screenshots(page, "bulk-edit-list")
    page.get_by_role("button", name="Edit…").click()
    expect(page.get_by_role("heading", name="Edit 1 entry")).to_be_visible()
    page.go_back()
    page.get_by_role("link", name="Edit all that match…").click()
    page.get_by_label("A field to change").select_option("price")
    page.get_by_label("Change by %").fill("-15")
    expect(page.get_by_label("Ending", exact=True)).to_be_hidden()
    page.get_by_label("Round to").select_option("ending")
    page.get_by_label("Ending", exact=True).fill("0.99")
    page.get_by_label("A field to change").select_option("category")
    page.locator("[data-pick]").click()
    page.locator(".picker-result", has_text="Sale").click()
    page.get_by_label("A field to change").select_option("description.en")
    page.get_by_label("Find", exact=True).fill("Fenwik")
    page.get_by_label("Replace with").fill("Fenwick")
    page.get_by_label("Replace with").press("Enter")
    expect(page.locator("#preview")).to_contain_text("set Category to “Sale”")
    check_accessibility(page)
    screenshots(page, "bulk-edit")
    page.get_by_role("button", name="Add to change set").click()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("Every change in this set comes from this rule.")).to_be_visible()
    check_accessibility(page)
    screenshots(page, "rule-review")
