from django.contrib.auth.models import User
from playwright.sync_api import expect

from cms.core.actor import System
from cms.definitions.actions import define_types

HIDDEN_BY_SCROLLING = """[...document.querySelectorAll(".sidebar > nav, .sidebar > nav > details")]
    .filter((each) => each.scrollHeight > each.clientHeight).map((each) => each.firstElementChild.textContent)"""


def test_a_person_signs_in_picks_a_theme_and_signs_out(open_page, check_accessibility, screenshots):
    user = User.objects.create_user("operator", password="a long password")
    user.memberships.create(role="operator")
    page = open_page()
    page.goto("/")
    page.get_by_label("Name").fill("operator")
    page.get_by_label("Password").fill("wrong")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("The name or password is wrong.")
    check_accessibility(page)
    screenshots(page, "sign-in")

    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".steps").get_by_role("link", name="New site")).to_be_visible()
    screenshots(page, "home-empty")

    page.locator(".account summary").click()
    page.get_by_role("button", name="Dark").click()
    page.reload()
    expect(page.locator("html")).to_have_class("dark")
    check_accessibility(page)

    page.locator(".account summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading")).to_have_text("Sign in")


def test_the_sidebar_fits_a_laptop_however_many_types_there_are(operator_page, editor_page, shop):
    def add_types(numbers):
        define_types(System("test"), shop, [{"name": f"kind_{each}", "fields": []} for each in numbers])

    def hidden(page, address):
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(address)
        expect(page.locator(".sidebar [aria-current]")).to_be_in_viewport(ratio=1)
        return page.evaluate(HIDDEN_BY_SCROLLING)

    # With assets that makes eight, the most with which an editor has every section open.
    add_types(range(8 - len(shop.types)))
    assert hidden(editor_page, "/admin/") == []
    expect(editor_page.get_by_role("link", name="Deleted entries")).to_be_in_viewport(ratio=1)
    assert hidden(operator_page, "/admin/") == []
    assert hidden(operator_page, "/admin/sites/shop/checks/") == []

    add_types(range(10, 30))
    assert hidden(operator_page, "/admin/sites/shop/content/product/") == ["Content"]
    operator_page.locator(".sidebar").get_by_text("Site settings").click()
    expect(operator_page.get_by_role("link", name="Erase")).to_be_in_viewport(ratio=1)
    assert operator_page.evaluate(HIDDEN_BY_SCROLLING) == []
