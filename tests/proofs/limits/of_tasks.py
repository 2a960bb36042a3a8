"""Limits on tasks."""

from tests.proofs.limits.case import limit

NAMES = "Names in a task's `fields` or `may_read`"


def task(bench, **members):
    """Its credential does not exist, so one that is within the limit is refused for that."""
    return bench.post("tasks", credential="absent", instruction="Do it.", **members)


limit("Entries in a task", 5000, "MOST_ENTRIES", reachable=False, far=10)(
    lambda bench, size: task(bench, entries=["a"] * size)
)
limit(NAMES, 100, "MOST_TASK_NAMES", reachable=False)(lambda bench, size: task(bench, fields=["a"] * size))
limit(NAMES, 100, reachable=False)(lambda bench, size: task(bench, may_read=["a"] * size))
