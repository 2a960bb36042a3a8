"""Change sets as an actor may read them."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from django.db.models import Q, prefetch_related_objects

from cms.changesets.dropped_operations import dropped_documents
from cms.changesets.models import (
    UNFINISHED,
    WITH_APPROVALS,
    ChangeOperation,
    ChangeSet,
    ChangeSetApproval,
    ChangeSetStatus,
    Comment,
)
from cms.changesets.proposals.check_report import CheckReport, get_check_report
from cms.changesets.proposals.simulation import ReviewWarning, Simulation, simulate_change_set
from cms.changesets.proposals.stored_operations import operation_document
from cms.changesets.reverts.entry_operations import KeptChange
from cms.changesets.review.citing_texts import citing_texts
from cms.changesets.review.diff import Diff, EntryDiff, proposed_diff, published_diff
from cms.changesets.review.excerpts import with_excerpts
from cms.changesets.review.moved_paths import moved_paths
from cms.changesets.review.notes.change_sets import change_set_notes
from cms.changesets.review.notes.note import Note
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.changesets.review.rights import may_decide
from cms.changesets.rules.stored_rules import StoredRule
from cms.changesets.visibility import readable_operations, visible_change_sets
from cms.changesets.workflow import find_change_set, transitions_for_actor, with_summaries
from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.paging import KeysetPaginator, Page, Paging, paginate, paginate_by_name, take_within_bytes
from cms.entries.readable import get_read_limit, get_readable_types, matches_clauses
from cms.entries.reading.snapshots import hidden_entry_ids
from cms.entries.writing.approval_gate import RuleTally
from cms.entries.writing.readable_findings import hidden_in_batch
from cms.permissions.resources import Action, Resource
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema
from cms.wording import listed, quoted

_KEPT = "It has to stay as it is. An editor can see why."
_NEWEST_COMMENTS = 100
_MOST_FINDINGS = 500
_CONFLICTS_IN_A_LIST = 5
_MOST_NOTES_OF_A_KIND = 20


class ChangeSetReader:
    """One change set as one actor may read it. It is simulated at most once, and only if that is needed."""

    def __init__(self, actor: Actor, site: SiteSchema, change_set: str | ChangeSet) -> None:
        """`change_set` is an id, or a row of `visible_change_sets`."""
        self.actor, self.site = actor, site
        self.change_set = (
            find_change_set(actor, site, change_set) if isinstance(change_set, str) else change_set
        )
        self.is_unfinished = self.change_set.status in UNFINISHED
        self.is_published = self.change_set.status == ChangeSetStatus.PUBLISHED

    @cached_property
    def simulation(self) -> Simulation:
        return simulate_change_set(self.actor, self.site, self.change_set)

    @property
    def site_after(self) -> SiteSchema:
        return self.site if self.is_published else self.simulation.plan.site

    @property
    def digest(self) -> str:
        return self.simulation.digest if self.is_unfinished else self.change_set.digest

    @cached_property
    def operations(self) -> list[ChangeOperation]:
        expect_heavy_work(self.change_set.operation_count)
        every = (
            self.change_set.operations.order_by("position")
            if self.is_published
            else self.simulation.operations
        )
        readable = readable_operations(self.actor, self.site, self.site_after.types, every)
        hidden = set() if self.is_published else hidden_in_batch(self.actor, self.simulation.batch)
        return [each for each in readable if each.entry_id not in hidden]

    @cached_property
    def problems(self) -> dict[int, Problem]:
        return self.simulation.problems_for(self.actor) if self.is_unfinished else {}

    @cached_property
    def warnings(self) -> Sequence[ReviewWarning]:
        return self.simulation.warnings_for(self.actor) if self.is_unfinished else []

    @cached_property
    def kept(self) -> list[KeptChange]:
        """What a revert or an undo leaves as it is. That may be anywhere in the site, and its reason name anything."""
        kept: list[KeptChange] = self.change_set.reversal.kept if self.change_set.is_reversal else []
        if not kept or self.actor.can(Action.REVIEW, self.site.resource):
            return kept
        seen = {
            each.seen.name: each.seen
            for each in get_readable_types(self.actor, self.site)
            if not each.live_only
        }
        kept = [
            each
            for each in kept
            if each["type"] in seen and each["field"] in (None, *seen[each["type"]].by_name)
        ]
        entries = {each["entry"]: self.site.types[each["type"]] for each in kept if each["entry"]}
        hidden = hidden_entry_ids(self.actor, self.site, entries)
        reason = {} if self.change_set.author_id == self.actor.author.id else {"reason": _KEPT}
        return [each | reason for each in kept if each["entry"] not in hidden]

    @cached_property
    def moves(self) -> list[str]:
        return [
            move
            for move in transitions_for_actor(self.actor, self.site, self.change_set)
            if move not in (Action.APPROVE, Action.PUBLISH)
            or may_decide(self.actor, self.simulation, Action(move))
        ]

    @cached_property
    def checks(self) -> CheckReport:
        return (
            get_check_report(self.actor, self.simulation) if self.is_unfinished else CheckReport("passed", [])
        )

    @cached_property
    def diff(self) -> list[Diff]:
        if self.is_published:
            items = published_diff(self.site, self.change_set, self.operations)
        else:
            items = proposed_diff(self.site, self.simulation, self.problems)
        readable = {each.id for each in self.operations}
        return [item for item in items if self._may_read_diff(item, readable)]

    @cached_property
    def notes(self) -> list[Note]:
        return (
            change_set_notes(self.actor, self.site_after, self.diff, self.checks.findings)
            if self.is_unfinished
            else []
        )

    @cached_property
    def approvals(self) -> list[ChangeSetApproval]:
        """Those given for the set as it now is, or as it was published."""
        if self.change_set.status not in WITH_APPROVALS:
            return []
        prefetch_related_objects([self.change_set], "approvals")
        given = self.change_set.approvals.all()
        return [each for each in given if self.is_published or each.digest in self.simulation.valid_digests]

    @cached_property
    def required_approvals(self) -> RequiredApprovals:
        return RequiredApprovals(self.site, self.simulation)

    @cached_property
    def rule_tallies(self) -> list[RuleTally]:
        tallies = self.required_approvals.tallies if self.is_unfinished else []
        return [each for each in tallies if any(self.actor.can(Action.READ, of) for of in each.types)]

    @cached_property
    def rules(self) -> dict[int, StoredRule]:
        """By the number that their operations have in `rule`."""
        stored = enumerate(StoredRule(**each) for each in self.change_set.rules)
        return {number: rule for number, rule in stored if rule.is_readable_by(self.actor, self.site)}

    @cached_property
    def citing_texts(self) -> dict[str, list[tuple[str, Field]]]:
        return citing_texts(self.actor, self.site, self.diff)

    @cached_property
    def moved_paths(self) -> list[dict[str, Any]]:
        if not (self.is_unfinished and any(each.path for each in self.site.types.values())):
            return []
        shown = {item.operations[0].entry_id or "" for item in self.diff if isinstance(item, EntryDiff)}
        return moved_paths(self.actor, self.simulation, shown)

    @cached_property
    def conflicts(self) -> list[dict[str, Any]]:
        if not self.problems:
            return []
        readable = {each.id for each in self.operations}
        return [
            {"operation_id": operation.id, "index": index} | problem.document()
            for index, problem in sorted(self.problems.items())[:_MOST_FINDINGS]
            if self.operations and (operation := self.simulation.operations[index]).id in readable
        ]

    def document(self, *, with_operations: bool = True) -> dict[str, Any]:
        comments = list(self.change_set.comments.order_by("-id")[:_NEWEST_COMMENTS])[::-1]
        # Before the summary, which then finds them loaded.
        approvals = [{"by": each.author.document(), "at": each.at} for each in self.approvals]
        document = summary_document(self.actor, self.site.slug, self.change_set) | {
            "digest": self.digest,
            "approvals": approvals,
            "approval_rules": [each.document() for each in self.rule_tallies],
            "checks": self.checks.status,
            "findings": [each.document() for each in self.checks.findings[:_MOST_FINDINGS]],
            "conflicts": self.conflicts,
            "notes": [
                note.document()
                for _, of_kind in groupby(self.notes, key=attrgetter("kind"))
                for note in islice(of_kind, _MOST_NOTES_OF_A_KIND)
            ],
            "warnings": [vars(each) for each in self.warnings],
            "moves": self.moves,
            "comments": [comment_document(each) for each in comments],
            "dropped": dropped_documents(self.actor, self.site, self.change_set),
            "rules": [rule.document() for rule in self.rules.values()],
        }
        if with_operations:
            shown = map(self._operation, self.operations[: limits.OPERATIONS_PER_CHANGE_SET])
            document["operations"] = take_within_bytes(shown, max_bytes=limits.CHANGE_SET_BYTES)
        if moved := self.moved_paths:
            most = limits.OPERATIONS_PER_CHANGE_SET if with_operations else _MOST_NOTES_OF_A_KIND
            document |= {"moved_paths": moved[:most], "moved_path_count": len(moved)}
        if self.change_set.is_reversal:
            document["kept"] = self.kept[: limits.OPERATIONS_PER_CHANGE_SET]
        return document

    def operations_page(self, paging: Paging) -> Page:
        documents = {f"{each.position:010}": partial(self._operation, each) for each in self.operations}
        return paginate_by_name(documents, paging, name=f"operations/{self.change_set.id}")

    def diff_page(self, paging: Paging, *, whole: bool = False) -> Page:
        def show(item: Diff) -> dict[str, Any]:
            document = item.document(self.actor, self.site_after)
            return document if whole or not self.actor.author.is_agent else with_excerpts(document)

        documents = {f"{index:010}": partial(show, item) for index, item in enumerate(self.diff)}
        # Pages of two different states of the set must not be read as one diff.
        return paginate_by_name(documents, paging, name=f"diff/{self.digest}")

    def comments_page(self, paging: Paging) -> Page:
        comments = KeysetPaginator(self.change_set.comments.all())
        return paginate(
            comments,
            paging,
            lambda rows: map(comment_document, rows),
            name=f"comments/{self.change_set.id}",
        )

    def _operation(self, operation: ChangeOperation) -> dict[str, Any]:
        return operation_document(self.actor, self.site_after, operation)

    def _may_read_diff(self, item: Diff, operation_ids: set[str]) -> bool:
        if not isinstance(item, EntryDiff):
            return item.operation.id in operation_ids
        if item.operations[0].id not in operation_ids:
            return False
        limit = get_read_limit(self.actor, item.content_type)
        shown = (
            data
            for pair in (item.live, item.draft)
            if pair[0] != pair[1]
            for data in pair
            if data is not None
        )
        return limit is None or all(matches_clauses(item.content_type, limit.where, data) for data in shown)


def list_change_sets(
    actor: Actor,
    site: SiteSchema,
    paging: Paging,
    statuses: Sequence[str] = (),
    where: Q | None = None,
    *,
    current: bool = False,
) -> Page:
    """Newest first, and without their operations. With `current`, each has its digest and conflicts as of now."""
    change_sets = with_summaries(visible_change_sets(actor, site).filter(where or Q()))
    for status in statuses:
        if status not in ChangeSetStatus.values:
            raise Invalid.at(
                "status", f"Unknown status {quoted(status)}. Choose from: {listed(ChangeSetStatus.values)}."
            )
    rows = KeysetPaginator(
        change_sets.filter(status__in=statuses) if statuses else change_sets, descending=True
    )
    return paginate(
        rows,
        paging,
        lambda found: (
            _current_summaries(actor, site, found)
            if current
            else [summary_document(actor, site.slug, each) for each in found]
        ),
        name=f"change-sets/{site.id}",
    )


def _current_summaries(actor: Actor, site: SiteSchema, found: list[ChangeSet]) -> Iterator[dict[str, Any]]:
    """The page ends once it has simulated as many operations as one set may hold."""
    room = limits.OPERATIONS_PER_CHANGE_SET
    for each in found:
        review = ChangeSetReader(actor, site, each)
        current = {"digest": review.digest, "conflicts": review.conflicts[:_CONFLICTS_IN_A_LIST]}
        yield summary_document(actor, site.slug, each) | current
        if review.is_unfinished and (room := room - each.operation_count) <= 0:
            return


def summary_document(actor: Actor, site_slug: str, change_set: ChangeSet) -> dict[str, Any]:
    failure, approver = change_set.failure, change_set.approver
    if failure and not actor.can(Action.REVIEW, Resource(site_slug)):
        # Its words were for a person, and may name what the agent cannot read.
        failure = {key: failure[key] for key in ("code", "title", "at")}
    return {
        "id": change_set.id,
        "title": change_set.title,
        "description": change_set.description,
        "status": change_set.status,
        "digest": change_set.digest,
        "created_by": change_set.author.document(),
        "created_at": change_set.created_at,
        "updated_at": change_set.updated_at,
        "operation_count": change_set.operation_count,
        "approved_by": approver and approver.document(),
        "publish_at": change_set.publish_at,
        "revert_at": change_set.revert_at,
        "published_at": change_set.published_at,
        "reverted_at": change_set.reverted_at,
        "automatic": change_set.automatic,
        "reverts": change_set.reversal.reverts_id if change_set.is_reversal else None,
        "failure": failure,
    }


def comment_document(comment: Comment) -> dict[str, Any]:
    return {"id": comment.id, "author": comment.author.document(), "at": comment.at, "text": comment.text}
