"""Who has approved a change set, who wrote it, and whose approval the site's rules still ask for."""

from collections.abc import Iterable
from functools import cached_property

from cms.changesets.proposals.simulation import Simulation
from cms.changesets.review.draft_authors import draft_author_ids
from cms.changesets.review.end_approvals import proposer_ids
from cms.changesets.review.rights import may_decide
from cms.core.actor import Person
from cms.entries.writing.approval_gate import Approver, RuleTally, tally_approvals
from cms.entries.writing.citing_types import ruled_types_citing, ruled_types_citing_type
from cms.people.held_roles import current_person
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema


class RequiredApprovals:
    """For an unfinished set. It asks the database nothing unless a rule applies."""

    def __init__(self, site: SiteSchema, simulation: Simulation, *, is_planned: bool = False) -> None:
        """`is_planned` marks a sale's end, for which a revert that somebody had asked for may be used."""
        self.site, self.simulation, self.is_planned = site, simulation, is_planned

    @cached_property
    def type_names(self) -> set[str]:
        """The types whose live entries or whose definitions it changes, also by way of a cited fact."""
        moved = {state.content_type.name for state in self.simulation.batch.touched if state.publications}
        moved.update(ruled_types_citing(self.simulation.batch))
        plan, operations = self.simulation.plan, self.simulation.operations
        # One that is in conflict moves nothing yet, but will once that is settled.
        stuck = (operations[index] for index in plan.problems)
        defined = {each.new.name for each in plan.revisions.values()}
        moved.update(*(ruled_types_citing_type(self.site, name) for name in defined))
        later = (each for each in stuck if each.payload.get("target") != "draft")
        return moved | defined | self.restated_types | {each.type_name for each in later}

    @cached_property
    def restated_types(self) -> set[str]:
        """A sale's value that is set again moves nothing now, but stays live when that sale ends."""
        return {each.type_name for each in self.simulation.operations if "restated" in each.payload}

    @cached_property
    def applies(self) -> bool:
        return bool(self.site.approval_rules and self.site.rules_for(self.type_names))

    @cached_property
    def approvers(self) -> list[Approver]:
        """Those who approved the set as it now is, and still may."""
        if not self.applies:
            return []
        standing = self.simulation.change_set.approvals.filter(
            digest__in=self.simulation.valid_digests, author_kind="person"
        )
        people = (current_person(each.author) for each in standing)
        return [self.as_approver(each) for each in people if each and self._may_approve(each)]

    @cached_property
    def tallies(self) -> list[RuleTally]:
        return tally_approvals(self.site, self.type_names, self.approvers) if self.applies else []

    @property
    def unmet(self) -> list[RuleTally]:
        return [each for each in self.tallies if each.missing]

    def as_approver(self, person: Person) -> Approver:
        return Approver(person, person.author.id in self._author_ids)

    def has_approved(self, person: Person) -> bool:
        return any(each.person.author.id == person.author.id for each in self.approvers)

    def would_count(self, person: Person, tallies: Iterable[RuleTally] | None = None) -> bool:
        """Whether this person's approval is one of those that are missing."""
        return (
            not self.has_approved(person)
            and self._may_approve(person)
            and any(
                each.accepts(self.as_approver(person))
                for each in (self.unmet if tallies is None else tallies)
            )
        )

    def is_met_with(self, person: Person) -> bool:
        """Whether this person could publish now, since publishing gives their own approval."""
        return all(each.missing == 1 and self.would_count(person, [each]) for each in self.unmet)

    def _may_approve(self, person: Person) -> bool:
        return may_decide(person, self.simulation, Action.APPROVE)

    @cached_property
    def _author_ids(self) -> set[str | None]:
        operations, change_set = self.simulation.operations, self.simulation.change_set
        is_planned_end = self.is_planned or (change_set.is_reversal and change_set.author_kind == "system")
        ended = change_set.reversal.reverts if is_planned_end else None
        if ended and self.is_planned:
            return {*proposer_ids(ended), *draft_author_ids(self.simulation)}
        return {
            *(proposer_ids(ended) if ended else ()),
            change_set.author_id,
            *(each.author_id for each in operations),
            *(each.started_by_id for each in operations),
            *draft_author_ids(self.simulation),
        }
