"""Giving and taking back a client's use of a credential."""

from django.db import transaction
from django.db.models import F, QuerySet
from oauth2_provider.models import Grant

from agents.credentials.queries import find_credential
from agents.oauth.models import Consent
from cms.core.actor import Actor
from cms.core.errors import NotFound, WrongStatus
from cms.core.events import NewEvent, record_events, register_event
from cms.permissions.resources import INSTALLATION, Action
from cms.wording import quoted

CONNECTED = register_event("credential.client_connected", "let a client act as the credential")
DISCONNECTED = register_event("credential.client_disconnected", "disconnected a client from the credential")


@transaction.atomic
def give_consent(actor: Actor, credential_id: str, grant: Grant) -> Consent:
    credential = find_credential(actor, credential_id)
    if credential.status != "active":
        raise WrongStatus(f"{quoted(credential.name)} is {credential.status}. Pick an active credential.")
    consent = Consent.objects.create(
        credential=credential,
        token_hash=credential.token_hash,
        client=grant.application,
        grant=grant,
        given_by=actor.author.name,
    )
    _record(CONNECTED, actor, consent)
    return consent


def connected_clients(actor: Actor, credential_id: str) -> QuerySet[Consent]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    return (
        Consent.objects.filter(
            credential_id=credential_id,
            credential__revoked_at=None,
            token_hash=F("credential__token_hash"),
            access_token__isnull=False,
        )
        .select_related("client")
        .order_by("-given_at")
    )


@transaction.atomic
def withdraw_consent(actor: Actor, consent_id: str) -> None:
    """A refresh token is no good without its access token, so both end."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    consent = Consent.objects.select_for_update().filter(id=consent_id).first()
    if consent is None or consent.access_token is None:
        raise NotFound("This client is no longer connected.")
    _record(DISCONNECTED, actor, consent)
    consent.access_token.revoke()


def _record(name: str, actor: Actor, consent: Consent) -> None:
    details = {"client": consent.client.name, "client_id": consent.client.client_id}
    record_events(NewEvent(name, actor.author, credential_id=consent.credential_id, details=details))
