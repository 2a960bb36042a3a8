"""Where Remit is, as OAuth names it, and where it will send a code."""

from urllib.parse import urlsplit

from django.http import HttpRequest

from cms.api.wire import origin_of

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def audience(request: HttpRequest) -> str:
    return f"{origin_of(request)}/mcp"


def is_our_audience(request: HttpRequest, resources: list[str]) -> bool:
    """The toolkit lets a token with no audience pass everywhere. Here it must name ours, and no other."""
    return {each.lower().removesuffix("/") for each in resources} == {audience(request).lower()}


def challenge(request: HttpRequest, *, had_token: bool) -> str:
    metadata = f"{origin_of(request)}/.well-known/oauth-protected-resource/mcp"
    return "Bearer " + 'error="invalid_token", ' * had_token + f'resource_metadata="{metadata}"'


def travels_in_the_clear(redirect_uri: str) -> bool:
    parts = urlsplit(redirect_uri)
    return parts.scheme == "http" and parts.hostname not in _LOOPBACK
