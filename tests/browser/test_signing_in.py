from cms.core.commands import CLI
from cms.people.actions import add_person
from cms.signin.links import offer_link
from tests.signing_in import PASSWORD, app_code, sign_in


def test_an_invited_person_connects_their_provider_and_sets_up_a_second_factor(
    open_page, provider, settings, screenshots, check_accessibility
):
    def look(name):
        screenshots(page, name)
        check_accessibility(page)

    def approve():
        page.get_by_placeholder("sub").fill("kim")
        page.keyboard.press("Enter")

    settings.REMIT_REQUIRE_2FA = True
    add_person(CLI, "kim", "editor", None)
    page = open_page()
    # The provider's form names a stylesheet on the internet, which is answered here instead.
    page.route(lambda url: url.startswith("https:"), lambda route: route.fulfill(content_type="text/css"))
    page.route("**/favicon.ico", lambda route: route.fulfill())
    page.goto(offer_link(CLI, "kim").path)
    look("invitation")
    page.get_by_role("button", name="Continue with single sign-on").click()
    approve()
    page.get_by_text("Type the key instead").click()
    look("two-step-set-up")
    key = page.locator(".snippet pre").inner_text()
    page.get_by_label("Code", exact=True).fill(app_code(key))
    page.get_by_role("button", name="Turn on").dblclick()
    page.get_by_role("heading", name="Save your recovery codes").wait_for()
    look("recovery-codes")
    page.get_by_role("link", name="I have saved them").click()
    page.wait_for_url("**/admin/")

    page.context.clear_cookies()
    page.goto("/admin/account/two-step/")
    look("sign-in")
    page.get_by_role("link", name="Continue with single sign-on").click()
    approve()
    page.get_by_label("Code", exact=True).fill(app_code(key, 1))
    screenshots(page, "code")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_text("10 recovery codes left").wait_for()
    screenshots(page, "two-step")


def test_a_block_can_be_lifted(operator_page, editor, screenshots, check_accessibility):
    for _ in range(5):
        sign_in("editor", "wrong")
    page = operator_page
    page.goto("/admin/people/editor/")
    screenshots(page, "person")
    check_accessibility(page)
    page.get_by_role("button", name="Lift the block").click()
    page.get_by_text("can try again").wait_for()


def test_pause_after_the_session_ended_comes_back_to_the_button(operator_page, operator, price_bot):
    page = operator_page
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/admin/credentials/{price_bot.credential.id}/overview/")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("Name").fill("operator")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_text("Do it again now").wait_for()
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("button", name="Resume").wait_for()
    assert price_bot.get("/me").status_code == 401
