"""Taking a due job and running it.

A worker holds a job's process lock for as long as it runs it. So a job that is marked as running, and whose
lock is free, has lost its worker and is taken like any other: there is no heartbeat or timeout to tune.
"""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from traceback import format_exception

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from django_tasks import TaskResultStatus as Status
from django_tasks.base import Task, TaskContext
from django_tasks_db.models import DBTaskResult, get_date_max

from cms.core.locks.process_locks import process_lock
from cms.core.restoration import held_expression
from cms.jobs.decorator import (
    DEFAULT_QUEUE,
    DEFAULT_RETRIES,
    SLOW_QUEUE,
    Job,
    TryAgain,
    never_held_jobs,
    periodic_jobs,
    standing_row_id,
)

logger = logging.getLogger("remit.jobs")

ALL_QUEUES = (DEFAULT_QUEUE, SLOW_QUEUE)
_CANDIDATES = 100
# A job whose worker died runs again even if it has no retries, but only so often, in case it caused the crash.
_MIN_ATTEMPTS_AFTER_A_CRASH = 3


class WorkerDied(Exception):
    pass


def run_due_jobs(*, now: datetime | None = None, periodic: bool = False, raise_errors: bool = True) -> int:
    """Runs here and now every job that is due, and those that they enqueue. Returns how many ran.

    For tests: `now` stands in for the clock, and a job's error is raised after it has been recorded.
    """
    if periodic:
        schedule_periodic_jobs()
    count = 0
    while run_next_job("inline", now=now, raise_errors=raise_errors):
        count += 1
    return count


def schedule_periodic_jobs() -> None:
    """Each periodic job has one reusable row, so after any number of missed runs it runs once."""
    autodiscover_modules("jobs")
    for path, job in periodic_jobs.items():
        row, _ = DBTaskResult.objects.get_or_create(
            id=standing_row_id(path),
            defaults={
                "task_path": path,
                "args_kwargs": {"args": [], "kwargs": {}},
                "queue_name": job.queue_name,
                "backend_name": job.backend,
                "run_after": timezone.now(),
            },
        )
        if row.status == Status.FAILED:
            _update(row, status=Status.READY, worker_ids=[])


def run_next_job(
    worker: str,
    queues: Sequence[str] = ALL_QUEUES,
    *,
    now: datetime | None = None,
    raise_errors: bool = False,
) -> bool:
    runnable = _runnable(now or timezone.now()).filter(queue_name__in=queues)
    for job_id in list(
        runnable.order_by("-priority", "enqueued_at").values_list("id", flat=True)[:_CANDIDATES]
    ):
        with process_lock(f"job {job_id}", wait=False) as held:
            # Read again under the lock: another worker may have just finished it.
            if held and (row := runnable.filter(id=job_id).first()):
                error = _attempt(row, worker, now)
                if error and raise_errors and not isinstance(error, TryAgain):
                    raise error
                return True
    return False


def _runnable(now: datetime) -> QuerySet[DBTaskResult]:
    due = Q(run_after__lte=now) | Q(run_after=get_date_max())
    released = ~held_expression() | Q(task_path__in=never_held_jobs)
    return DBTaskResult.objects.filter(Q(status=Status.READY) & due | Q(status=Status.RUNNING), released)


def _attempt(row: DBTaskResult, worker: str, now: datetime | None) -> Exception | None:
    task: Task | None = None
    orphaned = row.status == Status.RUNNING
    row.claim(worker)
    try:
        task = row.task
        if orphaned and len(row.worker_ids) > max(len(_retries(task)) + 1, _MIN_ATTEMPTS_AFTER_A_CRASH):
            raise WorkerDied("Its worker died every time that it ran.")
        context = [TaskContext(task_result=row.task_result)] if task.takes_context else []
        task.call(*context, *row.args_kwargs["args"], **row.args_kwargs["kwargs"])
    except Exception as error:
        _record_failure(row, task, error, now or timezone.now())
        return error
    logger.log(
        logging.DEBUG if row.task_path in periodic_jobs else logging.INFO, "Job done", extra=_log_fields(row)
    )
    _finish(row, task, Status.SUCCESSFUL, now or timezone.now())
    return None


def _retries(task: Task | None) -> Sequence[timedelta]:
    # A job that does not import may be known to a newer worker in the middle of a deploy.
    return task.retry_after if isinstance(task, Job) else DEFAULT_RETRIES


def _record_failure(row: DBTaskResult, task: Task | None, error: Exception, now: datetime) -> None:
    waits = _retries(task)[len(row.worker_ids) - 1 :]
    # Stored before it is logged: in an outage this raises, and the worker then waits without blaming the job.
    _update(
        row,
        exception_class_path=f"{type(error).__module__}.{type(error).__qualname__}",
        traceback="".join(format_exception(error)).replace("\0", ""),
    )
    logger.log(
        logging.WARNING if waits else logging.ERROR,
        "Job failed, and will be retried" if waits else "Job failed for good",
        extra=_log_fields(row),
        exc_info=None if isinstance(error, TryAgain) else error,
    )
    if waits:
        _update(row, status=Status.READY, run_after=now + waits[0])
        return
    if isinstance(task, Job) and task.on_failure:
        try:
            task.on_failure(*row.args_kwargs["args"], **row.args_kwargs["kwargs"])
        except Exception:
            logger.exception("A job's failure handler failed too", extra=_log_fields(row))
    _finish(row, task, Status.FAILED, now)


def _finish(row: DBTaskResult, task: Task | None, status: Status, now: datetime) -> None:
    if isinstance(task, Job) and task.every and row.id == standing_row_id(row.task_path):
        _update(row, status=Status.READY, run_after=now + task.every, finished_at=now, worker_ids=[])
    else:
        _update(row, status=status, finished_at=now)


def _update(row: DBTaskResult, **values: object) -> None:
    DBTaskResult.objects.filter(id=row.id).update(**values)


def _log_fields(row: DBTaskResult) -> dict[str, object]:
    return {"job": row.task_path, "job_id": str(row.id), "attempt": len(row.worker_ids)}
