from datetime import timedelta

from agents.tasks.models import ACTIVE, Task
from cms.changesets.models import UNFINISHED
from cms.core.retention import retention_cutoff
from cms.jobs.decorator import job


@job(slow=True, every=timedelta(minutes=1), retry_after=[timedelta(seconds=5)])
def run_tasks() -> None:
    """Starting a task enqueues this. It also recurs, for a task whose command was killed."""
    if Task.objects.filter(status__in=ACTIVE).exists():
        # Importing the model's libraries takes a second, which a worker with no task need not spend.
        from agents.tasks.dispatch import dispatch

        dispatch()


@job(every=timedelta(hours=1))
def forget_old_tasks() -> None:
    """A task whose change set is unfinished stays, since review shows what its runs were denied."""
    if before := retention_cutoff():
        Task.objects.filter(finished_at__lt=before).exclude(change_set__status__in=UNFINISHED).delete()
