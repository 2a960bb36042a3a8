"""What webhooks need to know of a credential, which they cannot import."""

from collections.abc import Callable
from typing import NamedTuple

from cms.permissions.scope import Scope


class CredentialFacts(NamedTuple):
    name: str
    scope: Scope


CREDENTIAL_FINDERS: list[Callable[[str], CredentialFacts | None]] = []


def describe_credential(credential_id: str) -> CredentialFacts:
    """One that nobody knows is of no site."""
    found = (facts for find in CREDENTIAL_FINDERS if (facts := find(credential_id)))
    return next(found, None) or CredentialFacts("", Scope(sites=(), types={}))
