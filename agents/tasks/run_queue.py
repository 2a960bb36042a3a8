"""Handing out queued runs to threads. Tasks take turns, so a short one never waits for a long one to end."""

import threading
from collections import Counter, deque
from dataclasses import dataclass
from itertools import count
from typing import Any

from django.db.models import QuerySet

from agents.tasks.actions import end_task_if_done
from agents.tasks.models import ACTIVE, Task, TaskRun, TaskStatus
from cms.core.db.compiled_queries import compiled_query

_POLL_SECONDS = 0.5
_RUNS_AT_A_TIME = 100


@dataclass(frozen=True)
class Turn:
    task: Task
    run: TaskRun
    # No other run of its task is under way, or will start before it ends.
    is_alone: bool


class RunQueue:
    def __init__(self, only: str | None, *, one_at_a_time: bool) -> None:
        """`only` is the id of the one task to take runs from."""
        self._only, self._one_at_a_time = only, one_at_a_time
        self._changed = threading.Condition()
        self._tasks: dict[str, Task] = {}
        self._waiting: dict[str, deque[TaskRun]] = {}
        # By run id, its task's.
        self._taken: dict[str, str] = {}
        self._last_turn: dict[str, int] = {}
        self._turns = count()
        self._slowed: set[str] = set()
        self._closed = False

    def take(self) -> Turn | None:
        """Waits while other threads work, since a new task may start meanwhile. None when all is done."""
        with self._changed:
            while not self._closed:
                if turn := self._next():
                    self._taken[turn.run.id] = turn.task.id
                    self._last_turn[turn.task.id] = next(self._turns)
                    return turn
                if not self._taken:
                    self.close()
                else:
                    self._changed.wait(_POLL_SECONDS)
        return None

    def release(self, turn: Turn) -> None:
        with self._changed:
            del self._taken[turn.run.id]

    def slow_down(self, task: Task) -> None:
        """From now on the task has one run at a time."""
        with self._changed:
            self._slowed.add(task.id)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _next(self) -> Turn | None:
        active = [row for row in _active_tasks() if self._only in (None, row[0])]
        statuses, fields = ({row[0]: row[column] for row in active} for column in (1, 2))
        self._tasks = {key: task for key, task in self._tasks.items() if key in statuses}
        self._waiting = {key: runs for key, runs in self._waiting.items() if key in statuses}
        under_way = Counter(self._taken.values())
        for task_id in sorted(statuses, key=lambda key: (under_way[key], self._last_turn.get(key, -1), key)):
            is_slow = self._one_at_a_time or task_id in self._slowed
            if is_slow and under_way[task_id]:
                continue
            if task_id not in self._tasks:
                self._tasks[task_id] = Task.objects.select_related("site").get(id=task_id)
            task = self._tasks[task_id]
            # One may have been renamed since.
            task.fields = fields[task_id]
            if waiting := self._waiting.get(task_id) or self._load_waiting(task):
                if statuses[task_id] == TaskStatus.QUEUED:
                    Task.objects.filter(id=task_id, status=TaskStatus.QUEUED).update(
                        status=TaskStatus.RUNNING
                    )
                return Turn(task, waiting.popleft(), is_slow)
            if not under_way[task_id]:
                end_task_if_done(task.site.slug, task_id)
        return None

    def _load_waiting(self, task: Task) -> deque[TaskRun]:
        queued = task.runs.filter(status=TaskStatus.QUEUED).exclude(id__in=list(self._taken))
        self._waiting[task.id] = deque(queued.order_by("id")[:_RUNS_AT_A_TIME])
        return self._waiting[task.id]


@compiled_query
def _active_tasks() -> QuerySet[Any, Any]:
    return Task.objects.filter(status__in=ACTIVE).values_list("id", "status", "fields")
