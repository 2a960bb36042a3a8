"""Running a site's checks on what a batch would put live."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from cms.checks.kinds.base import CHECK_KINDS, CannotTell, CheckContext, CheckKind, Flag
from cms.checks.models import Check
from cms.checks.subjects import FieldChange, Subject
from cms.core.actor import Actor
from cms.core.shapes import parse
from cms.entries.models import DraftOrLive
from cms.entries.readable import get_readable_types, matches_clauses
from cms.entries.reading.snapshots import hidden_entry_ids
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.findings import Finding
from cms.wording import quoted

logger = logging.getLogger(__name__)
MAX_FLAGS = 5000


@dataclass(frozen=True)
class CheckResult:
    # running, passed, failed or error
    status: str
    flags: Sequence[Flag] = field(default_factory=list)
    # The error may go away by itself.
    retryable: bool = False


@dataclass(frozen=True)
class CheckRun:
    """One check, and the entries that it applies to."""

    check: Check
    context: CheckContext
    subjects: Sequence[Subject]

    @property
    def is_slow(self) -> bool:
        return self.check.kind in CHECK_KINDS and CHECK_KINDS[self.check.kind].slow

    def seen_by(self, actor: Actor) -> "CheckRun":
        """A copy without what the actor may not read, so that the check's findings cannot reveal any of it."""
        subjects = [each.seen_by(actor) for each in self.subjects_readable_by(actor)]
        return replace(self, subjects=subjects, context=replace(self.context, reader=actor))

    def subjects_readable_by(self, actor: Actor) -> list[Subject]:
        site = self.context.site
        limits = {each.id: each.limit for each in get_readable_types(actor, site)}
        subjects = [each for each in self.subjects if each.content_type.id in limits]
        hidden = hidden_entry_ids(actor, site, {each.entry: each.content_type for each in subjects})

        def is_readable(subject: Subject) -> bool:
            limit, shown = limits[subject.content_type.id], (subject.before, subject.after)
            return limit is None or (
                not limit.live_only
                and subject.entry not in hidden
                and all(
                    matches_clauses(subject.content_type, limit.where, each)
                    for each in shown
                    if each is not None
                )
            )

        return list(filter(is_readable, subjects))

    def run(self, ask: Callable[[CheckKind], Iterable[Flag]] | None = None) -> CheckResult:
        """Whatever goes wrong inside a check is an error, never a pass."""
        flags: list[Flag] = []
        try:
            kind = self._kind()
            for flag in islice(ask(kind) if ask else kind.review(self.subjects), MAX_FLAGS):
                flags.append(flag)
        except CannotTell as trouble:
            reason, retryable = str(trouble), trouble.retryable
        except Exception:
            logger.exception("The check %r failed to run.", self.check.name)
            reason, retryable = "It broke, and the server's log has the cause.", False
        else:
            return CheckResult("failed" if flags else "passed", flags)
        # Flags raised before the error still count. Otherwise provoking an error would get the change judged again.
        unfinished = Flag(f"The check {quoted(self.check.name)} reached no verdict. {reason}")
        return CheckResult("failed" if flags else "error", [*flags, unfinished], retryable and not flags)

    def measured(self) -> list[tuple[str, FieldChange]]:
        """The changes that it bounds, each with its entry. A check that breaks measures nothing."""
        found: list[tuple[str, FieldChange]] = []

        def collect(kind: CheckKind) -> list[Flag]:
            if type(kind).measures is not CheckKind.measures:
                found.extend((s.entry, c) for s in self.subjects for c in s.changes() if kind.measures(c))
            return []

        return found if self.run(collect).status == "passed" else []

    def findings(self, outcome: CheckResult) -> list[Finding]:
        names, check = self.context.site.field_names, self.check
        return [
            Finding(
                check.name,
                flag.message,
                flag.entry,
                names.get(flag.field or ""),
                check.severity,
                target=flag.target,
                fact=flag.fact,
            )
            for flag in outcome.flags
        ]

    def _kind(self) -> CheckKind:
        if (kind := CHECK_KINDS.get(self.check.kind)) is None:
            raise CannotTell(f"Its kind, {quoted(self.check.kind)}, is not installed.")
        return kind(parse(kind.Settings, self.check.config), self.context, self.check.field_ids)


def subjects_of_batch(batch: WriteBatch) -> list[Subject]:
    return [
        Subject(
            state.id, state.content_type, *state.before_and_after(DraftOrLive.LIVE), state.was_draft is None
        )
        for state in sorted(batch.touched, key=lambda state: state.index)
        if state.publications and (state.was_live or state.live)
    ]


def check_runs_for_batch(batch: WriteBatch, context: CheckContext) -> list[CheckRun]:
    checks = list(Check.objects.filter(site_id=batch.site.id).order_by("name"))
    if not checks:
        return []
    subjects = subjects_of_batch(batch)
    check_runs = (_check_run(check, replace(context, types=check.types), subjects) for check in checks)
    return [check_run for check_run in check_runs if check_run.subjects]


def _check_run(check: Check, context: CheckContext, subjects: Sequence[Subject]) -> CheckRun:
    follows_facts = check.kind in CHECK_KINDS and CHECK_KINDS[check.kind].follows_facts
    own = [
        s
        for s in subjects
        if context.names_type(s.content_type.name) or (follows_facts and s.content_type.entity)
    ]
    return CheckRun(check, context, own)
