"""Where a check engine plugs in. Without one, a change set meets only the checks that are always on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from cms.changesets.proposals.revision_findings import revision_findings
from cms.changesets.proposals.simulation import Simulation
from cms.core.actor import Actor
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_checks import built_in_findings
from cms.entries.writing.readable_findings import readable_among
from cms.schema.site_schema import SiteSchema

_WORST_FIRST = ("failed", "error", "running", "withheld", "passed")


@dataclass(frozen=True)
class CheckReport:
    # One of `_WORST_FIRST`.
    status: str
    findings: Sequence[Finding]
    # The names of the checks that have not answered yet.
    awaited: Sequence[str] = ()

    @property
    def is_hopeless(self) -> bool:
        """Whether no reason would get it published as it stands."""
        return any(each.severity == "block" and not each.overridable for each in self.findings)

    @property
    def blocking_ids(self) -> list[str]:
        """What an override that is given on sight of this report passes."""
        waiting = (Finding(name, "", unfinished=True) for name in self.awaited)
        return [each.id for each in (*self.findings, *waiting) if each.severity == "block"]


def readable_findings(actor: Actor, simulation: Simulation, findings: Sequence[Finding]) -> list[Finding]:
    return list(filter(readable_among(actor, simulation.batch, findings), findings))


def get_check_report(actor: Actor, simulation: Simulation) -> CheckReport:
    """A change set's `checks` and `findings`, as the actor may know them. The worst status counts."""
    built_in = readable_findings(actor, simulation, list(built_in_findings(simulation.batch, actor)))
    built_in += revision_findings(actor, simulation)
    reports = [
        CheckReport("failed" if any(each.severity == "block" for each in built_in) else "passed", built_in)
    ]
    reports += [report for reporter in REPORTERS for report in reporter(actor, simulation)]
    status = min((each.status for each in reports), key=_WORST_FIRST.index)
    return CheckReport(
        status,
        [finding for each in reports for finding in each.findings],
        [name for each in reports for name in each.awaited],
    )


# Each adds to a change set's report, and tells the actor only what it may know.
REPORTERS: list[Callable[[Actor, Simulation], Iterable[CheckReport]]] = []
# Called in the transaction, whenever a set is submitted or a submitted one changes.
AFTER_SUBMITTING: list[Callable[[SiteSchema, Simulation], None]] = []
