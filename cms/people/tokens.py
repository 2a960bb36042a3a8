"""A person's tokens for the API."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from cms.core.actor import Actor, Person
from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import CredentialRefused, Invalid, NotFound
from cms.core.events import NewEvent, record_events, register_event
from cms.core.ids import is_id
from cms.core.models import PersonalToken
from cms.core.restoration import held_expression, held_refusal
from cms.core.token_revocations import deferred_revocation, not_revoked, revoke_at_once
from cms.core.tokens import hash_token, new_token
from cms.people.held_roles import PERSON_COLUMNS, person_from_rows
from cms.people.queries import find_person
from cms.permissions.resources import INSTALLATION, Action
from cms.wording import quoted

PREFIX = "remit_person_"
CREATED = register_event("token.created", "made a personal token")


@compiled_query
def _holder(token_hash: str) -> QuerySet[Any, Any]:
    tokens = PersonalToken.objects.filter(token_hash=token_hash, revoked_at=None, user__is_active=True)
    tokens = tokens.exclude(user__roles_from_groups__has_lapsed=True)
    return tokens.values_list(*(f"user__{each}" for each in PERSON_COLUMNS), "id", held_expression())


def get_person_by_token(token: str) -> Person:
    rows = _holder(hash_token(token))
    if (person := person_from_rows(rows)) is None or deferred_revocation(rows[0][-2]):
        raise CredentialRefused(
            "This token is unknown or revoked, or its person is disabled, has no role, "
            "or is due to sign in again with single sign-on."
        )
    if rows[0][-1]:
        raise held_refusal()
    return person


@transaction.atomic
def create_token(actor: Actor, name: str, label: str = "") -> tuple[PersonalToken, str]:
    user = find_person(actor, name)
    if not user.is_active:
        raise Invalid.at("name", f"{quoted(name)} is disabled. Enable them first.")
    if len(label) > 200:
        raise Invalid.at("label", "Use at most 200 characters.")
    token = new_token(PREFIX)
    stored = PersonalToken.objects.create(user=user, label=label, token_hash=hash_token(token))
    record_events(NewEvent(CREATED, actor.author, details={"person": name, "token": stored.id}))
    return stored, token


def list_tokens(actor: Actor, name: str | None = None) -> QuerySet[PersonalToken]:
    tokens = PersonalToken.objects.select_related("user").order_by("id")
    if name is not None:
        return tokens.filter(user=find_person(actor, name))
    actor.check(Action.ADMINISTER, INSTALLATION)
    return tokens


def revoke_token(actor: Actor, token_id: str) -> PersonalToken:
    tokens = list_tokens(actor, None if actor.can(Action.ADMINISTER, INSTALLATION) else actor.author.name)
    token = tokens.filter(id=token_id).first() if is_id(token_id) else None
    if token is None:
        raise NotFound("There is no token with that id. `remit token list` shows the ids.")
    revoke_at_once(token, actor.author, person=token.user.username, token=token.id)
    token.refresh_from_db(fields=["revoked_at"])
    return token


def revoke_all_tokens(actor: Actor, name: str) -> list[PersonalToken]:
    return [revoke_token(actor, each.id) for each in not_revoked(list_tokens(actor, name))]


def token_document(token: PersonalToken) -> dict[str, Any]:
    return {
        "id": token.id,
        "person": token.user.username,
        "label": token.label,
        "created_at": token.created_at,
        "revoked_at": token.revoked_at or deferred_revocation(token.id),
    }
