from typing import Any

from django.db.models import Q, QuerySet

from cms.checks.models import Check
from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.wording import did_you_mean, quoted


def list_checks(actor: Actor, site: SiteSchema) -> QuerySet[Check]:
    actor.check(Action.MANAGE, site.resource)
    return Check.objects.filter(site_id=site.id).order_by("name")


def find_check(actor: Actor, site: SiteSchema, name_or_id: str) -> Check:
    checks = list_checks(actor, site)
    if check := checks.filter(Q(id=name_or_id) | Q(name=name_or_id)).first():
        return check
    hint = did_you_mean(name_or_id, checks.values_list("name", flat=True))
    raise NotFound(f"The site {quoted(site.slug)} has no check {quoted(name_or_id)}. {hint}")


def check_document(site: SiteSchema, check: Check) -> dict[str, Any]:
    def today(name: str) -> list[str]:
        names = (site.field_names[each] for each in check.field_ids.get(name, ()) if each in site.field_names)
        return list(dict.fromkeys(names)) or [name]

    config = dict(check.config)
    if "field" in config:
        config["field"] = today(config["field"])[0]
    if "fields" in config:
        config["fields"] = [each for name in config["fields"] for each in today(name)]
    return {
        "id": check.id,
        "name": check.name,
        "kind": check.kind,
        "types": check.types,
        "severity": check.severity,
        "config": config,
    }
