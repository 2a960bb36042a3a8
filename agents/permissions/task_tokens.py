"""Making a task token: a short-lived token of the same credential, with a narrower scope."""

from datetime import timedelta
from typing import Any

import orjson
from django.db import transaction
from django.utils import timezone
from pydantic import Field

from agents.credentials.actions import TASK_TOKEN_PREFIX
from agents.credentials.models import TaskToken
from agents.credentials.scopes import AgentScopeShape, store_agent_scope
from agents.permissions.agent import Agent
from cms.core.actor import Actor, Cap
from cms.core.errors import Forbidden, NotFound, TooLarge
from cms.core.shapes import Shape, parse
from cms.core.tokens import hash_token, new_token
from cms.scopes.summary import summarize_scopes
from cms.sites.queries import list_sites

LONGEST_TASK_TOKEN_SECONDS = 86_400
MOST_TASK_TOKENS = 10_000
# Every call that a token makes loads and asks all of its scopes.
MOST_NARROWINGS = 5
TASK_SCOPE_BYTES = 128 * 1024


class NewTaskToken(Shape):
    scope: AgentScopeShape = Field(description="The token holds what both this and the caller's scope allow.")
    expires_in: int = Field(3600, ge=1, le=LONGEST_TASK_TOKEN_SECONDS, description="Seconds.")


@transaction.atomic
def create_task_token(actor: Actor, document: Any) -> tuple[TaskToken, str]:
    """Returns the token too, which is never seen again."""
    agent = _as_agent(actor)
    new, credential, now = parse(NewTaskToken, document), agent.credential, timezone.now()
    if len(agent.narrower) >= MOST_NARROWINGS:
        raise TooLarge(
            f"A token can be narrowed {MOST_NARROWINGS} times in a row. Make this one with an earlier token.",
            limit=MOST_NARROWINGS,
        )
    scopes = [*agent.narrower, store_agent_scope(agent, new.scope, list_sites(agent))]
    if (size := len(orjson.dumps(scopes))) > TASK_SCOPE_BYTES:
        raise TooLarge(
            "A task token's scope, with those of the tokens that it was made from, may have 128 KB. "
            "Name fewer entries, or use a condition.",
            limit=TASK_SCOPE_BYTES,
        )
    # This takes the credential's lock, so the count below is exact.
    agent.spend(Cap.BYTES, size)
    agent.check_active()
    working = credential.task_tokens.filter(expires_at__gt=now, credential_token_hash=credential.token_hash)
    if working.count() >= MOST_TASK_TOKENS:
        raise TooLarge(
            f"This credential has {MOST_TASK_TOKENS:,} task tokens that have not expired. "
            "Wait for some to expire, and ask for a shorter `expires_in`.",
            limit=MOST_TASK_TOKENS,
        )
    token = new_token(TASK_TOKEN_PREFIX)
    task_token = credential.task_tokens.create(
        token_hash=hash_token(token),
        credential_token_hash=credential.token_hash,
        scopes=scopes,
        expires_at=min(filter(None, [now + timedelta(seconds=new.expires_in), agent.expires_at])),
    )
    return task_token, token


def task_token_document(actor: Actor, token_id: str) -> dict[str, Any]:
    credential = _as_agent(actor).credential
    if not (task_token := credential.task_tokens.filter(id=token_id).first()):
        raise NotFound("The token that this idempotency key made has expired. Use a new key.")
    summary = summarize_scopes([credential.scope, *task_token.scopes], list_sites(actor))
    return {"id": task_token.id, "expires_at": task_token.expires_at} | summary


def _as_agent(actor: Actor) -> Agent:
    if not isinstance(actor, Agent):
        raise Forbidden("A task token narrows an agent's credential. Send that agent's token.")
    return actor
