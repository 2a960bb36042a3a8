"""A change set's approvals. Each is bound to the digest that its author saw."""

from collections.abc import Iterable

from cms.changesets.models import WITH_APPROVALS, ChangeSet, ChangeSetApproval
from cms.changesets.proposals.simulation import Simulation
from cms.core.actor import Author


def record_approvals(simulation: Simulation, approver: Author | None, digest: str) -> None:
    """Removes those of an earlier state of the set, and adds the approver's. The caller has checked `digest`."""
    change_set = simulation.change_set
    change_set.digest = digest
    if change_set.status in WITH_APPROVALS:
        change_set.approvals.exclude(digest__in=simulation.valid_digests).delete()
    add_approvals(change_set, [approver] if approver else [], digest)


def add_approvals(change_set: ChangeSet, approvers: Iterable[Author], digest: str) -> None:
    """Each takes the place of that person's earlier one."""
    ChangeSetApproval.objects.bulk_create(
        [ChangeSetApproval(change_set=change_set, digest=digest, **each.columns()) for each in approvers],
        update_conflicts=True,
        unique_fields=["change_set", "author_id"],
        update_fields=["digest"],
    )


def approved_digest(simulation: Simulation) -> str:
    """The digest of an approval that still counts, or "" if the set has changed since every one."""
    standing = simulation.change_set.approvals.filter(digest__in=simulation.valid_digests).first()
    return standing.digest if standing else ""
