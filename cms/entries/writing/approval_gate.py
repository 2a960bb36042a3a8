"""The part of the gate to live that counts approvals against a site's approval rules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from cms.core.actor import Person
from cms.core.errors import ApprovalRequired
from cms.permissions.resources import Action, Resource
from cms.schema.approval_rule import ApprovalRule
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


@dataclass(frozen=True)
class Approver:
    """A person as they are today, and whether they wrote any of the change."""

    person: Person
    is_author: bool


@dataclass(frozen=True)
class RuleTally:
    """How far one change is with one rule."""

    rule: ApprovalRule
    # The change's types that the rule covers.
    types: Sequence[Resource]
    approvers: Sequence[Approver]

    def accepts(self, approver: Approver) -> bool:
        role = approver.person.role_in(self.types[0].site or "")
        return (
            role is not None
            and (not self.rule.roles or role.name in self.rule.roles)
            and not (self.rule.not_author and approver.is_author)
            and all(approver.person.can(Action.APPROVE, each) for each in self.types)
        )

    @property
    def counted(self) -> list[Approver]:
        return [each for each in self.approvers if self.accepts(each)]

    @property
    def missing(self) -> int:
        return max(self.rule.approvals - len(self.counted), 0)

    @property
    def still_needed(self) -> str:
        return self.rule.asks_for(self.missing)

    @property
    def sentence(self) -> str:
        still = "still " if self.counted else ""
        return f"The rule {quoted(self.rule.name)} {still}needs {self.still_needed}."

    def document(self) -> dict[str, Any]:
        return {
            "rule": self.rule.name,
            "roles": list(self.rule.roles),
            "not_author": self.rule.not_author,
            "needed": self.rule.approvals,
            "missing": self.missing,
            "approved_by": [each.person.author.document() for each in self.counted],
        }


def tally_approvals(
    site: SiteSchema, type_names: Collection[str], approvers: Sequence[Approver]
) -> list[RuleTally]:
    return [
        RuleTally(rule, [Resource(site.slug, name) for name in type_names if rule.covers(name)], approvers)
        for rule in site.rules_for(type_names)
    ]


def check_approvals(
    site: SiteSchema, type_names: Collection[str], approvers: Sequence[Approver], *, in_change_set: bool
) -> None:
    if unmet := [each for each in tally_approvals(site, type_names, approvers) if each.missing]:
        advice = "" if in_change_set else " Propose the change in a change set, and submit that for review."
        raise ApprovalRequired(
            f"Nothing went live. {' '.join(each.sentence for each in unmet)}{advice}",
            rule=unmet[0].rule.name,
            rules=[each.document() for each in unmet],
        )
