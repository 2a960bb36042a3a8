from playwright.sync_api import expect


def test_a_row_opens_its_field_in_its_locale(editor, editor_page, mug, check_accessibility, screenshots):
    editor.update(mug, description={"en": "A big stoneware mug, glazed by hand. " * 9, "de": "Groß"})
    editor.update(mug, description={"en": "A huge stoneware mug, glazed by hand. " * 9})
    body = f"![](https://pictures.example/{'long-' * 30}name.png) [Mug](entry:{mug['id']})"
    editor.publish(editor.create("page", title="Offer", body=body))
    page = editor_page
    page.goto("/admin/sites/shop/health/")
    check_accessibility(page)
    screenshots(page, "content-health")
    page.get_by_role("link", name="Mug").click()
    expect(page.locator('#field-description [data-in-locale="de"] :focus')).to_be_visible()
