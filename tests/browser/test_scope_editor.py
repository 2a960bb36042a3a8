from playwright.sync_api import expect

from tests.api_client import Caller, ok, refusal


def test_an_operator_makes_a_price_agent_whose_token_works(
    operator_page, mug, check_accessibility, screenshots
):
    page = operator_page
    page.goto("/admin/credentials/")
    page.get_by_role("link", name="New credential").click()
    page.get_by_role("textbox", name="Name").fill("price-bot")
    page.get_by_label("Price updater").check()
    expect(page.locator("#summary")).to_contain_text("On product it may change only price.")
    page.get_by_label("Read category").check()
    page.get_by_label("Every site").check()
    expect(page.locator("#summary")).to_contain_text("needs a scope of one site")
    page.get_by_label("Every site").uncheck()
    expect(page.locator("#summary")).to_contain_text("It may read entries of category.")
    check_accessibility(page)
    screenshots(page, "new-credential")
    page.get_by_role("button", name="Create credential").click()

    token = page.locator(".secret pre").inner_text()
    check_accessibility(page)
    screenshots(page, "token")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("tabpanel").get_by_role("button", name="Copy").click()
    assert f"Bearer {token}" in page.evaluate("navigator.clipboard.readText()")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("price-bot")
    assert token not in page.content()

    agent = Caller(token)
    assert ok(agent.patch(mug, data={"price": 14}))["changed"] == ["price"]
    assert refusal(agent.patch(mug, data={"name": "Cup"}))["allowed"] == ["price"]


def test_an_operator_hides_a_field_and_keeps_an_agent_to_one_category(
    operator_page, editor, mug, make_agent, check_accessibility, screenshots
):
    editor.create("category", name="Sale")
    agent, page = make_agent(name="sale-bot", product="read,update"), operator_page
    page.goto(f"/admin/credentials/{agent.credential.id}/edit/")
    product = page.locator("#grant-product")
    product.get_by_role("button", name="Limits on product").click()
    product.get_by_role("checkbox", name="Sees only some fields").check()
    product.get_by_role("group", name="Sees only some fields").get_by_label("Cost").uncheck()
    product.get_by_label("Writes only entries that match").check()
    product.get_by_role("combobox", name="Add a condition").select_option("Category")
    product.locator("select[aria-label=Value]").select_option("Sale")
    expect(page.locator("#summary")).to_contain_text('only entries of product where category is "Sale"')
    page.get_by_label("Delete page").check()
    expect(page.get_by_label("Read page")).to_be_checked()

    page.get_by_role("button", name="Save").click()
    expect(page.locator("#confirmation")).to_contain_text("read and delete entries of page")
    expect(page.locator("#confirmation")).to_contain_text("see cost and any future field of product")
    check_accessibility(page)
    screenshots(page, "edit-credential")
    page.get_by_role("button", name="Confirm and save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()

    assert refusal(agent.patch(mug, data={"price": 1}))["part"] == "entries"
    assert refusal(agent.get("/sites/shop/types/category"))["part"] == "type"
    assert "cost" not in [field["name"] for field in ok(agent.get("/sites/shop/types/product"))["fields"]]


def test_an_operator_keeps_a_reader_to_what_is_live_and_lets_it_write_one_entry(
    operator_page, editor, mug, check_accessibility, screenshots
):
    jug, page = editor.create("product", name="Jug", price=30), operator_page
    page.goto("/admin/credentials/new/")
    page.get_by_role("textbox", name="Name").fill("support-bot")
    expect(page.get_by_label("See only what is live of product")).to_be_checked()
    page.get_by_label("Update product").check()
    expect(page.get_by_label("See only what is live of product")).not_to_be_checked()

    product = page.locator("#grant-product")
    product.get_by_role("button", name="Limits on product").click()
    product.get_by_role("checkbox", name="Writes only some entries").check()
    product.get_by_role("group", name="Writes only some entries").get_by_label("Mug").check()
    expect(page.locator("#summary")).to_contain_text("Of product it may write only the entry Mug.")
    product.get_by_label("Sees only entries that match").check()
    product.get_by_role("combobox", name="Add a condition").select_option("Price")
    expect(product.get_by_role("combobox", name="Field")).to_be_visible()
    product.get_by_label("Comparison").first.select_option("is under")
    expect(page.locator("#credential")).not_to_have_attribute("aria-busy", "true")
    product.get_by_label("Value").first.fill("100")
    product.get_by_label("Value").first.blur()
    expect(page.locator("#summary")).to_contain_text("sees only entries of product where price is under 100")
    check_accessibility(page)
    screenshots(page, "entry-limits")
    page.get_by_role("button", name="Create credential").click()

    agent = Caller(page.locator(".secret pre").inner_text())
    ok(agent.patch(mug, data={"price": 14}))
    assert refusal(agent.patch(jug, data={"price": 14}))["part"] == "entries"
    assert ok(agent.get("/me"))["scope"]["types"]["*"] == {"operations": ["read"], "read_view": "live"}
