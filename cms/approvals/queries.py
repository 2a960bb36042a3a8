from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.people.models import CustomRole
from cms.permissions.policy import decide
from cms.permissions.resources import Action, Resource
from cms.permissions.roles import BUILT_IN_ROLES, HeldRole
from cms.permissions.scope import Scopes
from cms.schema.approval_rule import ApprovalRule
from cms.schema.site_schema import SiteSchema
from cms.wording import did_you_mean, quoted


def list_approval_rules(actor: Actor, site: SiteSchema) -> dict[str, ApprovalRule]:
    actor.check(Action.MANAGE, site.resource)
    return {rule.name: rule for rule in site.approval_rules}


def find_approval_rule(actor: Actor, site: SiteSchema, name: str) -> ApprovalRule:
    rules = list_approval_rules(actor, site)
    if name not in rules:
        raise NotFound(
            f"The site {quoted(site.slug)} has no approval rule {quoted(name)}. {did_you_mean(name, rules)}"
        )
    return rules[name]


def site_roles(site: SiteSchema) -> dict[str, HeldRole]:
    """By name, every role that can be held in the site."""
    own = CustomRole.objects.filter(site_id=site.id).order_by("name")
    return BUILT_IN_ROLES | {each.name: each.held_in(site.slug) for each in own}


def role_may_approve(role: HeldRole, resource: Resource) -> bool:
    return decide(Scopes([role.scope]), Action.APPROVE, resource) is None
