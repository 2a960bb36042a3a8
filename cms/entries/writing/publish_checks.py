"""The checks that run on whatever is about to go live: the built-in ones, and those that a site has configured."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from cms.core.actor import Actor
from cms.core.errors import ChecksFailed, ChecksRunning
from cms.core.locks.prepare_and_retry import PreparationNeeded
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.fact_findings import fact_findings
from cms.entries.writing.findings import Finding
from cms.entries.writing.link_findings import link_findings
from cms.entries.writing.markup_findings import markup_findings
from cms.entries.writing.readable_findings import as_told_to_publisher
from cms.entries.writing.schema_findings import schema_findings
from cms.wording import counted, quoted

_FINDINGS_IN_DETAIL = 3
_FINDINGS_IN_PROBLEM = 200


def override_record(reason: str | None, findings: Sequence[Finding]) -> dict[str, Any]:
    """What an event keeps of an override: the reason, and the findings that it passed."""
    if not (reason and findings):
        return {}
    return {
        "override": reason,
        "overridden": [each.document() for each in findings[:_FINDINGS_IN_PROBLEM]],
        "overridden_count": len(findings),
    }


# Each is given the batch and the id of the change set being published, if any.
Guard = Callable[[WriteBatch, str | None], Iterable[Finding]]
GUARDS: list[Guard] = []


def check_going_live(
    batch: WriteBatch, change_set: str | None, override: str | None, shown: Collection[str] | None = None
) -> list[Finding]:
    """Returns the findings that the override let pass. With `shown`, it passes only those of these ids."""
    if not any(state.publications for state in batch.touched):
        return []
    blocking = blocking_findings(batch, change_set)
    ids = None if shown is None else set(shown)
    if standing := [
        each for each in blocking if not (override and each.overridable and (ids is None or each.id in ids))
    ]:
        standing = as_told_to_publisher(batch, standing)
        first = " ".join(
            f"{quoted(each.check)} on entry {quoted(each.entry)}: {each.message}"
            if each.entry
            else each.message
            for each in standing[:_FINDINGS_IN_DETAIL]
        )
        may_override = all(each.overridable for each in standing)
        if all(each.unfinished for each in standing):
            skip = "The override does not cover it." if override else "A reason in `override` skips it."
            raise _still_running(f"Nothing was published yet. {first} {skip}", standing)
        count = counted(len(standing), "finding")
        if override and may_override:
            cause = f"{count} that came up after the override was given. {first} Review it again"
        else:
            cause = f"{count}. {first} Fix that{', or give a reason in `override`' if may_override else ''}"
        raise ChecksFailed(
            f"Nothing was published, because of {cause}.",
            findings=[each.document() for each in standing[:_FINDINGS_IN_PROBLEM]],
        )
    return blocking


def blocking_findings(batch: WriteBatch, change_set: str | None) -> list[Finding]:
    return [each for each in all_findings(batch, change_set, notes=False) if each.severity == "block"]


def all_findings(batch: WriteBatch, change_set: str | None, *, notes: bool = True) -> list[Finding]:
    return [
        *built_in_findings(batch, notes=notes),
        *(each for guard in GUARDS for each in guard(batch, change_set)),
    ]


def _still_running(detail: str, findings: list[Finding]) -> ChecksRunning:
    documents = [each.document() for each in findings]
    if steps := [each.finish for each in findings if each.finish]:
        return PreparationNeeded(detail, lambda: [step() for step in steps], findings=documents)
    return ChecksRunning(detail, findings=documents)


def built_in_findings(
    batch: WriteBatch, reader: Actor | None = None, *, notes: bool = True
) -> Iterator[Finding]:
    """Their messages are for `reader`, or else for the batch's actor. `notes` adds those that block nothing."""
    yield from schema_findings(batch)
    yield from link_findings(batch)
    yield from fact_findings(batch, reader or batch.actor)
    yield from markup_findings(batch, notes=notes)
