"""Adding, changing and removing approval rules."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction

from cms.approvals.queries import find_approval_rule, role_may_approve, site_roles
from cms.approvals.shapes import ApprovalRuleChange, NewApprovalRule
from cms.core.actor import Actor
from cms.core.errors import DuplicateValue, FieldError, Invalid, TooLarge
from cms.core.events import NewEvent, before_and_after, record_events, register_event
from cms.core.models import Site
from cms.core.shapes import parse
from cms.permissions.resources import Resource
from cms.schema.approval_rule import ApprovalRule
from cms.schema.site_schema import SiteSchema, invalidate_site_cache
from cms.sites.actions import lock_settings
from cms.wording import did_you_mean, listed, quoted

CREATED = register_event("approval_rule.created", "added an approval rule")
UPDATED = register_event("approval_rule.updated", "changed an approval rule")
DELETED = register_event("approval_rule.deleted", "removed an approval rule")
APPROVAL_RULES_PER_SITE = 100


@transaction.atomic
def create_approval_rule(
    actor: Actor, site: SiteSchema, document: Any, *, must_work: bool = True
) -> ApprovalRule:
    """A rule from an export need not work. It holds changes back until someone mends it, as it did there."""
    site = lock_settings(actor, site)
    if len(site.approval_rules) >= (limit := APPROVAL_RULES_PER_SITE):
        raise TooLarge(f"A site has at most {limit} approval rules.", limit=limit)
    rule = _parse_rule(actor, site, document, must_work=must_work)
    _replace(CREATED, actor, site, None, rule)
    return rule


@transaction.atomic
def update_approval_rule(actor: Actor, site: SiteSchema, name: str, document: Any) -> ApprovalRule:
    site = lock_settings(actor, site)
    old = find_approval_rule(actor, site, name)
    sent = parse(ApprovalRuleChange, document).model_dump(exclude_unset=True)
    rule = _parse_rule(actor, site, old.document() | sent)
    if rule != old:
        _replace(UPDATED, actor, site, old, rule)
    return rule


@transaction.atomic
def delete_approval_rule(actor: Actor, site: SiteSchema, name: str) -> None:
    site = lock_settings(actor, site)
    _replace(DELETED, actor, site, find_approval_rule(actor, site, name), None)


def _parse_rule(actor: Actor, site: SiteSchema, document: Any, *, must_work: bool = True) -> ApprovalRule:
    new = parse(NewApprovalRule, document)
    types, roles = tuple(dict.fromkeys(new.types)), tuple(dict.fromkeys(new.roles))
    rule = ApprovalRule(new.name, types, new.approvals, roles, new.not_author)
    if must_work and (field_error := next(_reasons_it_cannot_work(actor, site, rule), None)):
        raise Invalid([field_error])
    return rule


def _reasons_it_cannot_work(actor: Actor, site: SiteSchema, rule: ApprovalRule) -> Iterator[FieldError]:
    known, roles = [each.name for each in actor.readable_types(site)], site_roles(site)
    for name in rule.types:
        if name not in known:
            yield FieldError("types", f"There is no type {quoted(name)}. {did_you_mean(name, known)}")
    covered, approvable = rule.types or known, set()
    for role in rule.roles:
        if role not in roles:
            yield FieldError("roles", f"There is no role {quoted(role)}. {did_you_mean(role, roles)}")
            return
        own = {name for name in covered if role_may_approve(roles[role], Resource(site.slug, name))}
        if covered and not own:
            yield FieldError(
                "roles",
                f"The role {quoted(role)} may not approve {listed(covered)}. Grant it `approve`, or choose another.",
            )
        approvable |= own
    if rule.roles and (left := [name for name in covered if name not in approvable]):
        yield FieldError(
            "roles",
            f"None of these roles may approve {listed(left)}, which could then never go live. "
            "Grant one of them `approve`, or name fewer types.",
        )


def _replace(
    event: str, actor: Actor, site: SiteSchema, old: ApprovalRule | None, new: ApprovalRule | None
) -> None:
    rules = {each.name: each for each in site.approval_rules if each is not old}
    if new:
        if new.name in rules:
            raise DuplicateValue(f"This site already has an approval rule {quoted(new.name)}.", field="name")
        rules[new.name] = new
    Site.objects.filter(id=site.id).update(approval_rules=[rules[name].document() for name in sorted(rules)])
    invalidate_site_cache(site.id)
    before, after = (each.document() if each else {} for each in (old, new))
    details = {"rule": (before | after)["name"], "before": {}, "after": {}} | before_and_after(before, after)
    record_events(NewEvent(event, actor.author, site.id, details=details))
