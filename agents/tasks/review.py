"""What a reviewer is told of a task's change set, and what a reviewer's moves do to the task."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models import Q

from agents.autopublish.conditions import get_auto_publisher
from agents.tasks.actions import TASKS, end_task, restart_task
from agents.tasks.models import Task, TaskStatus
from agents.tasks.task_change_set import lock_task
from cms.changesets import workflow
from cms.changesets.models import Comment
from cms.changesets.proposals.check_report import CheckReport
from cms.changesets.proposals.simulation import Simulation
from cms.changesets.review.rights import may_decide
from cms.core.actor import Actor
from cms.core.events import NewEvent
from cms.core.ids import ids_in
from cms.core.models import Event
from cms.entries.reading.snapshots import load_snapshots
from cms.entries.writing.findings import Finding
from cms.people.held_roles import current_person
from cms.permissions.resources import Action
from cms.schema.site_schema import get_site
from cms.wording import quoted

_ENDINGS = {workflow.REJECTED: "rejected", workflow.WITHDRAWN: "withdrawn"}


def task_reports(actor: Actor, simulation: Simulation) -> Iterator[CheckReport]:
    """Warnings, which stop auto-publish but no person."""
    task_id = simulation.change_set.token_id
    if task_id and (task := Task.objects.filter(id=task_id).first()):
        yield CheckReport(
            "passed", [*_marked_runs(actor, simulation, task), *_reasons_to_wait(simulation, task)]
        )


def follow_review(events: Sequence[NewEvent], at: datetime) -> None:
    for event in events:
        if event.name != workflow.CHANGES_REQUESTED and event.name not in _ENDINGS:
            continue
        found = Task.objects.filter(change_set_id=event.change_set_id).values_list("id", "site__slug").first()
        if found is None:
            continue
        task = lock_task(found[0])
        if event.name == workflow.CHANGES_REQUESTED:
            _start_again(task, event)
        elif task.is_active:
            ending = f"Its change set was {_ENDINGS[event.name]}."
            end_task(TASKS, get_site(TASKS, found[1]), task, TaskStatus.CANCELLED, ending)


def _start_again(task: Task, event: NewEvent) -> None:
    """With what the reviewer has written since the set was submitted, for the entries named there or else for all."""
    submissions = Event.objects.filter(change_set_id=event.change_set_id, name=workflow.SUBMITTED)
    comments = Comment.objects.filter(change_set_id=event.change_set_id or "", author_id=event.author.id)
    if submitted := submissions.order_by("-id").first():
        comments = comments.filter(at__gte=submitted.at)
    if not (said := dict(comments.order_by("id").values_list("id", "text"))):
        return
    # What a stopped task never came to is for a retry, or a comment would undo the stop.
    untried = Q(status=TaskStatus.CANCELLED, comments=[])
    runs = task.runs.filter(is_latest=True)
    named = event.details.get("entries") or ids_in(" ".join(said.values()))
    about = runs.filter(entry__id__in_list=list(named))
    restart_task(TASKS, task, about if about.exists() else runs.exclude(untried), list(said))


def _marked_runs(actor: Actor, simulation: Simulation, task: Task) -> Iterator[Finding]:
    proposing = {each.run_id for each in simulation.operations}
    marked = task.runs.filter(Q(denied=True) | Q(reported_incident=True)).order_by("id").defer("ending")
    runs = [each for each in marked if each.is_latest or each.id in proposing]
    readable = load_snapshots(
        actor, simulation.site_before, [each.entry_id for each in runs if each.entry_id]
    )
    for run in runs:
        marks = (("was denied something", run.denied), ("reported an incident", run.reported_incident))
        what = " and ".join(words for words, is_so in marks if is_so)
        if run.entry_id is None:
            yield _warning(f"The task's run {what}.")
        elif run.entry_id in readable and run.entry_id in simulation.batch.states:
            yield _warning(f"The run on this entry {what}.", run.entry_id)
        elif run.entry_id in readable:
            yield _warning(f"The run on {quoted(run.entry_id)} {what}, and proposed nothing.")


def _reasons_to_wait(simulation: Simulation, task: Task) -> Iterator[Finding]:
    unfinished = task.runs.filter(is_latest=True, status=TaskStatus.CANCELLED)
    if task.status in (TaskStatus.CANCELLED, TaskStatus.FAILED) or unfinished.exists():
        yield _warning("The task stopped early, so this is only part of its work.")
    if task.author_kind == "person" and get_auto_publisher(simulation.change_set):
        starter = current_person(task.author)
        if not (starter and may_decide(starter, simulation, Action.PUBLISH)):
            yield _warning(
                f"{task.author_name}, who started the task, may not publish this. So it waits for review."
            )


def _warning(message: str, entry: str | None = None) -> Finding:
    return Finding("task", message, entry, severity="warn")
