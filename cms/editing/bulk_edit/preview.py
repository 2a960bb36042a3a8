"""What a rule would do to the drafts, worked out in memory."""

import hashlib
from typing import Any

import orjson

from cms.admin.entry_titles import title_of, titles_in_changes, titles_of
from cms.changesets.proposals.rule_expansion import RuleExpansion
from cms.changesets.rules.rule import UNCHANGED
from cms.changesets.rules.stored_rules import StoredRule
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem
from cms.core.ids import ids_in
from cms.entries.actions import simulate_writes
from cms.entries.models import DraftOrLive
from cms.entries.reading.changed_parts import changed_parts
from cms.entries.writes import Update, base_number
from cms.schema.site_schema import SiteSchema

_ENTRIES_SHOWN, _FAILURES_SHOWN = 25, 10


class RulePreview:
    """Raises the problem of a rule that is wrong in itself. One that fails for some entries has `failures`."""

    def __init__(self, actor: Actor, site: SiteSchema, document: dict[str, Any]) -> None:
        self.actor, self.site = actor, site
        expansion = RuleExpansion(actor, site, [], [document])
        if not expansion.rules:
            raise expansion.problems_by_request({})[0]
        expanded = expansion.rules[0]
        updates = [
            Update(op.entry, base_number(op.base_version), op.data, edits=op.edits, message=op.message)
            for op in expansion.documents
        ]
        self._batch = batch = simulate_writes(actor, site, updates)
        self.failures = expanded.problems | {updates[at].entry: each for at, each in batch.problems.items()}
        self.writes = [updates[at] for at, written in batch.written.items() if written.changed]
        if unchanged := len(batch.written) - len(self.writes):
            expanded.skipped[UNCHANGED] = unchanged
        self.rule = StoredRule.of(expanded.rule, len(self.writes), expanded.skipped)
        shown = [document, [(each.entry, each.base_version) for each in self.writes]]
        # Saving sends it back, so that only what was previewed is written.
        self.fingerprint = hashlib.sha256(orjson.dumps(shown)).hexdigest()

    def context(self) -> dict[str, Any]:
        actor, site, entries = self.actor, self.site, []
        for write in self.writes[:_ENTRIES_SHOWN]:
            state = self._batch.states[write.entry]
            before, after = state.before_and_after(DraftOrLive.DRAFT)
            parts = changed_parts(actor, site, state.content_type, before, after)
            entries.append((state.id, title_of(actor, site, state.content_type, before or {}), parts))
        failures = [(key, words_of(each)) for key, each in list(self.failures.items())[:_FAILURES_SHOWN]]
        titles = titles_in_changes(actor, site, [part for *_, parts in entries for part in parts])
        return {
            "preview": self,
            "entries": entries,
            "more": len(self.writes) - len(entries),
            "failures": failures,
            "titles": titles | titles_of(actor, site, ids_in(f"{self.rule.sentence} {failures}")),
        }


def words_of(problem: Problem) -> str:
    """Without the paths, which are of a rule that the editor never sees."""
    if isinstance(problem, Invalid):
        return " ".join(each.message for each in problem.field_errors[:_FAILURES_SHOWN])
    return problem.detail
