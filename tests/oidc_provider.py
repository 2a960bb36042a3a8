"""A real OpenID Connect provider on loopback."""

import httpx
import pytest
from django.test import Client


@pytest.fixture(scope="module")
def oidc_server():
    from oidc_provider_mock import run_server_in_thread

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with (
            run_server_in_thread() as server,
            httpx.Client(base_url=f"http://localhost:{server.server_port}") as http,
        ):
            yield http


class Provider:
    def __init__(self, http):
        self.http = http

    def approve(self, client, subject, start="/admin/login/sso/", **claims):
        """Gives the address that the provider sends the browser back to."""
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()
        return self.http.post(client.get(start).url, data={"sub": subject}).headers["Location"]

    def sign_in(self, subject, client=None, **claims):
        client = client or Client()
        return client, client.get(self.approve(client, subject, **claims))


@pytest.fixture
def provider(oidc_server, shop, settings, monkeypatch):
    from cms.project.sign_in_settings import oidc_provider

    monkeypatch.setenv("REMIT_OIDC_ISSUER", str(oidc_server.base_url))
    monkeypatch.setenv("REMIT_OIDC_CLIENT_ID", "remit")
    monkeypatch.setenv("REMIT_OIDC_CLIENT_SECRET", "only for tests")
    monkeypatch.setenv(
        "REMIT_OIDC_ROLES", "admins=operator, leads=editor@shop, writers=author@shop, old=editor@gone"
    )
    settings.REMIT_OIDC = oidc_provider(passwords=True)
    return Provider(oidc_server)
