"""What a set's page says of approvals: who has given theirs, and who still must."""

from dataclasses import dataclass
from functools import cached_property

from cms.changesets.models import ChangeSetApproval
from cms.changesets.queries import ChangeSetReader
from cms.core.actor import Person
from cms.entries.writing.approval_gate import RuleTally
from cms.people.held_roles import people_in_site


@dataclass(frozen=True)
class ApprovalCard:
    review: ChangeSetReader

    @cached_property
    def given(self) -> list[tuple[ChangeSetApproval, bool]]:
        """Each with whether it counts."""
        tallies = self.review.rule_tallies
        counted = {each.person.author.id for tally in tallies for each in tally.counted}
        return [(each, not tallies or each.author_id in counted) for each in self.review.approvals]

    @cached_property
    def rules(self) -> list[tuple[RuleTally, list[str]]]:
        """Each with the names of those whose approval it would count."""
        review, required = self.review, self.review.required_approvals
        people = people_in_site(review.site.id) if self.is_waiting else []
        return [
            (
                tally,
                [each.author.name for each in people if required.would_count(each, [tally])],
            )
            for tally in review.rule_tallies
        ]

    @property
    def is_waiting(self) -> bool:
        return any(each.missing for each in self.review.rule_tallies)

    @property
    def waits_for_reader(self) -> bool:
        reader = self.review.actor
        return (
            self.is_waiting
            and isinstance(reader, Person)
            and self.review.required_approvals.would_count(reader)
        )

    @property
    def stops_reader(self) -> bool:
        """Whether the rules would refuse this reader's Publish."""
        reader = self.review.actor
        return self.is_waiting and not (
            isinstance(reader, Person) and self.review.required_approvals.is_met_with(reader)
        )

    @property
    def reader_has_approved(self) -> bool:
        return any(each.author_id == self.review.actor.author.id for each in self.review.approvals)
