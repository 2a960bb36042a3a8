"""Lets a refresh token that was just used be sent again, as by a client's second window, or by a retry.

The repeat gets the tokens that the first use got. So a connection never forks, and a stolen token still shows at the
next refresh. Only hashes are stored, which rules out the toolkit's own grace period. Instead, a refresh's new tokens
are derived from the token that it spends, and can be derived again.
"""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac
from oauth2_provider.models import RefreshToken

from agents.oauth.access_tokens import ACCESS_PREFIX, REFRESH_PREFIX
from cms.core.tokens import hash_token

GRACE = timedelta(seconds=60)


@dataclass(frozen=True)
class TokenPair:
    access_token: str
    refresh_token: str


def next_pair(refresh_token: str, stored: RefreshToken) -> TokenPair:
    """It takes the spent token, the database and the installation's secret to work these out."""

    def derive(prefix: str) -> str:
        digest = salted_hmac(prefix, f"{stored.token_family}:{refresh_token}", algorithm="sha256")
        return prefix + digest.hexdigest()[:48]

    return TokenPair(derive(ACCESS_PREFIX), derive(REFRESH_PREFIX))


def current_pair(refresh_token: str) -> tuple[TokenPair, RefreshToken] | None:
    """The connection's newest tokens, if this one was spent within the grace period and the connection stands."""
    pair, stored = None, find_refresh_token(refresh_token)
    while stored and stored.revoked and stored.revoked > timezone.now() - GRACE:
        pair = next_pair(pair.refresh_token if pair else refresh_token, stored)
        stored = find_refresh_token(pair.refresh_token)
    return (pair, stored) if pair and stored and stored.access_token else None


def find_refresh_token(token: str) -> RefreshToken | None:
    return (
        RefreshToken.objects.select_related("access_token").filter(token_checksum=hash_token(token)).first()
    )
