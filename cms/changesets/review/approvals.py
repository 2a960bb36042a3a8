"""A change set's approvals. Each is bound to the digest that its author saw."""

from cms.changesets.models import WITH_APPROVALS, ChangeSetApproval
from cms.changesets.proposals.simulation import Simulation
from cms.core.actor import Author


def record_approvals(simulation: Simulation, approver: Author | None, digest: str) -> None:
    """Removes those of an earlier state of the set, and adds the approver's. The caller has checked `digest`."""
    change_set = simulation.change_set
    change_set.digest = digest
    if change_set.status in WITH_APPROVALS:
        change_set.approvals.exclude(digest__in=simulation.valid_digests).delete()
    if approver:
        ChangeSetApproval.objects.bulk_create(
            [ChangeSetApproval(change_set=change_set, digest=digest, **approver.columns())],
            update_conflicts=True,
            unique_fields=["change_set", "author_id"],
            update_fields=["digest"],
        )


def approved_digest(simulation: Simulation) -> str:
    """The digest of an approval that still counts, or "" if the set has changed since every one."""
    standing = simulation.change_set.approvals.filter(digest__in=simulation.valid_digests).first()
    return standing.digest if standing else ""
