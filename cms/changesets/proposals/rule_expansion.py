"""Turning the rules in a request into ordinary updates, and those updates' problems into the rule's."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from cms.changesets.models import ChangeOperation
from cms.changesets.payloads import payload_paths
from cms.changesets.rules.rule import EntryUpdate, Rule
from cms.changesets.rules.shapes import UpdateWhereOp
from cms.changesets.shapes import UpdateOp
from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Denied, FieldError, Invalid, Problem, TooLarge, VersionConflict
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.shapes import parse
from cms.entries.reading.serializing import entry_title
from cms.entries.reading.snapshots import load_snapshots
from cms.entries.writing.batch_errors import most_pressing
from cms.schema.site_schema import SiteSchema
from cms.wording import counted, quoted

_ENTRIES_NAMED = 5
_CHARACTERS_OF_AN_ENTRY = 2000
_SPLIT = "Split the work: narrow the filter, and put each part in a change set of its own."


@dataclass
class ExpandedRule:
    rule: Rule
    # Its place in the set's `rules`.
    number: int
    skipped: Counter[str] = field(default_factory=Counter)
    # By entry: where a formula has no result.
    problems: dict[str, Problem] = field(default_factory=dict)


class RuleExpansion:
    """`documents` are the request's, with each rule's updates in its place. `origins` are their request indexes."""

    def __init__(
        self,
        actor: Actor,
        site: SiteSchema,
        existing: Sequence[ChangeOperation],
        sent: Sequence[Any],
        rule_count: int = 0,
    ) -> None:
        self.actor, self.site, self.existing, self.sent = actor, site, existing, sent
        self.documents: list[Any] = []
        self.origins: list[int] = []
        # By request index, as are the problems.
        self.rules: dict[int, ExpandedRule] = {}
        self._problems: dict[int, Problem] = {}
        self._bytes_read = self._bytes_asked = 0
        if rule_count + sum(map(_is_rule, sent)) > (limit := limits.RULES_PER_CHANGE_SET):
            raise TooLarge(f"A change set may hold at most {limit} rules. Split it.", limit=limit)
        expect_heavy_work(lambda: len(existing) + sum(map(_weight, sent)))
        for index, document in enumerate(sent):
            try:
                added = self._expand(index, rule_count) if _is_rule(document) else [document]
            except Problem as problem:
                self._problems[index] = problem
            else:
                self.documents += added
                self.origins += [index] * len(added)

    def rule_of(self, place: int) -> ExpandedRule | None:
        return self.rules.get(self.origins[place])

    def problems_by_request(self, by_place: Mapping[int, Problem]) -> dict[int, Problem]:
        problems = dict(self._problems)
        for place, problem in by_place.items():
            if expanded := self.rule_of(place):
                expanded.problems[self.documents[place].entry] = problem
            else:
                problems[self.origins[place]] = problem
        return problems | {
            index: self._one_problem(each) for index, each in self.rules.items() if each.problems
        }

    def _expand(self, index: int, rule_count: int) -> list[UpdateOp]:
        rule = Rule(self.actor, self.site, parse(UpdateWhereOp, self.sent[index]))
        self._check_type_stays(rule)
        expect_heavy_work(len(self.documents) + len(rule.entry_ids))
        expanded = ExpandedRule(rule, rule_count + len(self.rules))
        written, updates = self._written_earlier(rule), []
        sources = {each.source.key: each.source.field for each in rule.formulas}
        sent_bytes = len(orjson.dumps(rule.op.message))
        for entry, version, data in rule.drafts():
            try:
                if entry in written and (replaced := written[entry] & sources.keys()):
                    raise _source_already_changed(entry, sources[min(replaced)].name)
                update = rule.update_for(data)
            except Problem as problem:
                expanded.problems[entry] = problem
                continue
            if rule.seen.has_hidden_fields:
                # A refusal must not tell of the size of hidden values.
                data = {key: value for key, value in data.items() if key in rule.seen.by_id}
            self._bytes_read += len(orjson.dumps(data))
            if isinstance(update, EntryUpdate):
                self._bytes_asked += sent_bytes + len(orjson.dumps(update.data))
                self._bytes_asked += sum(len(edit.find) + len(edit.replace) for edit in update.edits)
                updates.append(
                    UpdateOp(
                        op="update",
                        entry=entry,
                        base_version=version,
                        data=update.data,
                        edits=update.edits,
                        mode="patch",
                        target="both",
                        message=rule.op.message,
                    )
                )
            else:
                expanded.skipped[update] += 1
            self._check_bytes()
        self._check_room(len(updates), later=sum(not _is_rule(each) for each in self.sent[index + 1 :]))
        self.rules[index] = expanded
        return updates

    def _check_type_stays(self, rule: Rule) -> None:
        name = rule.content_type.name
        definitions = (each.get("definition") for each in self.sent if isinstance(each, dict))
        if any(each.op == "define" and each.type_name == name for each in self.existing) or any(
            isinstance(each, dict) and each.get("name") == name for each in definitions
        ):
            raise Invalid.at("type", f"This change set revises {quoted(name)}. Put the rule in a later one.")

    def _written_earlier(self, rule: Rule) -> dict[str, set[tuple[str, str]]]:
        """By entry, the field ids and locales that the set's earlier operations write."""
        written: dict[str, set[tuple[str, str]]] = defaultdict(set)
        if not rule.formulas:
            return written
        for operation in self.existing:
            written[operation.entry_id or ""].update(payload_paths(operation.payload))
        for document in self.documents:
            try:
                update = document if isinstance(document, UpdateOp) else parse(UpdateOp, document)
            except Invalid:
                continue
            edited = [(edit.field, {edit.locale or self.site.default_locale: None}) for edit in update.edits]
            for name, value in (*update.data.items(), *edited):
                if known := rule.seen.by_name.get(name):
                    locales = value if isinstance(value, dict) else self.site.locales
                    written[update.entry].update(
                        (known.id, each) for each in (locales if known.localized else [""])
                    )
        return written

    def _check_bytes(self) -> None:
        if self._bytes_read > limits.TOUCHED_BYTES:
            raise TooLarge(f"The entries that match hold over 128 MB. {_SPLIT}", limit=limits.TOUCHED_BYTES)
        if self._bytes_asked > limits.CHANGE_SET_BYTES:
            raise TooLarge(f"A change set may hold at most 16 MB. {_SPLIT}", limit=limits.CHANGE_SET_BYTES)

    def _check_room(self, count: int, later: int) -> None:
        others, limit = len(self.existing) + len(self.documents) + later, limits.OPERATIONS_PER_CHANGE_SET
        if others + count > limit:
            raise TooLarge(
                f"The rule updates {counted(count, 'entry', 'entries')}, and the change set has {others:,} other "
                f"operations. It holds at most {limit:,}. {_SPLIT}",
                limit=limit,
                count=count,
            )

    def _one_problem(self, expanded: ExpandedRule) -> Problem:
        problems = expanded.problems
        entry, problem = most_pressing(problems)
        alike = [key for key, each in problems.items() if type(each) is type(problem)]
        drafts = load_snapshots(self.actor, self.site, [entry, *alike[:_ENTRIES_NAMED]])

        def named(key: str) -> str:
            title = key in drafts and entry_title(
                self.actor, self.site, drafts[key].content_type, drafts[key].data
            )
            return f"“{title}” ({quoted(key)})" if title else f"the entry {quoted(key)}"

        advice = f"The rule fails for {len(alike):,} of {counted(len(expanded.rule.entry_ids), 'entry', 'entries')}."
        if not isinstance(problem, Invalid):
            narrow = (
                " Narrow its filter to leave those out." if len(alike) < len(expanded.rule.entry_ids) else ""
            )
            if narrow or not isinstance(problem, Denied):
                problem.detail = f"For {named(entry)}: {problem.detail} {advice}{narrow}"
            return problem
        formulas = {each.target.field.name for each in expanded.rule.formulas}
        bound = (
            ", or bound the formula with `min` and `max`"
            if any(each.calculates for each in expanded.rule.op.set.values())
            else ""
        )
        errors = [FieldError("", f"{advice} Narrow its filter to leave those out{bound}.")]
        for key in alike[:_ENTRIES_NAMED]:
            invalid = problems[key]
            assert isinstance(invalid, Invalid)
            errors += [
                FieldError(_path_in_rule(each.path, formulas), f"For {named(key)}: {each.message}")
                for each in invalid.field_errors[:1]
            ]
        return Invalid(errors)


def _weight(document: Any) -> int:
    """In entries' worth of work, since a few long texts take as long as many short ones."""
    return 1 + len(repr(document)) // _CHARACTERS_OF_AN_ENTRY if isinstance(document, dict) else 1


def _is_rule(document: Any) -> bool:
    return isinstance(document, dict) and document.get("op") == "update_where"


def _path_in_rule(path: str, formulas: set[str]) -> str:
    """An update has only the edits that apply to its entry, so their numbers are not the rule's."""
    head, _, rest = path.partition(".")
    if head == "data" and rest.partition(".")[0] in formulas:
        return f"set.{rest}"
    return "edits" if head == "edits" else path


def _source_already_changed(entry: str, name: str) -> VersionConflict:
    return VersionConflict(
        f"An earlier operation of this change set already changes {quoted(name)}, and a formula starts from the "
        'stored value. Drop that operation, or say both in one rule. To start again, also send `drop`: ["all"].',
        entry=entry,
        fields=[name],
    )
