from datetime import timedelta

from cms.jobs import job
from cms.transfer.pending_uploads import discard_old_uploads


@job(every=timedelta(hours=1))
def forget_uploads_never_imported() -> None:
    discard_old_uploads()
