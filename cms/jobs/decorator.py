"""A job is a django-tasks task that also says how it retries and whether it recurs."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ParamSpec

from django.utils.module_loading import import_string
from django_tasks.base import Task

P = ParamSpec("P")

DEFAULT_QUEUE = "default"
SLOW_QUEUE = "slow"
DEFAULT_RETRIES = tuple(timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 3600))

periodic_jobs: dict[str, "Job[Any]"] = {}
# The paths of the jobs that a restore does not hold.
never_held_jobs: set[str] = set()


class TryAgain(Exception):
    """An expected failure, such as a peer that is down: the job is retried, and no traceback is logged."""


@dataclass(frozen=True, kw_only=True)
class Job(Task[P, None]):
    retry_after: tuple[timedelta, ...] = DEFAULT_RETRIES
    on_failure: Callable[..., None] | None = None
    every: timedelta | None = None

    def enqueue_at(self, instant: datetime, /, *args: P.args, **kwargs: P.kwargs) -> None:
        self.using(run_after=instant).enqueue(*args, **kwargs)


def standing_row_id(path: str) -> uuid.UUID:
    """Of a periodic job's one reusable row."""
    return uuid.uuid5(uuid.NAMESPACE_URL, path)


def enqueue_by_path(path: str, instant: datetime, /, *args: Any) -> None:
    """For a caller that the job's own module imports."""
    import_string(path).enqueue_at(instant, *args)


def job(
    *,
    retry_after: Sequence[timedelta] = DEFAULT_RETRIES,
    on_failure: Callable[..., None] | None = None,
    every: timedelta | None = None,
    slow: bool = False,
    never_held: bool = False,
) -> Callable[[Callable[P, None]], Job[P]]:
    """Declares a job.

    `retry_after` has the wait before each further attempt. `on_failure` is called with the job's arguments
    once the last has failed. `every` makes it recur. A `slow` job waits on the network or a model, and
    never takes a worker's last free thread. After a restore jobs wait for `remit resume`, unless `never_held`.
    """

    def declare(function: Callable[P, None]) -> Job[P]:
        declared: Job[P] = Job(
            func=function,
            queue_name=SLOW_QUEUE if slow else DEFAULT_QUEUE,
            retry_after=tuple(retry_after),
            on_failure=on_failure,
            every=every,
        )
        if every:
            periodic_jobs[declared.module_path] = declared
        if never_held:
            never_held_jobs.add(declared.module_path)
        return declared

    return declare
