"""Doing the runs of all tasks, `REMIT_PARALLEL_RUNS` at a time.

One process dispatches at a time, under a lock that dies with it. So the limit holds for the whole installation, and
whoever takes the lock knows that any run still marked as running has lost its worker.
"""

import logging
import threading
from contextlib import ExitStack

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet

from agents.gateway.config import ModelConfig, ModelUnavailable, PriceUnknown, configured_model
from agents.gateway.gateway import Gateway
from agents.runner.models import Run
from agents.tasks.actions import queue_again, stop_task
from agents.tasks.confined_run import ConfinedRun, TaskMustStop
from agents.tasks.database_turns import between_database_turns, database_turn
from agents.tasks.field_runs import fill_fields
from agents.tasks.models import ACTIVE, Task, TaskRun, TaskStatus
from agents.tasks.run_queue import RunQueue, Turn
from agents.tasks.task_change_set import lock_task
from agents.tasks.tool_runs import TaskLoop
from cms.core.actor import Cap
from cms.core.errors import CapExceeded, CredentialRefused, Problem
from cms.core.locks.process_locks import process_lock

logger = logging.getLogger(__name__)

# In case it is the run that kills its worker.
_MOST_CRASHES = 3


def dispatch(only: str | None = None) -> None:
    """Returns when no run is left, or at once if another process is dispatching. `only` is a task's id."""
    tasks = Task.objects.filter(status__in=ACTIVE, **({"id": only} if only else {}))
    while True:
        with process_lock("task runs", wait=False) as held:
            if not held:
                return
            _recover_lost_runs()
            _run_all(tasks, only)
        # A task that started just now found the lock taken, and left itself to this process.
        if not tasks.filter(runs__status=TaskStatus.QUEUED).exists():
            return


def _recover_lost_runs() -> None:
    for task_id in list(Task.objects.filter(status__in=ACTIVE).values_list("id", flat=True)):
        with transaction.atomic():
            lost = lock_task(task_id).runs.filter(status=TaskStatus.RUNNING)
            ending = "Its worker stopped before it had finished."
            Run.objects.filter(id__in=lost.values("id")).update(status="interrupted", ending=ending)
            lost.update(ending=ending)
            lost.filter(crashes__gte=_MOST_CRASHES - 1).update(status=TaskStatus.FAILED)
            queue_again(lost, crashed=True)


def _run_all(tasks: QuerySet[Task], only: str | None) -> None:
    try:
        config = configured_model()
    except ModelUnavailable as trouble:
        for slug, task_id in list(tasks.values_list("site__slug", "id")):
            stop_task(slug, task_id, f"The job worker has no model to ask. {trouble.detail}")
        return
    queue = RunQueue(only, one_at_a_time=settings.REMIT_PARALLEL_RUNS == 1)
    others = [
        threading.Thread(target=_take_runs_in_thread, args=(queue, config), daemon=True)
        for _ in range(settings.REMIT_PARALLEL_RUNS - 1)
    ]
    for thread in others:
        thread.start()
    try:
        _take_runs(queue, config)
    finally:
        # The lock must outlast every run that it covers.
        queue.close()
        for thread in others:
            thread.join()


def _take_runs_in_thread(queue: RunQueue, config: ModelConfig) -> None:
    try:
        _take_runs(queue, config)
    except Exception:
        logger.exception("A task's run could not be recorded. It will be tried again.")
    finally:
        connection.close()


def _take_runs(queue: RunQueue, config: ModelConfig) -> None:
    with ExitStack() as stack:
        # Opening one costs more than a run does, so it serves all of this thread's.
        gateway = None
        while turn := queue.take():
            try:
                gateway = gateway or stack.enter_context(
                    Gateway(config, None, purpose="run", while_waiting=between_database_turns)
                )
                gateway.credential_id, gateway.run_id = turn.task.credential_id, turn.run.id
                with database_turn():
                    _do_run(queue, turn, gateway)
            finally:
                queue.release(turn)


def _do_run(queue: RunQueue, turn: Turn, gateway: Gateway) -> None:
    run = ConfinedRun(turn.task, turn.run, gateway.config)
    if not run.claim():
        return
    try:
        run.begin()
        if turn.task.fields:
            fill_fields(run, gateway)
        else:
            TaskLoop(run).work(gateway)
    except (CapExceeded, CredentialRefused, PriceUnknown, TaskMustStop) as refusal:
        if refusal.members.get("cap") == Cap.LLM_SPEND and not turn.is_alone:
            # Other runs have set aside more than they will spend, so it may fit when it runs alone.
            queue.slow_down(turn.task)
            _put_back(run, refusal.detail)
        else:
            stop_task(run.slug, turn.task.id, refusal.detail)
            run.end(TaskStatus.CANCELLED, refusal.detail)
    except ModelUnavailable as trouble:
        run.end(TaskStatus.FAILED, trouble.detail, for_operators=trouble.provider_message)
    except Problem as problem:
        run.end(TaskStatus.FAILED, problem.detail)
    except Exception:
        logger.exception("A task's run broke.")
        run.end(TaskStatus.FAILED, "The run broke. The log has the cause.")


@transaction.atomic
def _put_back(run: ConfinedRun, ending: str) -> None:
    lock_task(run.task.id)
    if run.is_wanted():
        queue_again(TaskRun.objects.filter(id=run.row.id))
    run.end(TaskStatus.CANCELLED, ending)
