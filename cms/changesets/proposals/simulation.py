"""What a change set would do if it were published now, and its digest."""

import hashlib
import hmac
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import orjson

from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus, OperationScopes
from cms.changesets.payloads import payload_part, payload_paths
from cms.changesets.proposals.later_drafts import past_later_drafts
from cms.changesets.proposals.size_limits import size_limit_problems
from cms.changesets.proposals.stored_operations import fits_definition, write_from_stored
from cms.core.actor import Actor, Author, Operation, Person, System
from cms.core.errors import Denied, DuplicateValue, Problem, WrongStatus
from cms.core.hash_keys import digest_key
from cms.core.locks.heavy_work import expect_heavy_work
from cms.definitions.planning import (
    PlannedRevision,
    check_reference_targets,
    plan_revision,
)
from cms.definitions.rewording import rebase_definition
from cms.entries.actions import simulate_writes
from cms.entries.diff import value_at
from cms.entries.readable import HiddenEntry
from cms.entries.writes import Write
from cms.entries.writing.batch import WriteBatch
from cms.people.held_roles import current_person
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import counted, quoted

REVIEWER = System("review")
# This warning is not in the digest: a colleague's leaving does not cancel a sale that someone else approved.
_DISABLED = "disabled"
_IN_THE_WAY = "This cannot go through as things stand. Its proposer, or an editor, can see why."


@dataclass(frozen=True)
class ReviewWarning:
    """Something about its proposer that a reviewer must know: `revoked`, `paused`, `narrowed` or `disabled`."""

    code: str
    message: str


# By kind of author: the actor that it is today, and what has happened to it.
PROPOSERS: dict[str, Callable[[Author], tuple[Actor, list[ReviewWarning]]]] = {}


@dataclass
class ChangeSetPlan:
    """Stored operations turned into revisions and writes. Definitions come first, whatever their place."""

    # As the set's definitions would leave it.
    site: SiteSchema
    # Whether size limits apply. A revert or an undo has none, since whatever was done must be possible to take back.
    limited: bool
    is_scheduled: bool = False
    revisions: dict[int, PlannedRevision] = field(default_factory=dict)
    writes: dict[int, Write] = field(default_factory=dict)
    # By the operation's index in the set, as are the two above.
    problems: dict[int, Problem] = field(default_factory=dict)

    def add_definitions(self, actor: Actor, operations: Sequence[ChangeOperation]) -> None:
        defines = {index: each for index, each in enumerate(operations) if each.op == "define"}
        alongside = [each.type_name for each in defines.values()]
        for index, operation in defines.items():
            name, base = operation.type_name, operation.payload["base"]
            try:
                actor.check_definition(self.site.slug, name, Operation.UPDATE if base else Operation.CREATE)
                if name in self.site.types and base is None:
                    raise DuplicateValue(f"There is now a type {quoted(name)}. Drop this, and revise that.")
                stored = operation.payload["definition"]
                if base:
                    stored = rebase_definition(stored, base, self.site.types[name])
                revised = plan_revision(self.site, stored)
                check_reference_targets(actor, self.site, revised, alongside)
                self.revise(index, revised)
            except Problem as problem:
                self.problems[index] = problem

    def revise(self, index: int, revised: PlannedRevision) -> None:
        self.revisions[index] = revised
        self.site = self.site.with_types([revised.new])

    def add_writes(self, operations: Sequence[ChangeOperation]) -> None:
        for index, operation in enumerate(operations):
            if operation.op != "define":
                try:
                    self.writes[index] = write_from_stored(self.site, operation)
                except Problem as problem:
                    self.problems[index] = problem
        if self.is_scheduled:
            self.writes = past_later_drafts(self.site, self.writes)

    def run(self, actor: Actor, handles: dict[str, str] | None = None) -> WriteBatch:
        for index, problem in size_limit_problems(
            actor, self.site, self.writes if self.limited else {}
        ).items():
            self.problems[index] = problem
            del self.writes[index]
        batch = simulate_writes(actor, self.site, list(self.writes.values()), handles=handles)
        indexes = list(self.writes)
        self.problems |= {indexes[index]: problem for index, problem in batch.problems.items()}
        return batch


@dataclass(frozen=True)
class Simulation:
    """It holds stored data whole. What an actor is shown of it must still be presented."""

    change_set: ChangeSet
    operations: Sequence[ChangeOperation]
    plan: ChangeSetPlan
    batch: WriteBatch
    # Empty while its proposer could still propose all of it.
    warnings: Sequence[ReviewWarning]
    # The problems in words that its proposer may read.
    proposer_problems: dict[int, Problem]
    digest: str
    # Also accepted from a reviewer: they saw all that the set can do, and get the conflict as an error instead.
    digest_without_conflicts: str
    site_before: SiteSchema

    @property
    def valid_digests(self) -> tuple[str, str]:
        return self.digest, self.digest_without_conflicts

    def problems_for(self, actor: Actor) -> dict[int, Problem]:
        """Their words may name what a narrow reviewer cannot read."""
        if actor.can(Action.REVIEW, self.site_before.resource):
            return self.plan.problems
        vague: dict[int, Problem] = {index: WrongStatus(_IN_THE_WAY) for index in self.plan.problems}
        return vague | self.proposer_problems if self.change_set.author_id == actor.author.id else vague

    def warnings_for(self, actor: Actor) -> Sequence[ReviewWarning]:
        """So may those of a narrowed scope."""
        if self.change_set.author_id == actor.author.id or actor.can(
            Action.REVIEW, self.site_before.resource
        ):
            return self.warnings
        vague = f"{quoted(self.change_set.author_name)} may no longer propose all of this."
        return [replace(each, message=vague) if each.code == "narrowed" else each for each in self.warnings]


def simulate_change_set(
    actor: Actor, site: SiteSchema, change_set: ChangeSet, *, as_scheduled: bool = False
) -> Simulation:
    """`change_set` is from `find_change_set`, and unfinished."""
    actor.check_site(site.slug)
    expect_heavy_work(change_set.operation_count)
    operations = list(change_set.operations.order_by("position"))
    new_plan = partial(
        ChangeSetPlan,
        site,
        not change_set.is_reversal,
        as_scheduled or change_set.status == ChangeSetStatus.SCHEDULED,
    )
    proposer, warnings = _proposer_of(actor, change_set)
    if change_set.is_reversal and proposer is not REVIEWER:
        proposer = proposer.as_publisher(site.slug)
    scopes = _scopes_by_id(operations)
    if len({each.made_under_id for each in operations}) == 1 and scopes:
        proposer = proposer.narrowed(scopes.popitem()[1])
    try:
        plan, batch = _simulate(proposer, new_plan(), operations)
        problems = plan.problems
        for scopes_id, narrower in scopes.items():
            own = {index: each for index, each in enumerate(operations) if each.made_under_id == scopes_id}
            problems = problems | _refusals(proposer.narrowed(narrower), new_plan(), own)
    except Denied as denied:
        problems = dict.fromkeys(range(len(operations) or 1), denied)
    if refused := [problem for problem in problems.values() if isinstance(problem, Denied | HiddenEntry)]:
        message = f"The scope of {quoted(change_set.author_name)} no longer allows {counted(len(refused), 'operation')}"
        # The refusal was worded for the proposer, and a reviewer reads this.
        cause = refused[0].detail.replace("Your role", "Their role")
        warnings = [
            *warnings,
            ReviewWarning("narrowed", f"{message}: it was narrowed, or the entries moved. {cause}"),
        ]
    if problems and proposer is not REVIEWER:
        plan, batch = _simulate(REVIEWER, new_plan(), operations)
    # From here on it is read for people and for checks, which see all of it.
    batch.actor = batch.targets.actor = REVIEWER
    batch.authors = [operations[index].author for index in plan.writes]
    digest = _digest(change_set, operations, site, batch, warnings)
    return Simulation(
        change_set,
        operations,
        plan,
        batch,
        warnings,
        problems,
        _digest_with_conflicts(digest, plan, batch),
        digest,
        site,
    )


def _proposer_of(actor: Actor, change_set: ChangeSet) -> tuple[Actor, list[ReviewWarning]]:
    author = change_set.author
    if author.kind != "person":
        standing = PROPOSERS.get(author.kind)
        return standing(author) if standing else (REVIEWER, [])
    # A schedule may act in the proposer's name with Remit's rights, which say nothing of their role.
    is_proposer = isinstance(actor, Person) and actor.author.id == author.id and not actor.narrower
    if person := actor if is_proposer else current_person(author):
        return person, []
    message = f"{quoted(author.name)}, who proposed this, has since been disabled or lost their role."
    return REVIEWER, [ReviewWarning(_DISABLED, message)]


def _scopes_by_id(operations: Sequence[ChangeOperation]) -> dict[str, Any]:
    ids = {each.made_under_id for each in operations if each.made_under_id}
    return dict(OperationScopes.objects.filter(id__in=ids).values_list("id", "scopes"))


def _refusals(
    actor: Actor, plan: ChangeSetPlan, operations: dict[int, ChangeOperation]
) -> dict[int, Problem]:
    """Those of the operations, by index in the set, that the actor may not propose."""
    indexes = list(operations)
    problems = _simulate(actor, plan, list(operations.values()))[0].problems
    return {
        indexes[place]: each for place, each in problems.items() if isinstance(each, Denied | HiddenEntry)
    }


def _simulate(
    actor: Actor, plan: ChangeSetPlan, operations: Sequence[ChangeOperation]
) -> tuple[ChangeSetPlan, WriteBatch]:
    plan.add_definitions(actor, operations)
    plan.add_writes(operations)
    return plan, plan.run(actor)


def _digest(
    change_set: ChangeSet,
    operations: Sequence[ChangeOperation],
    site: SiteSchema,
    batch: WriteBatch,
    warnings: Sequence[ReviewWarning],
) -> str:
    """Covers the operations, the live values that they would replace, and what a reviewer is told of the proposer.

    It is keyed, so that it cannot be used to test guesses at hidden values.
    """
    digest = hmac.new(digest_key(change_set.created_at), change_set.id.encode(), hashlib.sha256)
    digest.update(orjson.dumps([each.code for each in warnings if each.code != _DISABLED]))
    for operation in operations:
        covered = [
            operation.op,
            operation.entry_id,
            operation.payload,
            _replaced_values(operation, site, batch),
        ]
        digest.update(orjson.dumps(covered, option=orjson.OPT_SORT_KEYS))
    return digest.hexdigest()


def _digest_with_conflicts(digest: str, plan: ChangeSetPlan, batch: WriteBatch) -> str:
    """The diff lacks the effect of an operation that could not run, so approving it must not cover that."""
    ran = {index for place, index in enumerate(plan.writes) if place in batch.written}
    left_out = sorted(plan.problems.keys() - ran)
    return hashlib.sha256(orjson.dumps([digest, left_out])).hexdigest() if left_out else digest


@lru_cache(maxsize=64)
def _defaults(content_type: Definition) -> str:
    fields = (each for field in content_type.fields for each in field.walk())
    defaults = [[each.id, each.default] for each in fields if each.default is not None]
    return hashlib.sha256(orjson.dumps(defaults, option=orjson.OPT_SORT_KEYS)).hexdigest()


def _replaced_values(operation: ChangeOperation, site: SiteSchema, batch: WriteBatch) -> Any:
    if operation.op == "define":
        return site.types[operation.type_name].revision if operation.type_name in site.types else None
    if operation.op == "create":
        # Defaults go live with it.
        content_type = batch.site.types.get(operation.type_name)
        return content_type and _defaults(content_type)
    state = batch.states.get(operation.entry_id or "")
    if state is None or state.was_live is None or operation.payload.get("target") == "draft":
        return None
    if operation.op == "update":
        paths = payload_paths(operation.payload) if fits_definition(batch.site, operation) else []
        waiting = sorted(state.waiting_locales & {path.locale for path in paths})
        return [*(value_at(state.was_live.data, path) for path in paths), *waiting]
    if not (part := payload_part(operation.payload)).is_whole:
        # Other locales may move meanwhile, unless that decides whether the entry stays up.
        paths = part.differences(state.content_type, {}, state.was_live.data)
        return [state.live is None, *([*path, value_at(state.was_live.data, path)] for path in sorted(paths))]
    pin = operation.payload.get("pin") if operation.op == "publish" else None
    if pin and state.is_already_live(pin[0], operation.payload.get("version", pin[0])):
        # Something else has published just this, so an approval of the set still holds.
        return pin[1]
    return state.was_live.number
