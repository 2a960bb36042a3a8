"""Running a site's checks on what a batch would put live."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from cms.checks.kinds.base import KINDS, CannotTell, CheckKind, Flag, Occasion
from cms.checks.models import Check
from cms.checks.subjects import Subject
from cms.core.actor import Actor
from cms.core.shapes import parse
from cms.entries.models import View
from cms.entries.readable import matches_clauses, readable_in
from cms.entries.reading.snapshots import hidden_entry_ids
from cms.entries.writing.batch import Batch
from cms.entries.writing.going_live import Finding
from cms.wording import quoted

logger = logging.getLogger(__name__)
MOST_FLAGS = 5000


@dataclass(frozen=True)
class Outcome:
    # running, passed, failed or error
    status: str
    flags: Sequence[Flag] = field(default_factory=list)
    # The error may go away by itself.
    passing: bool = False


@dataclass(frozen=True)
class Trial:
    """One check, and the entries that it applies to."""

    check: Check
    occasion: Occasion
    subjects: Sequence[Subject]

    @property
    def is_slow(self) -> bool:
        return self.check.kind in KINDS and KINDS[self.check.kind].slow

    def seen_by(self, actor: Actor) -> "Trial":
        """Run on this, a check can tell the actor nothing that it may not read."""
        return replace(self, subjects=[each.seen_by(actor) for each in self.subjects_readable_by(actor)])

    def subjects_readable_by(self, actor: Actor) -> list[Subject]:
        site = self.occasion.site
        limits = {each.id: each.limit for each in readable_in(actor, site)}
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

    def run(self, ask: Callable[[CheckKind], Iterable[Flag]] | None = None) -> Outcome:
        """Whatever goes wrong inside a check is an error, never a pass."""
        flags: list[Flag] = []
        try:
            kind = self._kind()
            for flag in islice(ask(kind) if ask else kind.review(self.subjects), MOST_FLAGS):
                flags.append(flag)
        except CannotTell as trouble:
            reason, passing = str(trouble), trouble.passing
        except Exception:
            logger.exception("The check %r failed to run.", self.check.name)
            reason, passing = "It broke, and the server's log has the cause.", False
        else:
            return Outcome("failed" if flags else "passed", flags)
        # What it found before the trouble stands, or trouble would buy a second opinion.
        unfinished = Flag(f"The check {quoted(self.check.name)} reached no verdict. {reason}")
        return Outcome("failed" if flags else "error", [*flags, unfinished], passing and not flags)

    def findings(self, outcome: Outcome) -> list[Finding]:
        names, check = self.occasion.site.field_names, self.check
        return [
            Finding(check.name, flag.message, flag.entry, names.get(flag.field or ""), check.severity)
            for flag in outcome.flags
        ]

    def _kind(self) -> CheckKind:
        if (kind := KINDS.get(self.check.kind)) is None:
            raise CannotTell(f"Its kind, {quoted(self.check.kind)}, is not installed.")
        return kind(parse(kind.Settings, self.check.config), self.occasion, self.check.field_ids)


def trials_of(batch: Batch, occasion: Occasion) -> list[Trial]:
    checks = list(Check.objects.filter(site_id=batch.site.id).order_by("name"))
    if not checks:
        return []
    subjects = [
        Subject(state.id, state.content_type, *state.before_and_after(View.LIVE), state.was_draft is None)
        for state in sorted(batch.touched, key=lambda state: state.index)
        if state.publications and (state.was_live or state.live)
    ]
    trials = (
        Trial(check, occasion, [s for s in subjects if not check.types or s.content_type.name in check.types])
        for check in checks
    )
    return [trial for trial in trials if trial.subjects]
