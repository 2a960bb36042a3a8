"""Work that happens outside a request. Declare it in your app's `jobs.py`:

    @job(retry_after=[timedelta(seconds=10), timedelta(minutes=5)], on_failure=mark_failed)
    def publish_scheduled(change_set_id: str) -> None: ...

    publish_scheduled.enqueue(change_set.id)               # rolls back with the current transaction
    publish_scheduled.enqueue_at(instant, change_set.id)

    @job(every=timedelta(hours=1))
    def prune_calls() -> None: ...

Arguments are JSON. A job opens its own transactions. It runs again if it raises or its worker dies, so it
first looks whether its work is still to do. Tests call `cms.jobs.runner.run_due_jobs()`.
"""

from cms.jobs.decorator import Job, TryAgain, job

__all__ = ["Job", "TryAgain", "job"]
