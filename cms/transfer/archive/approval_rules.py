"""A site's approval rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from cms.approvals.actions import create_approval_rule
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.entries.models import Entry
from cms.schema.site_schema import SiteSchema
from cms.wording import listed


def refuse_if_approval_would_be_skipped(site: SiteSchema) -> None:
    """Live versions are copied and not published, so the gate to live would not see them."""
    if not site.approval_rules:
        return
    live = Entry.objects.filter(site=site.id, live__isnull=False)
    if rules := site.rules_for(set(live.values_list("content_type__name", flat=True).distinct())):
        raise Invalid.at(
            "--site",
            f"This export's live entries would skip the approval rules {listed(each.name for each in rules)}. "
            "Import it into a site with no rules, and add them afterwards.",
        )


def restore_approval_rules(actor: Actor, site: SiteSchema, documents: Sequence[Mapping[str, Any]]) -> None:
    for document in documents:
        try:
            create_approval_rule(actor, site, document, must_work=False)
        except Invalid as invalid:
            raise Invalid(invalid.under("approval_rules")) from None
