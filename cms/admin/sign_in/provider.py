"""Single sign-on with OpenID Connect. allauth speaks the protocol, and `cms.signin.identities` says who came."""

import logging
from typing import Any

from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.core.internal import ratelimit
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from requests import RequestException

from cms.admin.sign_in.links import INVITATION
from cms.admin.sign_in.password import let_in
from cms.core.errors import CapExceeded, Forbidden, NotFound, Unavailable
from cms.signin.identities import person_for_claims

logger = logging.getLogger(__name__)


def start(request: HttpRequest) -> HttpResponse:
    provider = _provider(request)
    # Each start asks the provider and stores a session, and anyone may start.
    if not ratelimit.consume(request, app="allauth.account", action="login", limit_get=True):
        raise CapExceeded("Too many sign-ins have come from your network address. Wait a minute.")
    try:
        return provider.redirect(
            request, "login", get_next_redirect_url(request), data=request.session.pop(INVITATION, None)
        )
    except (RequestException, KeyError) as error:
        raise _provider_failed(error) from None


def callback(request: HttpRequest) -> HttpResponse:
    view = OAuth2CallbackView.adapter_view(_provider(request).get_oauth2_adapter(request))
    try:
        return view(request)
    except (RequestException, KeyError) as error:
        raise _provider_failed(error) from None


class _Protocol(OpenIDConnectOAuth2Adapter):
    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        return request.build_absolute_uri(settings.REMIT_PUBLIC_URL + reverse("admin:sso-callback"))


class _Provider(OpenIDConnectProvider):
    oauth2_adapter_class = _Protocol


def _provider(request: HttpRequest) -> _Provider:
    if not (oidc := settings.REMIT_OIDC):
        raise NotFound("Single sign-on is not set up here.")
    app = SocialApp(
        provider=_Provider.id,
        provider_id="sso",
        client_id=oidc["client_id"],
        secret=oidc["client_secret"],
        settings={"server_url": oidc["issuer"], "scope": oidc["scopes"], "oauth_pkce_enabled": True},
    )
    return _Provider(request, app=app)


class SocialAccountAdapter(DefaultSocialAccountAdapter):
    def get_provider(self, request: HttpRequest, provider: str, client_id: str | None = None) -> _Provider:
        return _provider(request)

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Takes over once the provider has answered, so allauth never signs anybody up."""
        data = sociallogin.account.extra_data
        if "id_token" not in data or data["id_token"].get("sub") != data["userinfo"].get("sub"):
            raise _provider_failed(ValueError("The ID token is missing, or is another person's."))
        user = person_for_claims(data["id_token"] | data["userinfo"], sociallogin.state["data"])
        raise ImmediateHttpResponse(let_in(request, user, sociallogin.state.get("next")))

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Any = None,
        extra_context: Any = None,
    ) -> None:
        if exception:
            raise _provider_failed(exception)
        if "error" in request.GET and "state" in extra_context:
            logger.warning("The provider refused a sign-in: %r", request.GET["error"][:200])
            raise Forbidden(f"Signing in with {settings.REMIT_OIDC['name']} was cancelled or refused.")
        raise Forbidden("This sign-in has expired, or was started in another browser. Start again.")


def _provider_failed(error: Exception) -> Unavailable:
    issuer = settings.REMIT_OIDC["issuer"]
    logger.error("Single sign-on with %s failed: %r", issuer, error)
    if isinstance(error, RequestException):
        return Unavailable(f"The sign-in provider at {issuer} is not answering. Try again in a moment.")
    return Unavailable(
        f"The sign-in provider at {issuer} did not confirm who you are. Try again. "
        "If it keeps happening, an operator finds the reason in Remit's log."
    )
