"""Making, changing and stopping credentials. Operators only."""

import re
from typing import Annotated, Any

from django.db import IntegrityError, transaction
from pydantic import AfterValidator, Field

from agents.credentials.auto_publish import AutoPublishOperation, unmeasured_ids
from agents.credentials.caps import CapShape, TripwireShape, clean_caps
from agents.credentials.models import PAUSE, REVOKE, Credential, Switch
from agents.credentials.open_roles import clean_roles
from agents.credentials.queries import credential_document, find_credential, sites_of
from agents.credentials.scopes import AgentScopeShape, store_agent_scope
from agents.credentials.stops import stop, store_deferred_stops
from cms.core.actor import Actor, Person, Role
from cms.core.errors import DuplicateValue, Invalid, NotFound, WrongStatus
from cms.core.events import NewEvent, before_and_after, record_events, register_event
from cms.core.ids import is_id
from cms.core.shapes import Label, Message, SettingsShape, parse
from cms.core.times import parse_aware_datetime, parse_period
from cms.core.tokens import hash_token, new_token
from cms.media.fetching import clean_host
from cms.people.queries import find_person, get_role
from cms.people.users import User
from cms.permissions.resources import INSTALLATION, Action
from cms.sites.queries import list_sites
from cms.wording import quoted

TOKEN_PREFIX = "remit_agent_"
TASK_TOKEN_PREFIX = "remit_task_"
AGENT_TOKEN_PREFIXES = (TOKEN_PREFIX, TASK_TOKEN_PREFIX)
CREATED = register_event("credential.created", "created the credential")
UPDATED = register_event("credential.updated", "changed the credential")
ROTATED = register_event("credential.rotated", "replaced the token of")
RESUMED = register_event("credential.resumed", "resumed")


def _validate_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .-]{0,63}", name) or name != name.strip():
        raise ValueError("Use up to 64 letters, digits, spaces, dots, hyphens and underscores")
    if is_id(name):
        raise ValueError("Use a name that does not look like an id")
    return name


Name = Annotated[str, AfterValidator(_validate_name)]


class CredentialChange(SettingsShape):
    """What is sent is replaced whole, and what is left out stays."""

    shown_only = ("id", "status", "paused_by_switch", "created_at", "in_words")

    name: Name | None = None
    description: Message = ""
    scope: AgentScopeShape = Field(default_factory=AgentScopeShape)
    caps: dict[str, CapShape | None] = Field(default_factory=dict, max_length=20)
    tripwire: TripwireShape | None = None
    expires_at: str | None = None
    auto_publish: bool = False
    auto_publish_operations: list[AutoPublishOperation] = Field(
        ["update"], description="Any other waits for review."
    )
    auto_publish_unmeasured: list[Label] = Field(
        default_factory=list, description="Number fields that need no check, such as `variant.stock`."
    )
    open_to: list[Label] = Field(
        default_factory=list, description="The roles that may give it a task, such as `editor`."
    )
    upload_hosts: list[Annotated[str, AfterValidator(clean_host)]] = Field(
        default_factory=list, description="The hosts from which it may upload by `url`."
    )
    owner: Annotated[Message, Field(description="The person who answers for it.")] | None = None


class NewCredential(CredentialChange):
    name: Name


@transaction.atomic
def create_credential(actor: Actor, document: Any) -> tuple[Credential, str]:
    """Returns the token too, which is never seen again."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    new, token = parse(NewCredential, document), new_token(TOKEN_PREFIX)
    credential = Credential(
        token_hash=hash_token(token), owner_id=actor.user_id if isinstance(actor, Person) else None
    )
    credential.halted = Switch.get_locked().paused_at is not None
    _apply(actor, credential, new, new.model_fields_set | {"scope"})
    _record(CREATED, actor, credential, **before_and_after({}, _settings(actor, credential)))
    return credential, token


@transaction.atomic
def update_credential(actor: Actor, name_or_id: str, document: Any) -> Credential:
    credential = _lock(actor, name_or_id)
    change = parse(CredentialChange, document)
    if document.get("status", credential.status) != credential.status:
        raise Invalid.at(
            "status", f"It is {credential.status}. Pause, resume and revoke have routes of their own."
        )
    before = _settings(actor, credential)
    _apply(actor, credential, change, change.model_fields_set)
    if changes := before_and_after(before, _settings(actor, credential)):
        _record(UPDATED, actor, credential, settings=sorted(changes["after"]), **changes)
    return credential


@transaction.atomic
def rotate_credential(actor: Actor, name_or_id: str) -> tuple[Credential, str]:
    credential, token = _lock(actor, name_or_id), new_token(TOKEN_PREFIX)
    credential.token_hash = hash_token(token)
    credential.save_settings()
    _record(ROTATED, actor, credential)
    return credential, token


def pause_credential(actor: Actor, name_or_id: str) -> Credential:
    credential = _not_revoked(find_credential(actor, name_or_id))
    stop(PAUSE, credential.id, actor.author)
    return find_credential(actor, credential.id)


@transaction.atomic
def resume_credential(actor: Actor, name_or_id: str) -> Credential:
    credential = _lock(actor, name_or_id)
    store_deferred_stops(credential.id)
    if Credential.objects.filter(id=credential.id, paused_at__isnull=False).update(paused_at=None):
        _record(RESUMED, actor, credential)
    credential.paused_at = None
    return credential


def revoke_credential(actor: Actor, name_or_id: str) -> Credential:
    credential = find_credential(actor, name_or_id)
    stop(REVOKE, credential.id, actor.author)
    return find_credential(actor, credential.id)


def _lock(actor: Actor, name_or_id: str) -> Credential:
    return _not_revoked(find_credential(actor, name_or_id, lock=True))


def _not_revoked(credential: Credential) -> Credential:
    if credential.revoked_at:
        raise WrongStatus(
            f"{quoted(credential.name)} is revoked, which is for good. Create a new credential."
        )
    return credential


def _apply(actor: Actor, credential: Credential, change: CredentialChange, sent: set[str]) -> None:
    credential.name = change.name or credential.name
    if "description" in sent:
        credential.description = change.description
    if "scope" in sent:
        credential.scope = store_agent_scope(actor, change.scope, list_sites(actor), credential.scope)
    if "upload_hosts" in sent:
        credential.upload_hosts = list(dict.fromkeys(change.upload_hosts))
    if "caps" in sent:
        credential.caps = clean_caps(change.caps)
    if "tripwire" in sent:
        if change.tripwire:
            parse_period(change.tripwire.period, "tripwire.period")
        credential.tripwire = change.tripwire and change.tripwire.model_dump()
    if "expires_at" in sent:
        credential.expires_at = (
            None if change.expires_at is None else parse_aware_datetime(change.expires_at, "expires_at")
        )
    if change.owner is not None:
        try:
            credential.owner = find_person(actor, change.owner)
        except NotFound as missing:
            raise Invalid.at("owner", missing.detail) from None
    if "auto_publish" in sent and not (change.auto_publish and credential.auto_publishes):
        credential.auto_publisher = _choose_auto_publisher(actor, credential) if change.auto_publish else None
        credential.auto_publishes = change.auto_publish
    if "auto_publish_operations" in sent:
        credential.auto_publish_operations = list(dict.fromkeys(change.auto_publish_operations))
    if "auto_publish_unmeasured" in sent:
        credential.auto_publish_unmeasured = unmeasured_ids(
            change.auto_publish_unmeasured, sites_of(actor, credential)
        )
    if "open_to" in sent:
        credential.open_to = clean_roles(change.open_to, sites_of(actor, credential))
    try:
        credential.save_settings()
    except IntegrityError:
        raise DuplicateValue(
            f"There is already a credential {quoted(credential.name)}.", field="name"
        ) from None


def _choose_auto_publisher(actor: Actor, credential: Credential) -> User:
    user = User.objects.get(id=actor.user_id) if isinstance(actor, Person) else credential.owner
    if user is None or not user.is_active or get_role(user) != Role.OPERATOR:
        raise Invalid.at(
            "auto_publish", "It publishes in an operator's name, so its `owner` must be an operator."
        )
    return user


def _settings(actor: Actor, credential: Credential) -> dict[str, Any]:
    document = credential_document(credential, list_sites(actor))
    return {key: document[key] for key in CredentialChange.model_fields}


def _record(name: str, actor: Actor, credential: Credential, **details: Any) -> None:
    record_events(NewEvent(name, actor.author, credential_id=credential.id, details=details))
