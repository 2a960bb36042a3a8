"""How a client makes itself known: by registering, or by the address of its metadata document."""

from datetime import timedelta
from typing import Annotated, Any
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from oauth2_provider.cimd import CIMDError
from oauth2_provider.models import Application
from pydantic import AfterValidator, ConfigDict, Field

from agents.oauth.addresses import is_insecure_redirect
from cms.core.errors import Invalid, Problem, TooLarge
from cms.core.shapes import Label, Shape, parse
from cms.core.strict_json import parse_json

METADATA_BYTES = 16 * 1024
# Anyone may register, so the number of clients that no operator has approved is limited.
UNUSED_PER_HOUR = 100
_KEEP_DOCUMENT_SECONDS = 300


def _safe_redirect(uri: str) -> str:
    schemes = settings.OAUTH2_PROVIDER["ALLOWED_REDIRECT_URI_SCHEMES"]
    if uri.split() != [uri] or urlsplit(uri).scheme not in schemes or is_insecure_redirect(uri):
        raise ValueError("Use https, http on loopback, or the scheme of a known app")
    # Reading the port raises if it is no number.
    if urlsplit(uri).port == 0 or "#" in uri:
        raise ValueError("Give a port that exists, and no fragment")
    return uri


class ClientMetadata(Shape):
    # RFC 7591 has a server ignore what it does not know.
    model_config = ConfigDict(extra="allow")

    client_name: Label | None = None
    redirect_uris: list[Annotated[str, AfterValidator(_safe_redirect)]] = Field(min_length=1)
    grant_types: list[str] = ["authorization_code"]
    token_endpoint_auth_method: str | None = None
    token_endpoint_auth_methods_supported: list[str] | None = None


def read_metadata(raw: bytes) -> dict[str, Any]:
    """Narrowed to the code flow, since the toolkit refuses a client that also knows another, as VS Code does."""
    if len(raw) > METADATA_BYTES:
        raise TooLarge("Client metadata may be at most 16 KB.", limit=METADATA_BYTES)
    metadata = parse(ClientMetadata, parse_json(raw))
    if "authorization_code" not in metadata.grant_types:
        raise Invalid.at("grant_types", "Remit offers only `authorization_code`, with `refresh_token`.")
    narrowed = metadata.model_dump(exclude_none=True) | {
        "grant_types": ["authorization_code", "refresh_token"]
    }
    # ChatGPT prefers signed assertions, which Remit does not offer, and lists what else it can do.
    offered = settings.OAUTH2_PROVIDER["OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED"]
    shared = [each for each in offered if each in (metadata.token_endpoint_auth_methods_supported or ())]
    if shared and metadata.token_endpoint_auth_method not in offered:
        narrowed["token_endpoint_auth_method"] = shared[0]
    return narrowed


def has_room_to_register() -> bool:
    unused = Application.objects.filter(consents=None, created__gt=timezone.now() - timedelta(hours=1))
    return bool(unused.count() < UNUSED_PER_HOUR)


class FetchOnlyOnConsentPage:
    """Allows fetching a client's metadata only on the consent page, so only a signed-in operator can cause a fetch."""

    def has_permission(self, request: Any, client_id: str) -> bool:
        return bool(urlsplit(request.uri).path == reverse("oauth2_provider:authorize"))


class ClientMetadataFetcher:
    """Fetches under the address rule that holds for every URL that a user supplies."""

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        from cms.outbound.client import OutboundError, describe_status, send

        try:
            parts = urlsplit(client_id)
            if not parts.path or parts.fragment or {".", ".."} & set(parts.path.split("/")):
                raise OutboundError("A client id needs a plain path, and no fragment.")
            accept = {"Accept": "application/json"}
            reply = send("GET", client_id, headers=accept, seconds=5, keep_bytes=METADATA_BYTES + 1)
            if reply.status != 200:
                raise OutboundError(describe_status(reply.status))
            return read_metadata(reply.body), _KEEP_DOCUMENT_SECONDS
        except (OutboundError, Problem, ValueError) as error:
            raise CIMDError(str(error)) from None
