"""From an OAuth access token to the agent that it stands for. Nothing is cached."""

import orjson
from django.http import HttpRequest
from django.utils import timezone

from agents.actor.admission import agent_with_id
from agents.actor.agent import Agent
from agents.oauth.addresses import is_our_audience
from cms.core.errors import CredentialRefused
from cms.core.sql import fetch_all, to_instant
from cms.core.tokens import hash_token, new_token

ACCESS_PREFIX = "remit_oauth_"
_LOOK_UP = """
    SELECT c.credential_id, c.token_hash, CAST(a.resource AS text)
    FROM oauth2_provider_accesstoken a JOIN oauth_consent c ON c.access_token_id = a.id
    WHERE a.token_checksum = %s AND a.expires > %s
"""


def new_access_token(request: object) -> str:
    return new_token(ACCESS_PREFIX)


def new_refresh_token(request: object) -> str:
    return new_token("remit_refresh_")


def agent_consented(request: HttpRequest, token: str) -> Agent:
    rows = fetch_all(_LOOK_UP, [hash_token(token), to_instant(timezone.now())])
    if not rows:
        raise CredentialRefused("This token is unknown or has expired. Refresh it.", reason="unknown")
    credential_id, token_hash, resources = rows[0]
    if not is_our_audience(request, orjson.loads(resources)):
        raise CredentialRefused("This token was issued for another address.", reason="audience")
    agent = agent_with_id(credential_id)
    if agent.credential.token_hash != token_hash:
        raise CredentialRefused("This credential's token was replaced. Connect again.", reason="unknown")
    return agent
