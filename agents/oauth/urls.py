from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from django.urls import path
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

from agents.oauth.consent import consent
from cms.admin.pages import guarded
from cms.core.actor import Role

# The toolkit finds these addresses by its own names.
app_name = "oauth2_provider"


def _endpoint(name: str) -> Callable[..., Any]:
    """Imported on first use, to keep workers small. None of these acts on a cookie."""

    @csrf_exempt
    def view(request: HttpRequest, **parts: str) -> Any:
        return import_string(f"agents.oauth.endpoints.{name}").as_view()(request, **parts)

    return view


urlpatterns = [
    path(".well-known/oauth-protected-resource", _endpoint("ResourceMetadata")),
    path(".well-known/oauth-protected-resource/mcp", _endpoint("ResourceMetadata")),
    path(".well-known/oauth-authorization-server", _endpoint("ServerMetadata"), name="oauth-server-metadata"),
    path("oauth/authorize", guarded(consent, role=Role.OPERATOR), name="authorize"),
    path("oauth/token", _endpoint("Token"), name="token"),
    path("oauth/revoke", _endpoint("Revocation"), name="revoke-token"),
    path("oauth/register", _endpoint("Registration"), name="dcr-register"),
    path("oauth/register/<client_id>", _endpoint("RegisteredClient"), name="dcr-register-management"),
]
