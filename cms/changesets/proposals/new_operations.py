"""Checking newly sent operations as the direct writes that they stand for, and storing them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from cms.changesets.models import ChangeOperation, ChangeSet, OperationScopes
from cms.changesets.proposals.restated_values import restated_values
from cms.changesets.proposals.rule_expansion import RuleExpansion
from cms.changesets.proposals.simulation import ChangeSetPlan
from cms.changesets.proposals.size_limits import check_list_items
from cms.changesets.proposals.stored_operations import build_payload, write_from_request
from cms.changesets.rules.rule import UNCHANGED
from cms.changesets.rules.stored_rules import StoredRule
from cms.changesets.shapes import CreateOp, DefineOp, DeleteOp, EntryOp, RestoreOp, UpdateOp, parse_operation
from cms.core import limits
from cms.core.actor import Actor, Cap
from cms.core.db.compiled_queries import compiled_query
from cms.core.db.sql import dump_json, insert_rows
from cms.core.errors import Invalid, Problem, TooLarge, VersionConflict
from cms.core.ids import new_id
from cms.definitions.planning import PlannedRevision, plan_definition
from cms.entries.models import RUN_COLUMNS, run_of
from cms.entries.writing.batch_errors import raise_problems
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.wording import limit_suggestions, listed, quoted

_COLUMNS = ("id", "change_set_id", "position", "op", "type_name", "entry_id", "payload")
_AUTHORED = ("author_kind", "author_id", "author_name")

# An operation's name, type, entry and payload.
CheckedOperation = tuple[str, str, str | None, dict[str, Any]]


class NewOperations:
    """Operations to go after a set's `existing` ones. A `PlannedRevision` among them is a ready `define`."""

    @limit_suggestions()
    def __init__(
        self,
        actor: Actor,
        site: SiteSchema,
        existing: Sequence[ChangeOperation],
        documents: Sequence[Any],
        *,
        limited: bool = True,
        rule_count: int = 0,
    ) -> None:
        self.actor, self.existing = actor, existing
        self.plan = ChangeSetPlan(site, limited)
        self.checked: dict[int, CheckedOperation] = {}
        self.handles: dict[str, str] = {}
        self.expansion = RuleExpansion(actor, site, existing, documents, rule_count)
        # By the index of each operation that a rule made, the rule's number.
        self.rule_numbers: dict[int, int] = {}
        start, documents = len(existing), self.expansion.documents
        ops = {index: op for index, each in enumerate(documents, start) if (op := self._parse(index, each))}
        if limited:
            held = (value for each in existing for *_, value in each.payload.get("values", ()))
            check_list_items(
                [*held, *(op.data for op in ops.values() if isinstance(op, CreateOp | UpdateOp))]
            )
        self.plan.add_definitions(actor, existing)
        self._define({index: op for index, op in ops.items() if isinstance(op, DefineOp | PlannedRevision)})
        self.plan.add_writes(existing)
        self._write(
            {index: op for index, op in ops.items() if not isinstance(op, DefineOp | PlannedRevision)}
        )
        # By index in the request. What has gone wrong with an earlier operation does not stop a new one.
        self.problems = self.expansion.problems_by_request(
            {index - start: each for index, each in self.plan.problems.items() if index >= start}
        )

    @cached_property
    def rules(self) -> list[StoredRule]:
        changed = Counter(self.rule_numbers.values())
        return [
            StoredRule.of(each.rule, changed[each.number], each.skipped)
            for each in self.expansion.rules.values()
        ]

    def check(self) -> None:
        raise_problems(self.problems, lambda index: f"operations.{index}")

    def store(self, change_set: ChangeSet, *, limited: bool = True, after: int = 0) -> None:
        """The caller saves the change set. `after` is its last position, if it was not given as `existing`."""
        author, last = self.actor.author, self.existing[-1].position if self.existing else after
        run, made_under = run_of(self.actor), self._store_scopes(change_set)
        rows = [
            (
                new_id(),
                change_set.id,
                position,
                op,
                type_name,
                entry,
                dump_json(payload),
                author.kind,
                author.id,
                author.name,
                *run,
                made_under,
                self.rule_numbers.get(index),
                self.actor.call_id,
            )
            for position, (index, (op, type_name, entry, payload)) in enumerate(
                sorted(self.checked.items()), last + 1
            )
        ]
        size = sum(len(row[6].encode()) for row in rows)
        size += sum(len(rule.sentence.encode()) for rule in self.rules)
        change_set.rules = [*change_set.rules, *map(vars, self.rules)]
        change_set.operation_count += len(rows)
        change_set.size += size
        if limited and change_set.size > limits.CHANGE_SET_BYTES:
            raise TooLarge("A change set may hold at most 16 MB. Split it.", limit=limits.CHANGE_SET_BYTES)
        if rows or self.rules:
            self.actor.spend(Cap.OPERATIONS_PER_CHANGE_SET, change_set.operation_count)
            self.actor.spend(Cap.ENTRIES, len({row[5] for row in rows if row[5]}))
            self.actor.spend(Cap.BYTES, size)
        insert_rows(
            ChangeOperation, (*_COLUMNS, *_AUTHORED, *RUN_COLUMNS, "made_under_id", "rule", "call_id"), rows
        )

    def _store_scopes(self, change_set: ChangeSet) -> str | None:
        if not (self.actor.narrower and self.checked):
            return None
        scopes = list(self.actor.narrower)
        # Each run of a task adds to one set under the same scopes.
        for key, latest in _latest_scopes(change_set.id):
            if latest == scopes:
                return str(key)
        stored, is_new = OperationScopes.objects.get_or_create(change_set=change_set, scopes=scopes)
        if is_new:
            self.actor.spend(Cap.BYTES, len(dump_json(scopes).encode()))
        return str(stored.id)

    def _parse(self, index: int, document: Any) -> EntryOp | DefineOp | PlannedRevision | None:
        if isinstance(document, PlannedRevision | UpdateOp):
            return document
        try:
            op = parse_operation(document)
            if isinstance(op, CreateOp | UpdateOp | DeleteOp | RestoreOp) and op.target != "both":
                self.actor.check(Action.PUBLISH, self.plan.site.resource, move=f"target: {op.target}")
            if isinstance(op, CreateOp) and op.id:
                if op.id in self.handles:
                    raise Invalid.at("id", f"The handle {quoted(op.id)} is used twice.")
                self.handles[op.id] = new_id()
        except Problem as problem:
            self.plan.problems[index] = problem
            return None
        return op

    def _define(self, ops: dict[int, DefineOp | PlannedRevision]) -> None:
        defined = [each.type_name for each in self.existing if each.op == "define"]
        alongside = [op.definition.get("name") for op in ops.values() if isinstance(op, DefineOp)]
        for index, op in ops.items():
            try:
                revised = (
                    op if isinstance(op, PlannedRevision) else self._plan_definition(op, defined, alongside)
                )
            except Invalid as invalid:
                self.plan.problems[index] = Invalid(invalid.under("definition"))
            except Problem as problem:
                self.plan.problems[index] = problem
            else:
                defined.append(revised.new.name)
                self.plan.revise(index, revised)
                payload = {"definition": revised.new.stored, "base": revised.old and revised.old.revision}
                self.checked[index] = "define", revised.new.name, None, payload

    def _plan_definition(self, op: DefineOp, defined: list[str], alongside: list[Any]) -> PlannedRevision:
        if op.definition.get("name") in defined:
            raise Invalid.at("name", "This change set already defines that type. Drop that operation first.")
        document = op.definition | ({"base_revision": op.base_revision} if op.base_revision else {})
        return plan_definition(self.actor, self.plan.site, document, alongside=alongside)

    def _write(self, ops: dict[int, EntryOp]) -> None:
        self.plan.writes |= {
            index: write_from_request(op, self.handles, new_id()) for index, op in ops.items()
        }
        batch = self.batch = self.plan.run(self.actor, self.handles)
        touched = {each.entry_id for each in self.existing}
        new = [place for place, index in enumerate(self.plan.writes) if index in ops]
        # A revert or an undo names only what is to move.
        restated = restated_values(batch, new) if self.plan.limited else {}
        for place, index in enumerate(self.plan.writes):
            if index in ops and index not in self.plan.problems:
                written = batch.written[place]
                if place in restated:
                    written = replace(written, values={**written.values, **restated[place]})
                if expanded := self.expansion.rule_of(index - len(self.existing)):
                    if not (written.values or written.edited):
                        expanded.skipped[UNCHANGED] += 1
                        continue
                    self.rule_numbers[index] = expanded.number
                state = batch.states[written.entry]
                payload = build_payload(
                    ops[index], written, state, self.plan.site, self.handles, first=state.id not in touched
                )
                if place in restated:
                    payload["restated"] = sorted({path.field for path in restated[place]})
                self.checked[index] = ops[index].op, state.content_type.name, state.id, payload
                touched.add(state.id)
        for index in ops.keys() & self.plan.problems.keys():
            self.plan.problems[index] = self._explain_own_conflict(
                ops[index], self.plan.problems[index], touched
            )

    def _explain_own_conflict(self, op: EntryOp, problem: Problem, touched: set[str | None]) -> Problem:
        """If no one else has written the entry, reading it again would only lead to the same conflict."""
        entry = problem.members.get("entry")
        base = op.base_version if isinstance(op, UpdateOp | DeleteOp) else None
        is_unmoved = isinstance(problem, VersionConflict) and problem.members.get("current_version") == base
        if not (is_unmoved and entry in touched):
            return problem
        earlier = listed(
            (each.id for each in self.existing if each.entry_id == entry), empty="in this request"
        )
        what = listed(problem.members["fields"], empty="the state")
        return VersionConflict(
            f"An earlier operation of this change set ({earlier}) already changes {what} of entry "
            f"{quoted(entry)}. Drop that one, then add this.",
            **problem.members,
        )


@compiled_query
def _latest_scopes(change_set_id: str) -> QuerySet[Any, Any]:
    return (
        OperationScopes.objects.filter(change_set_id=change_set_id)
        .order_by("-id")
        .values_list("id", "scopes")[:1]
    )
