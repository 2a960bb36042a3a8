from tests.api_client import ok
from tests.oauth_clients import OAuthClient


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
