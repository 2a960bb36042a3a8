import pytest


@pytest.fixture(autouse=True)
def own_media_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


def test_erasing_an_address(operator, operator_page, make_agent, check_accessibility, screenshots):
    page, address = operator_page, "jane@example.org"
    mug = operator.publish(
        operator.create("product", name="Mug", description={"en": f"Write to {address} to order."})
    )
    bot = make_agent(product={"operations": ["read", "update"], "where": {"name__in": ["mug", address]}})
    page.goto("/admin/sites/shop/erase/")
    page.get_by_label("A text").fill(address)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Mug").wait_for()
    check_accessibility(page)
    screenshots(page, "erase")
    page.get_by_role("button", name="Erase for good").click()
    page.get_by_text("Erased from").wait_for()
    assert operator.data(mug, view="live")["description"] == {"en": "Write to [erased] to order."}
    for name, path in (
        ("activity", "sites/shop/activity/"),
        ("remove-type", "sites/shop/types/page/remove/"),
        ("conditions", f"credentials/{bot.credential.id}/edit/"),
    ):
        page.goto(f"/admin/{path}")
        screenshots(page, name)
