"""A site's settings, roles, approval rules and checks, as the zip holds them.

Roles and checks name fields by id, which the zip keeps, so they are copied as they are stored: a condition on a field
that was dropped must go on matching nothing. Who holds a role is not exported, since people belong to the installation.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cms.approvals.actions import create_approval_rule
from cms.checks.kinds.base import CHECK_KINDS
from cms.checks.models import Check
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.shapes import parse
from cms.entries.models import Entry
from cms.people.models import CustomRole
from cms.permissions.roles import BUILT_IN_ROLES, role_scope
from cms.roles.actions import NewRole
from cms.roles.queries import role_document
from cms.schema.presentation import WEBSITE_ADDRESSES, Presentation
from cms.schema.site_schema import SiteSchema
from cms.sites.actions import update_site
from cms.sites.delivery import delivery_document
from cms.wording import listed, quoted

Document = Mapping[str, Any]
_SITE = ("name", "locales", "fallback_locales", "fallbacks", "timezone")
_ROLE = ("name", "label", "types", "rights")
_CHECK = ("name", "kind", "types", "severity", "config", "field_ids")


def manifest_settings(site: SiteSchema) -> dict[str, Any]:
    return {
        "site": {key: getattr(site, key) for key in ("slug", *_SITE)},
        "delivery": site.delivery,
        "embed": site.embed,
        "presentation": site.presentation.stored(),
        "roles": list(CustomRole.objects.filter(site_id=site.id).order_by("name").values(*_ROLE)),
        "approval_rules": [each.document() for each in site.approval_rules],
    }


def check_rows(site: SiteSchema) -> list[dict[str, Any]]:
    return list(Check.objects.filter(site_id=site.id).order_by("name").values(*_CHECK))


def restore_general_settings(actor: Actor, site: SiteSchema, manifest: Document) -> None:
    """Those that name no type."""
    presentation = parse(Presentation, manifest["presentation"]).model_dump(exclude=set(WEBSITE_ADDRESSES))
    update_site(actor, site, {key: manifest["site"][key] for key in _SITE} | presentation)


def restore_delivery(actor: Actor, site: SiteSchema, stored: Document, embed: Document) -> SiteSchema:
    """It is sent as an operator would send it, so that it is checked alike. A fact that was hidden stays so."""
    facts = [f"{name}.{field}" for name, each in site.types.items() for field in each.by_name]
    change = {"delivery": delivery_document(site, stored), "hide_facts": facts, "embed": embed}
    return update_site(actor, site, change)


def restore_roles(site: SiteSchema, rows: Sequence[Document]) -> None:
    """A role that the site already has under that name stays, with its members."""
    taken = {*BUILT_IN_ROLES, *CustomRole.objects.filter(site_id=site.id).values_list("name", flat=True)}
    for row in rows:
        role = CustomRole(site_id=site.id, **{column: row[column] for column in _ROLE})
        try:
            role_scope(role.types, role.rights)
            shown = role_document(site, role)
            parse(NewRole, {column: shown[column] for column in _ROLE})
        except Invalid as invalid:
            raise Invalid(invalid.under("roles")) from None
        if role.name not in taken:
            role.save()


def restore_approval_rules(actor: Actor, site: SiteSchema, documents: Sequence[Document]) -> None:
    for document in documents:
        try:
            create_approval_rule(actor, site, document, must_work=False)
        except Invalid as invalid:
            raise Invalid(invalid.under("approval_rules")) from None


def restore_check(site: SiteSchema, row: Document) -> None:
    name, kind = row["name"], CHECK_KINDS.get(row["kind"])
    if kind is None:
        raise Invalid.at(
            "checks",
            f"The check {quoted(name)} is of the kind {quoted(row['kind'])}, which this installation lacks. "
            "Add the app that defines it to REMIT_SETTINGS.",
        )
    if Check.objects.filter(site_id=site.id, name=name).exists():
        raise Invalid.at(
            "--site", f"The site and the export both have a check {quoted(name)}. Rename the site's."
        )
    try:
        parse(kind.Settings, row["config"])
    except Invalid as invalid:
        raise Invalid(invalid.under(f"checks.{name}")) from None
    Check.objects.create(site_id=site.id, **{column: row[column] for column in _CHECK})


def refuse_if_the_gate_would_be_skipped(site: SiteSchema) -> None:
    """Live versions are copied and not published, so the site's own checks and approval rules would not see them."""
    live = Entry.objects.filter(site=site.id, live__isnull=False)
    if not (live_types := set(live.values_list("content_type__name", flat=True).distinct())):
        return
    if names := list(Check.objects.filter(site_id=site.id, severity="block").values_list("name", flat=True)):
        raise Invalid.at(
            "--site",
            f"This export's live entries would skip the checks of {quoted(site.slug)}: {listed(names)}. "
            "Import it into a site with no `block` check, and add them afterwards.",
        )
    if rules := site.rules_for(live_types):
        raise Invalid.at(
            "--site",
            f"This export's live entries would skip the approval rules {listed(each.name for each in rules)}. "
            "Import it into a site with no rules, and add them afterwards.",
        )
