"""Where a check engine plugs in. Without one, a change set meets only the checks that are always on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from cms.changesets.proposals.revision_findings import revision_findings
from cms.changesets.proposals.simulation import Simulation
from cms.core.actor import Actor
from cms.entries.readable import get_read_limit, get_readable_types, within_limit
from cms.entries.reading.snapshots import hidden_entry_ids
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_checks import built_in_findings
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


def hidden_in_batch(actor: Actor, batch: WriteBatch) -> set[str]:
    """The batch's entries that a read limit hides from the actor, those that it would create included."""
    types = {state.content_type for state in batch.states.values()}
    limits = {each: limit for each in types if (limit := get_read_limit(actor, each))}
    hidden = set()
    for state in batch.states.values() if limits else ():
        if limit := limits.get(state.content_type):
            draft = (state.was_draft or state.draft).data
            if limit.live_only or not within_limit(limit, state.content_type, state.id, draft):
                hidden.add(state.id)
    return hidden


def readable_findings(actor: Actor, simulation: Simulation, findings: Sequence[Finding]) -> list[Finding]:
    """Only those about entries and fields that the actor may read."""
    batch = simulation.batch
    seen = {each.id: each.seen for each in get_readable_types(actor, batch.site)}
    hidden = hidden_in_batch(actor, batch)
    linked = (each.target for each in findings if each.target)
    types = {each: target.content_type for each in linked if (target := batch.targets.get(each))}
    hidden_targets = hidden_entry_ids(actor, batch.site, types, or_live=True)

    def is_readable(finding: Finding) -> bool:
        state = batch.states.get(finding.entry or "")
        content_type = seen.get(state.content_type.id) if state and state.id not in hidden else None
        if content_type is None:
            return finding.entry is None
        if finding.fact:
            type_name, _, name = finding.fact.partition(".")
            source = seen.get(batch.site.types[type_name].id)
            if source is None or name not in source.by_name:
                return False
        return finding.field in content_type.by_name if finding.field else not content_type.has_hidden_fields

    return [finding for finding in findings if is_readable(finding) and finding.target not in hidden_targets]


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
