"""From a token to an agent. Nothing is cached: a pause or a revocation binds from the next call."""

from datetime import datetime
from typing import Any

import orjson
from django.utils import timezone

from agents.actor.agent import Agent
from agents.credentials.actions import TASK_TOKEN_PREFIX
from agents.credentials.models import Credential, TaskToken
from cms.core.columns import JsonText
from cms.core.errors import CredentialRefused
from cms.core.sql import fetch_all, from_instant
from cms.core.tokens import hash_token

_FIELDS = Credential._meta.concrete_fields
_SELECT = f"SELECT {', '.join(str(field.column) for field in _FIELDS)} FROM {Credential._meta.db_table}"
_JSON = [index for index, field in enumerate(_FIELDS) if isinstance(field, JsonText)]


def agent_holding(token: str) -> Agent:
    if token.startswith(TASK_TOKEN_PREFIX):
        return _admit_task_token(token)
    return admit(_credential_by("token_hash", hash_token(token)))


def agent_with_id(credential_id: str) -> Agent:
    return admit(_credential_by("id", credential_id))


def admit(credential: Credential | None) -> Agent:
    if credential is None:
        raise CredentialRefused(
            "This token is unknown. It may have been replaced: ask an operator.", reason="unknown"
        )
    if (status := credential.status) != "active":
        raise CredentialRefused(
            f"This credential is {status}. Only an operator can change that.", reason=status
        )
    return Agent(credential)


def _admit_task_token(token: str) -> Agent:
    try:
        task_token = TaskToken.objects.select_related("credential").get(token_hash=hash_token(token))
    except TaskToken.DoesNotExist:
        raise CredentialRefused(
            "This task token is unknown. It may have expired: make a new one.", reason="unknown"
        ) from None
    if task_token.credential_token_hash != task_token.credential.token_hash:
        raise CredentialRefused(
            "This task token ended when its credential's token was replaced. Make a new one.",
            reason="unknown",
        )
    agent = admit(task_token.credential)
    if task_token.expires_at <= timezone.now():
        raise CredentialRefused("This task token has expired. Make a new one.", reason="expired")
    return agent.with_task_token(task_token)


def _credential_by(column: str, value: str) -> Credential | None:
    """By hand, since building this query through the ORM costs more than running it."""
    for row in fetch_all(f"{_SELECT} WHERE {column} = %s", [value]):
        values: list[Any] = [from_instant(each) if isinstance(each, datetime) else each for each in row]
        for index in _JSON:
            values[index] = values[index] and orjson.loads(values[index])
        return Credential.from_db("default", [field.attname for field in _FIELDS], values)
    return None
