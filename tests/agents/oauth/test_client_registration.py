from datetime import timedelta

import orjson
import pytest
from django.core.cache import cache
from django.utils import timezone
from oauth2_provider.models import Application

from agents.oauth import client_registration
from agents.oauth.jobs import forget_expired_tokens
from cms.outbound import client as outbound
from tests.api_client import ok
from tests.oauth_clients import CALLBACK, OAuthClient, register, sent_back

pytestmark = pytest.mark.django_db
DEVICE = "urn:ietf:params:oauth:grant-type:device_code"


def test_metadata_leads_from_the_resource_to_every_endpoint(client):
    resource = ok(client.get("/.well-known/oauth-protected-resource/mcp"))
    server = ok(client.get("/.well-known/oauth-authorization-server"))
    assert (resource["resource"], resource["authorization_servers"]) == (
        "http://testserver/mcp",
        [server["issuer"]],
    )
    assert server["registration_endpoint"] == "http://testserver/oauth/register"
    assert (server["code_challenge_methods_supported"], server["response_types_supported"]) == (
        ["S256"],
        ["code"],
    )
    assert server["client_id_metadata_document_supported"]
    assert "none" in server["token_endpoint_auth_methods_supported"]


@pytest.mark.parametrize(
    ("registered", "used"),
    [
        ("https://chat.example/callback", "https://chat.example/callback"),
        ("http://localhost/callback", "http://localhost:3118/callback"),
        ("http://127.0.0.1:33418/", "http://127.0.0.1:50123/"),
        ("cursor://anysphere.cursor-mcp/oauth/callback", "cursor://anysphere.cursor-mcp/oauth/callback"),
    ],
)
def test_web_and_desktop_clients_can_connect(operator, price_bot, registered, used):
    known = register(redirect_uris=[registered], grant_types=["authorization_code", "refresh_token", DEVICE])
    assert OAuthClient(ok(known, 201)["client_id"], callback=used).connect(price_bot)["refresh_token"]


def test_a_client_with_a_secret_must_show_it(operator, price_bot):
    known = ok(register(token_endpoint_auth_method="client_secret_post"), 201)
    assert known["client_secret_expires_at"] == 0
    app = OAuthClient(known["client_id"])
    code = sent_back(app.ask(price_bot))["code"]
    assert ok(app.exchange(code), 401)["error"] == "invalid_client"
    ok(app.exchange(code, client_secret=known["client_secret"]))


@pytest.mark.parametrize(
    ("metadata", "error"),
    [
        ({"redirect_uris": ["http://chat.example/callback"]}, "invalid_redirect_uri"),
        ({"redirect_uris": ["https://chat.example/ http://chat.example/"]}, "invalid_redirect_uri"),
        ({"redirect_uris": ["javascript://chat.example/"]}, "invalid_redirect_uri"),
        ({"redirect_uris": ["http://["]}, "invalid_redirect_uri"),
        ({"redirect_uris": ["https://chat.example:port/"]}, "invalid_redirect_uri"),
        ({"redirect_uris": ["https://chat.example/#back"]}, "invalid_redirect_uri"),
        ({"redirect_uris": []}, "invalid_redirect_uri"),
        ({"grant_types": ["client_credentials"]}, "invalid_client_metadata"),
        ({"client_name": {"a": 1}}, "invalid_client_metadata"),
        ({"client_name": "\0"}, "invalid_client_metadata"),
        ({"logo_uri": "x" * 20_000}, "invalid_client_metadata"),
    ],
)
def test_bad_metadata_registers_nothing(metadata, error):
    assert ok(register(**metadata), 400)["error"] == error
    assert not Application.objects.exists()


def test_a_client_cannot_move_its_redirect_into_the_clear(client):
    known = ok(register(), 201)
    bearer = {"Authorization": f"Bearer {known['registration_access_token']}"}
    moved = {"redirect_uris": ["http://chat.example/"]}
    response = client.put(known["registration_client_uri"], moved, "application/json", headers=bearer)
    assert ok(response, 400)["error"] == "invalid_redirect_uri"


def test_clients_that_nobody_let_in_are_bounded_and_forgotten(operator, price_bot, monkeypatch):
    monkeypatch.setattr(client_registration, "UNUSED_PER_HOUR", 1)
    used = OAuthClient()
    tokens = used.connect(price_bot)
    assert [register().status_code, register().status_code] == [201, 429]

    Application.objects.update(created=timezone.now() - timedelta(days=8))
    forget_expired_tokens.call()

    assert [each.client_id for each in Application.objects.all()] == [used.client_id]
    ok(used.refresh(tokens))


@pytest.fixture
def published(receiver, monkeypatch, operator):
    """A client whose id is the address of its document. Only TLS is left out."""
    send = outbound.send
    monkeypatch.setattr(outbound, "send", lambda method, url, **more: send(method, "http" + url[5:], **more))
    cache.clear()
    client_id = f"https{receiver.url[4:]}/client.json"
    document = {
        "client_id": client_id,
        "redirect_uris": [CALLBACK],
        "grant_types": ["authorization_code", DEVICE],
    }
    receiver.body = orjson.dumps(document)
    return OAuthClient(client_id)


def test_a_metadata_document_stands_in_for_registering(published, price_bot):
    ok(published.refresh(published.connect(price_bot)))


@pytest.mark.parametrize(
    ("methods", "status"), [(["none", "private_key_jwt"], 302), (["private_key_jwt"], 400)]
)
def test_a_client_that_prefers_signing_connects_if_it_can_do_without(
    published, price_bot, receiver, methods, status
):
    signing = {
        "token_endpoint_auth_method": "private_key_jwt",
        "token_endpoint_auth_methods_supported": methods,
    }
    receiver.body = orjson.dumps(orjson.loads(receiver.body) | signing)
    assert published.ask(price_bot).status_code == status
    if status == 302:
        ok(published.refresh(published.connect(price_bot)))
        assert ok(register(**signing), 201)["token_endpoint_auth_method"] == "none"


def test_a_document_is_fetched_only_under_the_address_rule(published, price_bot, receiver, settings):
    settings.REMIT_OUTBOUND_ALLOW = []
    assert published.ask(price_bot).status_code == 400
    assert receiver.requests == []


def test_a_stranger_cannot_cause_a_fetch(published, receiver, client):
    client.get(published.address())
    published.exchange("a code")
    assert receiver.requests == []


def test_a_document_must_name_its_own_address(published, price_bot, receiver):
    receiver.body = receiver.body.replace(b"client.json", b"other.json")
    assert published.ask(price_bot).status_code == 400
    assert len(receiver.requests) == 1
