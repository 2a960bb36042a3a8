"""What a proposer does with a change set. Until it is published, none of this changes content."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from cms.changesets import workflow
from cms.changesets.dropped_operations import record_dropped
from cms.changesets.models import (
    IN_REVIEW,
    ChangeSet,
    ChangeSetReversal,
    ChangeSetStatus,
    Comment,
    Strike,
)
from cms.changesets.payloads import payload_size
from cms.changesets.proposals.check_report import AFTER_SUBMITTING
from cms.changesets.proposals.early_caps import check_caps_first, count_unfinished
from cms.changesets.proposals.fresh_simulations import offer_simulation
from cms.changesets.proposals.new_operations import NewOperations
from cms.changesets.proposals.own_uploads import checked_with_own_uploads
from cms.changesets.proposals.simulation import Simulation, simulate_change_set
from cms.changesets.rules.stored_rules import StoredRule
from cms.changesets.shapes import NewChangeSet, NewComment
from cms.changesets.visibility import is_reviewer
from cms.changesets.workflow import begin_transition, find_change_set, finish_transition
from cms.core import limits
from cms.core.actor import Actor, Cap
from cms.core.errors import Forbidden, Invalid, NotFound, StaleDigest, TooLarge
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.locks.restartable import restartable
from cms.core.shapes import parse
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, lock_site
from cms.wording import quoted


@restartable
@transaction.atomic
def open_change_set(
    actor: Actor,
    site: SiteSchema,
    title: str = "",
    *,
    description: str = "",
    operations: Sequence[Any] = (),
    submit: bool = False,
) -> ChangeSet:
    """`operations` are documents, as REST takes them."""
    _check_count(len(operations))
    check_caps_first(actor, site, operations, None)
    site = lock_site(actor, site.slug)
    new_operations = checked_with_own_uploads(actor, site, [], operations)
    actor.check(Action.PROPOSE, site.resource)
    return create_change_set(actor, site, title, description, new_operations, submit=submit)


def create_change_set(
    actor: Actor,
    site: SiteSchema,
    title: str,
    description: str,
    new_operations: NewOperations,
    *,
    submit: bool,
    reversal: ChangeSetReversal | None = None,
    strikes: Sequence[Strike] = (),
) -> ChangeSet:
    """An unsaved `reversal` makes it a revert or an undo, which have no limit on their operations."""
    parse(NewChangeSet, {"title": title, "description": description})
    actor.spend(Cap.CHANGE_SETS, 1)
    actor.spend(Cap.OPEN_CHANGE_SETS, count_unfinished(actor) + 1)
    actor.spend(Cap.BYTES, len((title + description).encode()))
    title = title.strip() or f"Changes by {actor.author.name}"
    change_set = ChangeSet(
        site_id=site.id,
        title=title,
        description=description,
        token_id=actor.token_id,
        **actor.author.columns(),
    )
    # It is new, so its schedule and reversal need not be looked for.
    for relation in (ChangeSet.schedule.related, ChangeSet.reversal.related):
        relation.set_cached_value(change_set, None)
    # The operations first, since a cap may refuse them, and nothing is stored before a refusal.
    new_operations.store(change_set, limited=reversal is None)
    change_set.save(force_insert=True)
    if reversal:
        reversal.change_set = change_set
        reversal.save(force_insert=True)
        store_strikes(change_set, strikes)
    finish_transition(actor, change_set, workflow.OPENED)
    refresh_digest(actor, site, change_set, submit=submit)
    return change_set


def store_strikes(change_set: ChangeSet, strikes: Sequence[Strike]) -> None:
    for strike in strikes:
        strike.change_set = change_set
    Strike.objects.bulk_create(strikes, batch_size=500)


@restartable
@transaction.atomic
def edit_change_set(
    actor: Actor,
    site: SiteSchema,
    change_set_id: str,
    *,
    add: Sequence[Any] = (),
    drop: Sequence[str] = (),
    submit: bool = False,
    comment: str = "",
    digest: str | None = None,
    resolved: dict[str, Any] | None = None,
) -> ChangeSet:
    """Drops operations by id, or `all` of them with their rules, then adds others. That voids an approval and a schedule.

    With a `digest`, it fails if the set is no longer the one that the caller saw. `resolved` goes on record:
    it tells of the conflict that this settles.
    """
    site, change_set = begin_transition(actor, site, change_set_id, "edit")
    if not drop:
        check_caps_first(actor, site, add, change_set)
    expect_heavy_work(change_set.operation_count)
    if digest is not None:
        check_digest(actor, simulate_change_set(actor, site, change_set), digest)
    if add and change_set.author.is_agent and not actor.author.is_agent:
        raise Forbidden(
            "This change set is an agent's work, on record as such. Open one of your own for this."
        )
    if add and change_set.token_id != actor.token_id:
        raise Forbidden("A task token opened this change set, and only it adds to it. Open another for this.")
    existing = {each.id: each for each in change_set.operations.order_by("position")}
    if list(drop) == ["all"]:
        if (change_set.author.id, change_set.token_id) != (actor.author.id, actor.token_id):
            raise Forbidden("Only its proposer drops `all` of a change set. Name the operations.")
        change_set.size -= sum(len(each["sentence"].encode()) for each in change_set.rules)
        drop, change_set.rules = list(existing), []
    dropped = [existing[each] for each in dict.fromkeys(drop) if each in existing]
    for operation_id in dict.fromkeys(drop):
        if operation_id not in existing:
            raise NotFound(f"This change set has no operation {quoted(operation_id)}.")
        change_set.size -= payload_size(existing.pop(operation_id).payload)
        change_set.operation_count -= 1
    # A set stored when sizes were counted in characters may drop more bytes than it was charged.
    change_set.size = max(change_set.size, 0)
    if drop:
        change_set.operations.filter(id__in=drop).delete()
    if add:
        _check_count(len(existing) + len(add))
        new_operations = checked_with_own_uploads(
            actor, site, list(existing.values()), add, len(change_set.rules)
        )
        new_operations.store(change_set)
    actor.check(Action.PROPOSE, site.resource)
    said = None
    if comment.strip():
        # Saying it here must not get round a scope that leaves that tool out.
        actor.check_tool("comment_on_change_set")
        said = comment_on_change_set(actor, site, change_set_id, comment)
    choice = resolved and resolved["chose"]
    if dropped and change_set.author_id != actor.author.id and choice != "proposal":
        record_dropped(actor, change_set, dropped, said, yielded=choice == "edit")
    in_review = change_set.status in IN_REVIEW
    if add or drop:
        status = (
            (ChangeSetStatus.OPEN if change_set.is_empty else ChangeSetStatus.SUBMITTED)
            if in_review
            else None
        )
        details = {
            "added": change_set.operation_count - len(existing) if add else 0,
            "dropped": len(set(drop)),
        } | ({"resolved": resolved} if resolved else {})
        finish_transition(actor, change_set, workflow.CHANGED, status, **details)
    if add or drop or not in_review:
        refresh_digest(actor, site, change_set, submit=submit and not in_review)
    return change_set


@restartable
@transaction.atomic
def submit_change_set(actor: Actor, site: SiteSchema, change_set_id: str) -> ChangeSet:
    actor.check(Action.PROPOSE, site.resource)
    site, change_set = begin_transition(actor, site, change_set_id, "submit")
    refresh_digest(actor, site, change_set, submit=True)
    return change_set


@transaction.atomic
def withdraw_change_set(actor: Actor, site: SiteSchema, change_set_id: str) -> ChangeSet:
    actor.check(Action.PROPOSE, site.resource)
    _, change_set = begin_transition(actor, site, change_set_id, "withdraw")
    finish_transition(actor, change_set, workflow.WITHDRAWN, ChangeSetStatus.WITHDRAWN)
    return change_set


@transaction.atomic
def comment_on_change_set(actor: Actor, site: SiteSchema, change_set_id: str, text: str) -> Comment:
    if not is_reviewer(actor, site):
        actor.check(Action.PROPOSE, site.resource)
    change_set = find_change_set(actor, site, change_set_id, lock=True)
    parse(NewComment, {"text": text.strip() and text})
    actor.spend(Cap.BYTES, len(text.encode()))
    comment = Comment.objects.create(change_set=change_set, text=text, **actor.author.columns())
    finish_transition(actor, change_set, workflow.COMMENTED, comment=comment.id)
    return comment


def check_digest(actor: Actor, simulation: Simulation, digest: str) -> None:
    if digest not in simulation.valid_digests:
        warnings = simulation.warnings_for(actor)
        said = "".join(f" {each.message}" for each in warnings)
        raise StaleDigest(
            "This change set, a live value that it replaces, or its proposer's standing has changed since that "
            f"digest.{said} Review it again, and use its new digest.",
            warnings=[vars(each) for each in warnings],
        )


def refresh_digest(actor: Actor, site: SiteSchema, change_set: ChangeSet, *, submit: bool) -> None:
    if submit:
        if change_set.is_empty:
            raise Invalid.at("operations", _why_empty(change_set))
        finish_transition(actor, change_set, workflow.SUBMITTED, ChangeSetStatus.SUBMITTED)
    simulation = simulate_change_set(actor, site, change_set)
    offer_simulation(simulation)
    change_set.digest = simulation.digest
    change_set.save(update_fields=["digest"])
    if change_set.status == ChangeSetStatus.SUBMITTED:
        for listener in AFTER_SUBMITTING:
            listener(site, simulation)


def _why_empty(change_set: ChangeSet) -> str:
    message = "A change set needs an operation before it can be submitted."
    if not change_set.rules or (rule := StoredRule(**change_set.rules[-1])).changed:
        return message
    return f"{message} The rule changes no entry. {rule.skipped_words or 'Its filter matches none.'}"


def _check_count(count: int) -> None:
    if count > (limit := limits.OPERATIONS_PER_CHANGE_SET):
        raise TooLarge(f"A change set may hold at most {limit:,} operations. Split it.", limit=limit)
