import pytest
from django.test import Client
from oauth2_provider.models import Grant

from agents.credentials.actions import pause_credential
from tests.admin_client import signed_in
from tests.conftest import SETUP
from tests.oauth_clients import OAuthClient, register, sent_back


@pytest.fixture
def app(operator):
    return OAuthClient()


def test_the_page_says_each_active_credentials_scope_in_words(operator, price_bot, make_agent):
    make_agent(name="resting", page="read")
    pause_credential(SETUP, "resting")
    app = OAuthClient(register(client_name="<b>Repricer").json()["client_id"])
    page = signed_in("operator").get(app.address())
    assert "On <code>product</code> it may change only <code>price</code>." in page.text
    assert "&lt;b&gt;Repricer" in page.text
    assert "resting" not in page.text
    assert "frame-ancestors 'none'" in page["Content-Security-Policy"]


def test_only_an_operator_consents_and_only_from_the_page(app, editor, price_bot):
    assert Client().get(app.address())["Location"].startswith("/admin/login/?next=")
    assert app.ask(price_bot, by="editor").status_code == 403
    forged = Client(enforce_csrf_checks=True)
    forged.cookies = signed_in("operator").cookies
    assert (
        forged.post(app.address(), {"credential": price_bot.credential.id, "allow": "yes"}).status_code == 403
    )
    assert not Grant.objects.exists()


def test_both_answers_carry_the_state_and_the_issuer(app, price_bot):
    common = {"state": "a b&c", "iss": "http://testserver"}
    assert sent_back(signed_in("operator").post(app.address(), {"deny": "yes"})) == common | {
        "error": "access_denied"
    }
    assert not Grant.objects.exists()
    assert sent_back(app.ask(price_bot)) == common | {"code": Grant.objects.get().code}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"code_challenge": None}, "PKCE"),
        ({"code_challenge_method": "plain"}, "PKCE"),
        ({"response_type": "token"}, "response_type"),
        ({"resource": None}, "resource"),
        ({"resource": ["http://testserver/mcp", "http://other.example/mcp"]}, "resource"),
        ({"redirect_uri": "https://other.example/callback"}, "redirect"),
        ({"client_id": "nobody"}, "does not know this client"),
        ({"client_id": None}, "client_id"),
    ],
)
def test_a_bad_request_is_explained_and_gets_no_code(app, price_bot, changes, cause):
    response = app.ask(price_bot, **changes)
    assert (response.status_code, cause in response.text) == (400, True)
    assert not Grant.objects.exists()


def test_a_credential_that_is_not_active_gets_no_code(app, price_bot):
    pause_credential(SETUP, "price-bot")
    assert "is paused" in app.ask(price_bot).text
    assert "Pick the credential" in signed_in("operator").post(app.address(), {"allow": "yes"}).text
    assert not Grant.objects.exists()
