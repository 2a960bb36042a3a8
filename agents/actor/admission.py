"""From a token to an agent. Nothing is cached: a pause or a revocation binds from the next call."""

from datetime import datetime
from typing import Any

import orjson

from agents.actor.agent import Agent
from agents.credentials.models import Credential
from cms.core.columns import JsonText
from cms.core.errors import CredentialRefused
from cms.core.sql import fetch_all, from_instant
from cms.core.tokens import hash_token

_FIELDS = Credential._meta.concrete_fields
_SELECT = f"SELECT {', '.join(str(field.column) for field in _FIELDS)} FROM {Credential._meta.db_table}"
_JSON = [index for index, field in enumerate(_FIELDS) if isinstance(field, JsonText)]


def agent_holding(token: str) -> Agent:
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


def _credential_by(column: str, value: str) -> Credential | None:
    """By hand, since building this query through the ORM costs more than running it."""
    for row in fetch_all(f"{_SELECT} WHERE {column} = %s", [value]):
        values: list[Any] = [from_instant(each) if isinstance(each, datetime) else each for each in row]
        for index in _JSON:
            values[index] = values[index] and orjson.loads(values[index])
        return Credential.from_db("default", [field.attname for field in _FIELDS], values)
    return None
