"""The toolkit's endpoints for programs, narrowed to what MCP needs."""

from typing import Any

import orjson
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.views import View
from oauth2_provider import views

from agents.oauth.addresses import audience, is_our_audience
from agents.oauth.client_registration import (
    METADATA_BYTES,
    UNUSED_PER_HOUR,
    has_room_to_register,
    read_metadata,
)
from cms.core.errors import Problem


def _refusal(error: str, description: str, status: int = 400) -> JsonResponse:
    return JsonResponse({"error": error, "error_description": description}, status=status)


class ResourceMetadataView(views.OAuthProtectedResourceMetadataView):
    def get_resource(self, request: HttpRequest) -> str:
        return audience(request)


class ServerMetadataView(views.OAuthServerMetadataView):
    pass


class _FormOnlyView(View):
    """Refuses what oauthlib, or PostgreSQL behind it, would raise on."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.GET or any("\0" in value for _, values in request.POST.lists() for value in values):
            return _refusal("invalid_request", "Send the parameters as a form, with no NUL character.")
        return super().dispatch(request, *args, **kwargs)


class OAuthTokenView(_FormOnlyView, views.TokenView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.POST.get("grant_type") not in ("authorization_code", "refresh_token"):
            return _refusal("unsupported_grant_type", "Use `authorization_code` or `refresh_token`.")
        if (resources := request.POST.getlist("resource")) and not is_our_audience(request, resources):
            return _refusal("invalid_target", f"Ask for `{audience(request)}`, and only that.")
        response = super().post(request, *args, **kwargs)
        # The toolkit sets neither on an error from saving a token.
        response["Content-Type"], response["Cache-Control"] = "application/json", "no-store"
        return response


class OAuthRevocationView(_FormOnlyView, views.RevokeTokenView):
    pass


def _narrow_metadata(request: HttpRequest) -> JsonResponse | None:
    try:
        # The toolkit reads `request.body`, which Django keeps here.
        request._body = orjson.dumps(read_metadata(request.read(METADATA_BYTES + 1)))
    except Problem as problem:
        about_redirect = problem.detail.startswith("redirect_uris")
        return _refusal(
            "invalid_redirect_uri" if about_redirect else "invalid_client_metadata", problem.detail
        )
    return None


class ClientRegistrationView(views.DynamicClientRegistrationView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not has_room_to_register():
            detail = f"At most {UNUSED_PER_HOUR} clients that nobody has let in may register in an hour."
            return _refusal("temporarily_unavailable", detail, 429)
        response = _narrow_metadata(request) or super().post(request, *args, **kwargs)
        if "client_secret" in (registered := orjson.loads(response.content)):
            # RFC 7591 requires this beside a secret. Zero means never.
            response.content = orjson.dumps(registered | {"client_secret_expires_at": 0})
        response["Cache-Control"] = "no-store"
        return response


class RegisteredClientView(views.DynamicClientRegistrationManagementView):
    def put(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return _narrow_metadata(request) or super().put(request, *args, **kwargs)
