from django.contrib.auth.models import User
from playwright.sync_api import expect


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
    expect(page.get_by_text("There is no site yet")).to_be_visible()
    screenshots(page, "home-empty")

    page.locator(".account summary").click()
    page.get_by_role("button", name="Dark").click()
    page.reload()
    expect(page.locator("html")).to_have_class("dark")
    check_accessibility(page)

    page.locator(".account summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading")).to_have_text("Sign in")
