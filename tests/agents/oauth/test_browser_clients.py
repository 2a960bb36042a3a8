"""A client that runs in a web page of another origin."""

import pytest
from django.test import Client

from tests.admin_client import signed_in
from tests.api_client import Caller
from tests.mcp_client import rpc
from tests.oauth_clients import OAuthClient

PAGE = "http://localhost:6274"
PREFLIGHT = {"Origin": PAGE, "Access-Control-Request-Method": "POST"}
OPENER, ALLOWED = "Cross-Origin-Opener-Policy", "Access-Control-Allow-Origin"


def test_any_page_may_call_the_endpoints_but_not_read_the_consent_page(operator, client):
    documents = ["oauth-protected-resource", "oauth-protected-resource/mcp", "oauth-authorization-server"]
    endpoints = ["token", "revoke", "register", "register/a"]
    for path in [f"/.well-known/{each}" for each in documents] + [f"/oauth/{each}" for each in endpoints]:
        asked = client.options(path, headers=PREFLIGHT)
        assert (asked.status_code, asked[ALLOWED], client.post(path)[ALLOWED]) == (204, "*", "*")
        assert "Access-Control-Allow-Credentials" not in asked
    assert ALLOWED not in signed_in("operator").get(OAuthClient().address(), headers={"Origin": PAGE})


def test_only_a_listed_page_may_call_mcp_and_it_can_read_refusals(price_bot, client, settings):
    assert client.options("/mcp", headers=PREFLIGHT).status_code == 403
    settings.REMIT_MCP_ORIGINS = [PAGE]
    answers = [
        client.options("/mcp", headers=PREFLIGHT),
        rpc(price_bot, "ping", headers={"Origin": PAGE}),
        price_bot.client.get("/mcp", headers={"Origin": PAGE, "Authorization": f"Bearer {price_bot.token}"}),
        rpc(Caller(None), "ping", headers={"Origin": PAGE}),
    ]
    assert [(each.status_code, each[ALLOWED]) for each in answers] == [
        (n, PAGE) for n in (204, 200, 405, 401)
    ]
    assert "WWW-Authenticate" in answers[-1]["Access-Control-Expose-Headers"]
    assert rpc(price_bot, "ping", headers={"Origin": "http://localhost:6275"}).status_code == 403


@pytest.mark.usefixtures("operator")
def test_only_the_way_to_consent_keeps_a_popups_opener(price_bot):
    app, popup = OAuthClient(), Client()
    assert popup.get("/admin/login/")[OPENER] == "same-origin"
    sent_on = popup.get(app.address())
    assert sent_on[OPENER] == popup.get(sent_on["Location"])[OPENER] == "unsafe-none"
    popup.cookies.update(signed_in("operator").cookies)
    assert popup.get(app.address())[OPENER] == app.ask(price_bot)[OPENER] == "unsafe-none"
    assert popup.get("/admin/")[OPENER] == "same-origin"


@pytest.mark.usefixtures("operator")
def test_a_popup_keeps_its_opener_while_a_second_factor_is_set_up(settings):
    settings.REMIT_REQUIRE_2FA = True
    popup = signed_in("operator")
    assert popup.get("/admin/account/two-step/")[OPENER] == "same-origin"
    set_up = popup.get(popup.get(OAuthClient().address())["Location"])
    assert (set_up.request["PATH_INFO"], set_up[OPENER]) == ("/admin/account/two-step/", "unsafe-none")
