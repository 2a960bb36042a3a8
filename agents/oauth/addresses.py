"""The URLs that OAuth uses: Remit's own audience, its metadata, and where a client may be redirected."""

from urllib.parse import urlsplit

from django.http import HttpRequest

from cms.api.json_http import get_origin_url

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def audience(request: HttpRequest) -> str:
    return f"{get_origin_url(request)}/mcp"


def is_our_audience(request: HttpRequest, resources: list[str]) -> bool:
    """The toolkit lets a token with no audience pass everywhere. Here it must name ours, and no other."""
    return {each.lower().removesuffix("/") for each in resources} == {audience(request).lower()}


def www_authenticate_header(request: HttpRequest, *, had_token: bool) -> str:
    metadata = f"{get_origin_url(request)}/.well-known/oauth-protected-resource/mcp"
    return "Bearer " + 'error="invalid_token", ' * had_token + f'resource_metadata="{metadata}"'


def is_insecure_redirect(redirect_uri: str) -> bool:
    parts = urlsplit(redirect_uri)
    return parts.scheme == "http" and parts.hostname not in _LOOPBACK
