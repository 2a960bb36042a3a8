"""From an OAuth access token to the agent that it stands for. Nothing is cached."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from agents.oauth.addresses import is_our_audience
from agents.oauth.models import Consent
from agents.permissions.agent import Agent
from agents.permissions.token_lookup import get_agent_by_id
from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import CredentialRefused
from cms.core.tokens import hash_token, new_token

ACCESS_PREFIX = "remit_oauth_"
REFRESH_PREFIX = "remit_refresh_"


@compiled_query
def _consent(token_checksum: str) -> QuerySet[Any, Any]:
    return Consent.objects.filter(access_token__token_checksum=token_checksum).values_list(
        "credential_id", "token_hash", "access_token__resource", "access_token__expires"
    )


def new_access_token(request: object) -> str:
    return new_token(ACCESS_PREFIX)


def new_refresh_token(request: object) -> str:
    return new_token(REFRESH_PREFIX)


def get_agent_by_oauth_token(request: HttpRequest, token: str) -> Agent:
    rows = _consent(hash_token(token))
    if not rows or rows[0][-1] <= timezone.now():
        raise CredentialRefused("This token is unknown or has expired. Refresh it.", reason="unknown")
    credential_id, token_hash, resources, _ = rows[0]
    if not is_our_audience(request, resources):
        raise CredentialRefused("This token was issued for another address.", reason="audience")
    agent = get_agent_by_id(credential_id)
    if agent.credential.token_hash != token_hash:
        raise CredentialRefused("This credential's token was replaced. Connect again.", reason="unknown")
    return agent
