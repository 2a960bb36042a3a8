from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.credentials.auto_publish import unmeasured_names
from agents.credentials.models import Credential
from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.people.held_roles import active_operators
from cms.permissions.explain import explain_scope
from cms.permissions.resources import INSTALLATION, Action
from cms.permissions.scope import Scope
from cms.schema.site_schema import SiteSchema, load_site_unchecked
from cms.scopes.serializing import scope_document
from cms.sites.queries import list_sites
from cms.webhooks.credentials import CredentialFacts
from cms.wording import did_you_mean, quoted


def list_credentials(actor: Actor) -> QuerySet[Credential]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    allowed = Exists(active_operators().filter(id=OuterRef("auto_publisher")))
    return Credential.objects.select_related("owner").annotate(auto_publishes=allowed).order_by("name")  # type: ignore[no-redef]


def find_credential(actor: Actor, name_or_id: str, *, lock: bool = False) -> Credential:
    credentials = list_credentials(actor)
    found = credentials.filter(Q(id=name_or_id) | Q(name=name_or_id))
    if credential := (found.select_for_update(of=["self"], no_key=True) if lock else found).first():
        return credential
    hint = did_you_mean(name_or_id, credentials.values_list("name", flat=True))
    raise NotFound(f"There is no credential {quoted(name_or_id)}. {hint}")


def sites_of(actor: Actor, credential: Credential) -> list[SiteSchema]:
    return [site for site in list_sites(actor) if credential.covers_site(site.slug)]


def credential_facts(credential_id: str) -> CredentialFacts | None:
    """For webhooks. It checks no permission."""
    credential = Credential.objects.filter(id=credential_id).first()
    return CredentialFacts(credential.name, Scope.load(credential.scope)) if credential else None


def only_site_id(credential: Credential) -> int | None:
    """The site that its events and incidents belong to, if its scope has just one."""
    slugs = credential.scope.get("sites", [])
    site = load_site_unchecked(slugs[0]) if len(slugs) == 1 else None
    return site.id if site else None


def credential_document(credential: Credential, sites: Sequence[SiteSchema]) -> dict[str, Any]:
    scope = scope_document(credential.scope, sites)
    return {
        "id": credential.id,
        "name": credential.name,
        "description": credential.description,
        "status": credential.status,
        "paused_by_switch": credential.halted,
        "owner": credential.owner.username if credential.owner else None,
        "created_at": credential.created_at,
        "expires_at": credential.expires_at,
        "auto_publish": credential.auto_publishes,
        "auto_publish_operations": credential.auto_publish_operations,
        "auto_publish_unmeasured": unmeasured_names(credential.auto_publish_unmeasured, sites),
        "upload_hosts": credential.upload_hosts,
        "scope": scope,
        "in_words": explain_scope(scope),
        "open_to": credential.open_to,
        "caps": credential.caps,
        "tripwire": credential.tripwire,
    }


def credentials_naming(site: str, type_name: str | None) -> list[str]:
    """Those whose scope names the site, or else that type of it."""
    scopes = Credential.objects.filter(revoked_at=None).order_by("name").values_list("name", "scope")
    return [
        f"the credential {quoted(name)}"
        for name, scope in ((name, Scope.load(stored)) for name, stored in scopes)
        if (scope.covers_site(site) and type_name in scope.types if type_name else site in scope.sites)
    ]


def credentials_using_fields(site: str, type_name: str, field_ids: set[str]) -> list[dict[str, Any]]:
    """The credentials that can use any of these fields. `names_field` is true if the grant lists one of them."""
    affected = []
    for credential in Credential.objects.filter(revoked_at=None).order_by("name"):
        scope = Scope.load(credential.scope)
        grant = scope.grant_for(type_name)
        named = {
            *(grant.fields or ()),
            *(grant.read_fields or ()),
            *(each.field for each in (*(grant.where or ()), *(grant.read_where or ()))),
        }
        if scope.covers_site(site) and grant.operations and (grant.read_fields is None or named & field_ids):
            affected.append(
                {"id": credential.id, "name": credential.name, "names_field": bool(named & field_ids)}
            )
    return affected
