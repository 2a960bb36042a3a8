"""An OAuth client, step by step."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.test import Client

from tests.admin_client import signed_in
from tests.api_client import ok

VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
CALLBACK = "http://localhost/callback"


def register(**metadata):
    defaults = {"client_name": "Repricer", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
    return Client().post("/oauth/register", defaults | metadata, "application/json")


def sent_back(response):
    assert response.status_code == 302, response.content
    return dict(parse_qsl(urlsplit(response["Location"]).query))


class OAuthClient:
    def __init__(self, client_id=None, *, callback=CALLBACK):
        self.client_id = client_id or ok(register(redirect_uris=[callback]), 201)["client_id"]
        self.callback = callback

    def address(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.callback,
            "state": "a b&c",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": "http://testserver/mcp",
        } | changes
        return "/oauth/authorize?" + urlencode(
            {key: value for key, value in query.items() if value}, doseq=True
        )

    def ask(self, agent, *, by="operator", **changes):
        return signed_in(by).post(
            self.address(**changes), {"credential": agent.credential.id, "allow": "yes"}
        )

    def exchange(self, code, **changes):
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
        return self.post("/oauth/token", form | {"redirect_uri": self.callback} | changes)

    def connect(self, agent, **changes):
        return ok(self.exchange(sent_back(self.ask(agent, **changes))["code"]))

    def refresh(self, tokens, **changes):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.post("/oauth/token", form | changes)

    def post(self, path, form):
        body = urlencode({"client_id": self.client_id} | form)
        return Client(enforce_csrf_checks=True).post(path, body, "application/x-www-form-urlencoded")
