from datetime import timedelta

from agents.runner.models import Run
from cms.core.retention import retention_cutoff
from cms.jobs.decorator import job


@job(every=timedelta(hours=1))
def forget_old_runs() -> None:
    """With their transcripts. What they wrote stays in versions and events."""
    if before := retention_cutoff():
        Run.objects.filter(updated_at__lt=before).only("id").delete()
