"""One run of a task: whom it acts as, what it is told, and how its outcome is stored."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.gateway.config import ModelConfig
from agents.permissions.agent import Agent
from agents.permissions.token_lookup import get_agent_by_id
from agents.runner.models import Line, Run
from agents.runner.transcript_text import storable
from agents.tasks import confinement
from agents.tasks.actions import TASKS
from agents.tasks.models import Task, TaskRun, TaskStatus
from agents.tasks.prompts import review_text
from agents.tasks.proposal_checks import checked_operations
from agents.tasks.queries import is_open_to
from agents.tasks.task_change_set import add_to_change_set, lock_growing_set, lock_task, reopen_or_open_set
from cms.changesets.models import ChangeOperation, Comment
from cms.changesets.proposals.new_operations import NewOperations
from cms.changesets.proposals.stored_operations import operation_document
from cms.core.actor import Actor, Author
from cms.core.db.durability import bookkeeping_transaction
from cms.core.db.plain_writes import insert_instance, update_where
from cms.core.errors import Forbidden, NotFound, Problem
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.people.held_roles import current_person
from cms.permissions.resources import Action, Resource
from cms.schema.site_schema import SiteSchema, get_site, lock_site
from cms.wording import quoted

_OPERATIONS_SHOWN = 200


class TaskMustStop(Problem):
    """No other run of the task could do better."""


class ConfinedRun:
    # Set by `begin`.
    site: SiteSchema
    agent: Agent
    entry: Snapshot | None = None
    referred: Sequence[Snapshot] = ()
    review = ""

    def __init__(self, task: Task, row: TaskRun, config: ModelConfig) -> None:
        self.task, self.row, self.config, self.slug = task, row, config, task.site.slug
        self.run = Run(
            id=row.id,
            site_id=task.site_id,
            entry_id=row.entry_id,
            credential_id=task.credential_id,
            task=task.instruction,
            model=str(config)[:200],
        )
        self._scopes: list[confinement.StoredScope] = []

    def claim(self) -> bool:
        """False if it was cancelled while it waited."""
        with bookkeeping_transaction():
            if update_where(
                TaskRun, {"id": self.row.id, "status": TaskStatus.QUEUED}, status=TaskStatus.RUNNING
            ):
                insert_instance(self.run)
                return True
        return False

    def begin(self) -> None:
        """Confines it by the entry as it is now, so that nothing it does later can widen what it reads."""
        starter = self._starter()
        self.row.role_hash = confinement.role_hash(starter, self.slug)
        # What it reads stays within the role that it began under, even if that role grows meanwhile.
        self._began_under = confinement.role_scopes(starter, self.slug)
        ids = self.row.comments
        comments = list(Comment.objects.filter(id__in=ids).order_by("id")) if ids else []
        for reviewer in dict.fromkeys(each.author for each in comments):
            self._scopes += confinement.reading_scopes(_reviewer(reviewer), self.slug)
        agent = self.admit(starter)
        self.site = get_site(agent, self.slug)
        if self.row.entry_id:
            self.entry = load_snapshots(agent, self.site, [self.row.entry_id]).get(self.row.entry_id)
            if self.entry is None or self.entry.deleted:
                raise NotFound("The entry has been deleted, or the agent may no longer read it.")
            self.referred = confinement.referred_entries(agent, self.site, self.entry)
            scope = confinement.confining_scope(self.slug, self.entry, self.referred, self.task.may_read)
            self._scopes.append(scope)
            agent = agent.narrowed([scope], holder=confinement.HOLDER)
        self.agent = agent
        if comments:
            self.review = review_text(self._earlier_proposal(), [each.text for each in comments])

    def admit(self, starter: Actor | None = None) -> Agent:
        """Afresh each time, so that a pause, or a change to the credential or the starter's role, binds at once."""
        starter, agent = starter or self._starter(), get_agent_by_id(self.task.credential_id)
        if not (
            is_open_to(starter, agent.credential, self.slug)
            and starter.can(Action.PROPOSE, Resource(self.slug))
        ):
            raise TaskMustStop(f"{starter.author.name}, who started it, may no longer ask this agent.")
        agent = confinement.on_behalf_of(agent, starter, self.slug)
        self._kept = agent.narrower
        earlier = [each for each in self._began_under if each not in agent.narrower]
        agent = agent.narrowed([*earlier, *self._scopes], holder=confinement.HOLDER)
        # As a task token would, the id keeps it from every change set and idempotency key but its own.
        agent.token_id = agent.run_id = self.run.id
        agent.started_by = self.task.author
        return agent

    def is_wanted(self) -> bool:
        return TaskRun.objects.filter(id=self.row.id, status=TaskStatus.RUNNING).exists()

    def note(self, step: int, text: str) -> None:
        """Step 0 is what the model was told."""
        with bookkeeping_transaction():
            if step == 0:
                update_where(TaskRun, {"id": self.row.id}, role_hash=self.row.role_hash)
            insert_instance(Line(run_id=self.run.id, step=step, text=storable(self.config, text)))

    def check(
        self, agent: Agent, site: SiteSchema, documents: Sequence[Any], *, earlier: int = 0
    ) -> NewOperations:
        return checked_operations(
            agent, site, documents, earlier=earlier, retranslates=bool(self.task.fields)
        )

    def propose(self, agent: Agent, documents: Sequence[Any], status: TaskStatus, ending: str) -> None:
        """Stores the proposal and the outcome together, so that each entry is proposed exactly once."""
        # Before any lock, which an editor's save might have to wait for.
        checked_in = get_site(agent, self.slug)
        new = self._to_store(agent, checked_in, documents)
        with transaction.atomic():
            if (site := lock_site(agent, self.slug)) is not checked_in:
                new = self._to_store(agent, site, documents)
            growing = lock_growing_set(self.task)
            task = self.task if growing else lock_task(self.task.id)
            if not self.end(status, ending, operation_count=len(new.checked)):
                return
            growing = growing or (reopen_or_open_set(new.actor, site, task) if new.checked else None)
            if growing:
                add_to_change_set(growing, self.row.entry_id, new)
        self.task.change_set_id = task.change_set_id

    def _to_store(self, agent: Agent, site: SiteSchema, documents: Sequence[Any]) -> NewOperations:
        new = self.check(agent, site, documents)
        if self.row.entry_id:
            _keep_only_real_changes(new)
        # A confinement names its entry by id and an operation never changes, so judging by it again could only give
        # the same answer, at the price of one simulation for each entry. The operations keep the starter's role.
        new.actor = copy(agent)
        new.actor.narrower = self._kept
        return new

    @transaction.atomic(savepoint=False)
    def end(
        self, status: TaskStatus, ending: str, *, operation_count: int = 0, for_operators: str = ""
    ) -> bool:
        """False if the run was cancelled meanwhile."""
        row, ending = self.row, storable(self.config, ending)
        marks = {"denied": row.denied, "reported_incident": row.reported_incident, "role_hash": row.role_hash}
        was_wanted = update_where(
            TaskRun,
            {"id": row.id, "status": TaskStatus.RUNNING},
            status=status,
            ending=ending,
            operation_count=operation_count,
            **marks,
        )
        if not was_wanted:
            TaskRun.objects.filter(id=row.id).update(**marks)
        stopped = not was_wanted or status == TaskStatus.CANCELLED
        update_where(
            Run,
            {"id": row.id},
            status="interrupted" if stopped else status.value,
            ending=storable(self.config, f"{ending} {for_operators}".strip()),
            updated_at=timezone.now(),
        )
        return bool(was_wanted)

    def _starter(self) -> Actor:
        author = self.task.author
        if starter := current_person(author) if author.kind == "person" else TASKS:
            return starter
        raise TaskMustStop(f"{author.name}, who started it, has been disabled or has lost their role.")

    def _earlier_proposal(self) -> list[dict[str, Any]]:
        operations = ChangeOperation.objects.filter(
            change_set__in=Task.objects.filter(id=self.task.id).values("change_set")
        )
        if self.entry:
            operations = operations.filter(entry_id=self.entry.id)
        readable = {each.name for each in self.agent.readable_types(self.site)}
        found = operations.filter(type_name__in=readable).order_by("position")[:_OPERATIONS_SHOWN]
        return [operation_document(self.agent, self.site, each) for each in found]


def _reviewer(author: Author) -> Actor:
    if reviewer := current_person(author) if author.kind == "person" else TASKS:
        return reviewer
    raise Forbidden(
        f"{quoted(author.name)}, who asked for changes, has been disabled or has lost their role."
    )


def _keep_only_real_changes(new: NewOperations) -> None:
    """A rule over one entry is only an update, and an update that changes nothing is no proposal."""
    new.rules, new.rule_numbers = [], {}
    new.checked = {
        index: (op, type_name, entry, payload)
        for index, (op, type_name, entry, payload) in new.checked.items()
        if op != "update" or payload["values"] or payload["edits"]
    }
