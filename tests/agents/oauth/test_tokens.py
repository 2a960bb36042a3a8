"""An OAuth token is one credential and no more, and dies with it."""

from base64 import b64encode
from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone
from oauth2_provider.models import AccessToken, RefreshToken

from agents.credentials import actions
from agents.credentials.models import Credential
from agents.oauth.actions import withdraw_consent
from agents.oauth.models import Consent
from tests.admin_client import signed_in
from tests.api_client import Caller, ok, problem
from tests.concurrency import at_once
from tests.conftest import SETUP
from tests.mcp_client import answer, refused, rpc
from tests.oauth_clients import OAuthClient, register, sent_back


@pytest.fixture
def app(operator):
    return OAuthClient()


def works(tokens):
    status = rpc(Caller(tokens["access_token"]), "ping").status_code
    assert status in (200, 401)
    return status == 200


def test_a_token_is_its_credential_and_no_more(app, price_bot, make_agent, mug):
    other = Caller(app.connect(make_agent(name="reader", page="read"))["access_token"])
    tokens = app.connect(price_bot, scope="admin offline_access")
    caller = Caller(tokens["access_token"])
    assert answer(caller, "describe_access") == answer(price_bot, "describe_access")
    assert (
        refused(caller, "update_entry", id=mug["id"], base_version=1, data={"name": "A"})["part"] == "fields"
    )
    assert (answer(other, "describe_access")["name"], tokens["scope"]) == ("reader", "mcp")
    problem(caller.get("/credentials"), 401, "credential_refused")


def test_only_hashes_are_stored(app, price_bot):
    tokens = app.connect(price_bot)
    stored = repr([list(model.objects.values()) for model in (AccessToken, RefreshToken, Consent)])
    assert tokens["access_token"] not in stored
    assert tokens["refresh_token"] not in stored


@pytest.mark.parametrize(
    "end",
    [
        lambda: actions.revoke_credential(SETUP, "price-bot"),
        lambda: actions.rotate_credential(SETUP, "price-bot"),
        lambda: Credential.objects.update(expires_at=timezone.now()),
    ],
    ids=["revoked", "rotated", "expired"],
)
def test_tokens_and_codes_die_with_the_credential(app, price_bot, end):
    tokens, code = app.connect(price_bot), sent_back(app.ask(price_bot))["code"]
    assert works(tokens)
    end()
    assert not works(tokens)
    assert ok(app.refresh(tokens), 400)["error"] == ok(app.exchange(code), 400)["error"] == "invalid_grant"


def test_a_pause_holds_a_client_only_until_it_is_lifted(app, price_bot):
    tokens = app.connect(price_bot)
    actions.pause_credential(SETUP, "price-bot")
    tokens = ok(app.refresh(tokens))
    assert not works(tokens)
    actions.resume_credential(SETUP, "price-bot")
    assert works(tokens)


def test_an_expired_token_is_refreshed_once_and_a_replay_ends_the_connection(app, price_bot):
    first = app.connect(price_bot)
    AccessToken.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert not works(first)
    second = ok(app.refresh(first, scope="mcp offline_access"))
    assert works(second)
    RefreshToken.objects.exclude(revoked=None).update(revoked=timezone.now() - timedelta(seconds=61))
    assert ok(app.refresh(first), 400)["error"] == "invalid_grant"
    assert not works(second)


def pair(tokens):
    return tokens["access_token"], tokens["refresh_token"]


def test_a_second_window_gets_the_current_tokens_within_the_grace_period(app, price_bot):
    first = app.connect(price_bot)
    second = ok(app.refresh(first))
    assert pair(ok(app.refresh(first))) == pair(second)
    assert works(second)
    third = ok(app.refresh(second))
    assert pair(ok(app.refresh(first))) == pair(third) != pair(second)
    assert ok(OAuthClient().refresh(first), 400)["error"] == "invalid_grant"
    assert works(third)
    assert third["refresh_token"] not in repr(list(RefreshToken.objects.values()))


@pytest.mark.django_db(transaction=True)
def test_windows_that_refresh_at_once_all_stay_connected(app, price_bot):
    tokens = app.connect(price_bot)
    for _ in range(3):
        answers = [ok(each) for each in at_once(*[partial(app.refresh, tokens)] * 4)]
        assert len({pair(each) for each in answers}) == 1
        tokens = answers[0]
        assert works(tokens)


@pytest.mark.parametrize(
    "end",
    [
        lambda app, tokens: actions.revoke_credential(SETUP, "price-bot"),
        lambda app, tokens: actions.rotate_credential(SETUP, "price-bot"),
        lambda app, tokens: withdraw_consent(SETUP, Consent.objects.get().id),
        lambda app, tokens: app.post("/oauth/revoke", {"token": tokens["refresh_token"]}),
    ],
    ids=["revoked", "rotated", "disconnected", "given up"],
)
def test_the_grace_period_does_not_outlast_the_connection(app, price_bot, end):
    first = app.connect(price_bot)
    second = ok(app.refresh(first))
    end(app, second)
    assert ok(app.refresh(first), 400)["error"] == ok(app.refresh(second), 400)["error"] == "invalid_grant"


def test_a_code_needs_its_verifier_and_its_client_and_works_once(app, price_bot):
    code = sent_back(app.ask(price_bot))["code"]
    assert ok(app.exchange(code, code_verifier="w" * 50), 400)["error"] == "invalid_grant"
    assert ok(OAuthClient().exchange(code), 400)["error"] == "invalid_grant"
    assert ok(app.exchange(code, resource="http://other.example/mcp"), 400)["error"] == "invalid_target"
    assert works(ok(app.exchange(code, resource="http://testserver/mcp")))
    assert ok(app.exchange(code), 400)["error"] == "invalid_grant"


@pytest.mark.parametrize("resources", [[], ["http://testserver"], ["http://other.example/mcp"]])
def test_a_token_for_another_audience_or_none_is_refused(app, price_bot, resources):
    tokens = app.connect(price_bot)
    AccessToken.objects.update(resource=resources)
    assert not works(tokens)


def test_a_registration_token_is_no_access_token(db):
    assert not works({"access_token": ok(register(), 201)["registration_access_token"]})


@pytest.mark.parametrize(
    ("form", "error"),
    [
        ({"grant_type": "client_credentials"}, "unsupported_grant_type"),
        ({"grant_type": "password", "username": "operator", "password": "x"}, "unsupported_grant_type"),
        ({"grant_type": "urn:ietf:params:oauth:grant-type:device_code"}, "unsupported_grant_type"),
        ({"grant_type": "authorization_code", "code": "\0"}, "invalid_request"),
        ({"grant_type": "refresh_token", "refresh_token": "é"}, "invalid_grant"),
    ],
)
def test_there_is_no_other_way_to_a_token(app, form, error):
    assert ok(app.post("/oauth/token", form), 400)["error"] == error


def test_a_client_can_give_its_tokens_up(app, price_bot):
    tokens = app.connect(price_bot)
    assert app.post("/oauth/revoke", {"token": tokens["refresh_token"]}).status_code == 200
    assert not works(tokens)


def test_an_operator_sees_a_client_and_disconnects_it(app, operator, editor, price_bot):
    tokens = app.connect(price_bot)
    overview = f"/admin/credentials/{price_bot.credential.id}/overview/"
    disconnect = f"/admin/clients/{Consent.objects.get().id}/disconnect/"
    assert disconnect in signed_in("operator").get(overview).text
    assert signed_in("editor").post(disconnect).status_code == 403
    assert works(tokens)

    signed_in("operator").post(disconnect)

    assert not works(tokens)
    assert ok(app.refresh(tokens), 400)["error"] == "invalid_grant"
    assert disconnect not in signed_in("operator").get(overview).text
    events = operator.list("/events", credential=price_bot.credential.id)[:2]
    assert [(each["name"], each["client"], each["actor"]["name"]) for each in events] == [
        ("credential.client_disconnected", "Repricer", "operator"),
        ("credential.client_connected", "Repricer", "operator"),
    ]


def test_a_malformed_resource_is_refused_and_spends_nothing(app, price_bot):
    tokens = app.connect(price_bot)
    assert ok(app.refresh(tokens, resource="http://["), 400)["error"] == "invalid_target"
    assert works(ok(app.refresh(tokens, resource="http://testserver/mcp")))


@pytest.mark.parametrize("path", ["/oauth/token", "/oauth/revoke"])
def test_a_null_character_in_basic_authentication_is_an_unknown_client(db, client, path):
    form, basic = "grant_type=authorization_code&code=x&token=x", b64encode(b"a\0:b").decode()
    response = client.post(
        path, form, "application/x-www-form-urlencoded", HTTP_AUTHORIZATION=f"Basic {basic}"
    )
    assert ok(response, 401)["error"] == "invalid_client"


def test_a_long_nonce_does_not_stop_a_client_from_connecting(app, price_bot):
    assert works(app.connect(price_bot, nonce="n" * 300))
