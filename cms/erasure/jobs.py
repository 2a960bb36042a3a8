"""What an erasure does once it has committed: files cannot be rolled back, nor a database compacted sooner."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from cms.core.scratch_folders import sweep_scratch_folders
from cms.erasure.files import delete_files, delete_pending_imports
from cms.erasure.purging import compact_database, empty_write_ahead_log
from cms.jobs import job
from cms.jobs.decorator import TryAgain

_IN_CASE_OF_A_CRASH = timedelta(minutes=10)


@job(slow=True)
def finish_erasure(hashes: list[str]) -> None:
    delete_files(hashes)
    delete_pending_imports()
    sweep_scratch_folders()
    compact_database()
    if not empty_write_ahead_log():
        raise TryAgain("A reader still uses the write-ahead log.")


def finish_after_commit(hashes: Collection[str]) -> None:
    """At once. The job stays queued unless that succeeds."""
    queued = finish_erasure.using(run_after=timezone.now() + _IN_CASE_OF_A_CRASH).enqueue(sorted(hashes))

    def finish() -> None:
        finish_erasure.call(sorted(hashes))
        DBTaskResult.objects.filter(id=queued.id).delete()

    transaction.on_commit(finish, robust=True)
