"""What a credential is granted and has not used for a month: writes, and whole types."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import reduce
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents.access_requests.models import AccessRequest, AccessRequestStatus
from agents.calls.models import CallOutcome, Tally
from agents.calls.types_read import type_bits
from agents.credentials.access_decisions import ScopeChange
from agents.credentials.actions import update_credential
from agents.credentials.models import Credential
from agents.credentials.queries import find_credential
from cms.changesets.models import UNFINISHED, ChangeOperation
from cms.core.actor import Actor
from cms.core.errors import WrongStatus
from cms.entries.models import Version
from cms.permissions.scope import EVERY
from cms.schema.kinds.links import ReferenceKind
from cms.schema.site_schema import SiteSchema
from cms.scopes.serializing import scope_document
from cms.scopes.shapes import WRITE_LIMITS
from cms.sites.queries import list_sites

UNUSED_FOR = timedelta(days=30)
# The operations that a write may have needed, where that is not the one of its own name.
_NEEDS = {
    "restore": ["delete"],
    "publish": ["create", "update"],
    "unpublish": ["update", "delete"],
    "define": ["create", "update"],
}


def unused_access(actor: Actor, credential: Credential, sites: Sequence[SiteSchema]) -> ScopeChange | None:
    since = timezone.now() - UNUSED_FOR
    if credential.created_at > since or credential.revoked_at:
        return None
    scope, used = scope_document(credential.scope, sites), _used_operations(credential, since)
    others = {each for name, operations in used.items() if name not in scope["types"] for each in operations}
    types = {
        name: _keeping(grant, {"read", *used[name], *(others if name == EVERY else ())})
        for name, grant in scope["types"].items()
    }
    # Under a wildcard, dropping a type's grant would only put the wildcard's in its place.
    if EVERY not in types:
        needed = _needed_types(credential, since, sites, {name for name, each in used.items() if each})
        types = {name: grant for name, grant in types.items() if name in needed} or types
    change = ScopeChange.of(actor, credential, scope | {"types": types}, sites)
    return change if change.removes and not change.adds else None


@transaction.atomic
def drop_unused_access(actor: Actor, credential_id: str, digest: str) -> Credential:
    credential = find_credential(actor, credential_id, lock=True)
    if (change := unused_access(actor, credential, list_sites(actor))) is None:
        raise WrongStatus("There is nothing unused left to drop.")
    change.check_digest(digest)
    return update_credential(actor, credential.id, {"scope": change.scope})


def _keeping(grant: Mapping[str, Any], used: set[str]) -> dict[str, Any]:
    kept = [each for each in grant["operations"] if each in used]
    limits = {key: value for key, value in grant.items() if kept != ["read"] or key not in WRITE_LIMITS}
    return limits | {"operations": kept}


def _needed_types(
    credential: Credential, since: datetime, sites: Sequence[SiteSchema], written: set[str]
) -> set[str]:
    """Those read or written, and those that they refer to, since a reference to an unreadable type is hidden."""
    tallies = Tally.objects.filter(credential=credential, day__gte=since.date())
    read = reduce(or_, tallies.values_list("types_read", flat=True).distinct(), 0)
    types = [each for site in sites for each in site.types.values()]
    used = written | {each.name for each in types if read & type_bits([each.id])}
    fields = (inner for each in types if each.name in used for field in each.fields for inner in field.walk())
    targets = (each.kind.targets(each.options) for each in fields if isinstance(each.kind, ReferenceKind))
    return used.union(*targets)


def _used_operations(credential: Credential, since: datetime) -> defaultdict[str, set[str]]:
    """By type. What waits for review still needs its grant, and what was just granted has had no time."""
    written = Version.objects.filter(author_id=credential.id, at__gte=since)
    proposed = ChangeOperation.objects.filter(
        Q(change_set__updated_at__gte=since) | Q(change_set__status__in=UNFINISHED),
        change_set__author_id=credential.id,
    )
    granted = AccessRequest.objects.filter(
        credential=credential, status=AccessRequestStatus.GRANTED, decided_at__gte=since
    )
    uses = [
        *written.values_list("entry__content_type__name", "operation").distinct(),
        *proposed.values_list("type_name", "op").distinct(),
        *(
            (name, operation)
            for types in granted.values_list("types", flat=True)
            for name, grant in types.items()
            for operation in grant.get("operations", ())
        ),
    ]
    calls = Tally.objects.filter(credential=credential, day__gte=since.date(), outcome=CallOutcome.SUCCEEDED)
    if calls.filter(tool="define_type").exists():
        uses += [(name, "define") for name in credential.scope["types"]]
    used: defaultdict[str, set[str]] = defaultdict(set)
    for name, operation in uses:
        used[name].update(_NEEDS.get(operation, [operation]))
    return used
