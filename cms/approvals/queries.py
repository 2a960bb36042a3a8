from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.permissions.resources import Action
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
