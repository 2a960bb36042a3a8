"""Finding the agent for a token. Nothing is cached, so a pause or a revocation takes effect from the next call."""

from typing import Any

from django.db.models import QuerySet, Subquery
from django.utils import timezone

from agents.credentials.actions import TASK_TOKEN_PREFIX
from agents.credentials.models import Credential, TaskToken
from agents.permissions.agent import Agent
from cms.core.db.compiled_queries import Rows, compiled_query
from cms.core.errors import CredentialRefused
from cms.core.models import Site
from cms.core.restoration import held_expression, held_refusal
from cms.core.tokens import hash_token

_FIELDS = [field.attname for field in Credential._meta.concrete_fields]


def get_agent_by_token(token: str) -> Agent:
    return get_agent_and_site_stamp(token, "")[0]


def get_agent_and_site_stamp(token: str, slug: str) -> tuple[Agent, str | None]:
    """In one statement, since nearly every request needs both. With no stamp, the site must be looked up."""
    if token.startswith(TASK_TOKEN_PREFIX):
        return _get_agent_by_task_token(token), None
    rows = _by_token_hash(hash_token(token), slug if slug.isprintable() else "")
    return _agent([row[:-1] for row in rows]), rows[0][-1]


def get_agent_by_id(credential_id: str) -> Agent:
    return _agent(_by_id(credential_id))


def load_credential(credential_id: str) -> Credential:
    """Whatever its status."""
    [(*values, _)] = _by_id(credential_id)
    return Credential.from_db("default", _FIELDS, values)


def get_active_agent(credential: Credential | None, *, held: bool) -> Agent:
    if credential is None:
        raise CredentialRefused(
            "This token is unknown. It may have been replaced: ask an operator.", reason="unknown"
        )
    if (status := credential.status) != "active":
        raise CredentialRefused(
            f"This credential is {status}. Only an operator can change that.", reason=status
        )
    if held:
        raise held_refusal()
    return Agent(credential)


def _get_agent_by_task_token(token: str) -> Agent:
    try:
        task_tokens = TaskToken.objects.select_related("credential").annotate(held=held_expression())
        task_token = task_tokens.get(token_hash=hash_token(token))
    except TaskToken.DoesNotExist:
        raise CredentialRefused(
            "This task token is unknown. It may have expired: make a new one.", reason="unknown"
        ) from None
    if task_token.credential_token_hash != task_token.credential.token_hash:
        raise CredentialRefused(
            "This task token ended when its credential's token was replaced. Make a new one.",
            reason="unknown",
        )
    agent = get_active_agent(task_token.credential, held=task_token.held)
    if task_token.expires_at <= timezone.now():
        raise CredentialRefused("This task token has expired. Make a new one.", reason="expired")
    return agent.with_task_token(task_token)


@compiled_query
def _by_token_hash(token_hash: str, slug: str) -> QuerySet[Any, Any]:
    stamp = Subquery(Site.objects.filter(slug=slug).values("stamp"))
    return Credential.objects.filter(token_hash=token_hash).values_list(*_FIELDS, held_expression(), stamp)


@compiled_query
def _by_id(credential_id: str) -> QuerySet[Any, Any]:
    return Credential.objects.filter(id=credential_id).values_list(*_FIELDS, held_expression())


def _agent(rows: Rows) -> Agent:
    if not rows:
        return get_active_agent(None, held=False)
    *values, held = rows[0]
    return get_active_agent(Credential.from_db("default", _FIELDS, values), held=held)
