from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest
from django.urls import path
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

from agents.oauth.browser_clients import answer_across_origins
from agents.oauth.consent_page import consent
from cms.admin.decorators import admin_view
from cms.core.actor import Role

# The toolkit finds these addresses by its own names.
app_name = "oauth2_provider"


def _endpoint(name: str) -> Callable[..., Any]:
    """Imported on first use, to keep workers small. None of these acts on a cookie, so any page may call them."""

    @csrf_exempt
    def view(request: HttpRequest, **parts: str) -> Any:
        endpoint = import_string(f"agents.oauth.views.{name}").as_view()
        return answer_across_origins(request, "*", partial(endpoint, **parts))

    return view


urlpatterns = [
    path(".well-known/oauth-protected-resource", _endpoint("ResourceMetadataView")),
    path(".well-known/oauth-protected-resource/mcp", _endpoint("ResourceMetadataView")),
    path(
        ".well-known/oauth-authorization-server",
        _endpoint("ServerMetadataView"),
        name="oauth-server-metadata",
    ),
    path("oauth/authorize", admin_view(consent, role=Role.OPERATOR), name="authorize"),
    path("oauth/token", _endpoint("OAuthTokenView"), name="token"),
    path("oauth/revoke", _endpoint("OAuthRevocationView"), name="revoke-token"),
    path("oauth/register", _endpoint("ClientRegistrationView"), name="dcr-register"),
    path("oauth/register/<client_id>", _endpoint("RegisteredClientView"), name="dcr-register-management"),
]
