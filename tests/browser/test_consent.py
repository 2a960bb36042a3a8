import re

import pytest

from cms.people.actions import add_person
from tests.api_client import ok
from tests.conftest import SETUP
from tests.oauth_clients import VERIFIER, OAuthClient
from tests.signing_in import PASSWORD, app_code, set_up_second_factor, sign_in


def test_an_operator_reads_a_scope_and_is_sent_back_to_the_client(
    operator_page, live_server, price_bot, make_agent, receiver, check_accessibility, screenshots
):
    make_agent(name="reader", **{"*": "read"})
    app, page = OAuthClient(callback=f"{receiver.url}/callback"), operator_page
    page.goto(app.address(resource=f"{live_server.url}/mcp"))
    sentence = page.get_by_text("it may change only")
    assert not sentence.is_visible()
    page.get_by_label("price-bot").check()
    assert sentence.is_visible()
    check_accessibility(page)
    screenshots(page, "consent")

    page.get_by_role("button", name="Connect").click()

    page.wait_for_url(f"{receiver.url}/callback?code=*")
    ok(app.exchange(page.url.partition("code=")[2].partition("&")[0]))
    page.goto(f"/admin/credentials/{price_bot.credential.id}/overview/")
    screenshots(page, "connected-client")
    page.get_by_role("button", name="Disconnect").click()
    page.get_by_text("The client is disconnected.").wait_for()


@pytest.mark.parametrize("second_factor", ["given", "set up on the way"])
def test_a_page_of_another_origin_connects_through_a_popup(
    open_page, live_server, price_bot, receiver, settings, second_factor
):
    add_person(SETUP, "ada", "operator", PASSWORD)
    settings.REMIT_REQUIRE_2FA = True
    if second_factor == "given":
        _, recovery_codes = set_up_second_factor(sign_in("ada")[0])
    settings.REMIT_MCP_ORIGINS, receiver.body = [receiver.url], b"<html>"
    app, page = OAuthClient(callback=f"{receiver.url}/callback"), open_page()
    page.goto(receiver.url)
    with page.expect_popup() as opened:
        page.evaluate(
            "url => { open(url) }", live_server.url + app.address(resource=f"{live_server.url}/mcp")
        )
    popup = opened.value
    popup.get_by_role("textbox").first.fill("ada")
    popup.locator("[type=password]").fill(PASSWORD)
    popup.keyboard.press("Enter")
    code = popup.locator("[name=code]")
    code.wait_for()
    if second_factor == "given":
        code.fill(recovery_codes[0])
        code.press("Enter")
    else:
        popup.locator("[name=current]").fill(PASSWORD)
        code.fill(app_code(re.search(r"(?:[A-Z2-7]{4} ){7}[A-Z2-7]{4}", popup.content())[0]))
        code.press("Enter")
        popup.get_by_role("link", name="I have saved them").click()
    popup.get_by_label("price-bot").check()
    popup.get_by_role("button", name="Connect").click()
    popup.wait_for_url(f"{receiver.url}/callback?code=*")
    popup.evaluate("opener.code = new URLSearchParams(location.search).get('code')")

    form = {"grant_type": "authorization_code", "client_id": app.client_id, "code_verifier": VERIFIER}
    answer = page.evaluate(
        """async ([remit, form]) => {
            const post = async (path, body, headers) =>
                (await fetch(remit + path, {method: "POST", body, headers})).json()
            const tokens = await post("/oauth/token", new URLSearchParams({...form, code}))
            return post("/mcp", '{"jsonrpc": "2.0", "id": 1, "method": "ping"}', {
                "Authorization": `Bearer ${tokens.access_token}`,
                "Content-Type": "application/json",
                "MCP-Protocol-Version": "2025-11-25",
            })
        }""",
        [live_server.url, form | {"redirect_uri": app.callback}],
    )
    assert answer["result"] == {}
