"""A queued job stores its function's dotted path, so moving the function needs a migration of the queue.

Add the move here, and add a migration that runs `rewrite_job_paths`.
"""

from typing import Any

from cms.jobs.decorator import standing_row_id

# The path that a release stored, and today's.
MOVED_JOBS = {
    "cms.changesets.publishing.publish_when_due": "cms.changesets.jobs.publish_when_due",
    "cms.changesets.publishing.revert_when_due": "cms.changesets.jobs.revert_when_due",
}


def rewrite_job_paths(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("django_tasks_database", "DBTaskResult").objects
    for old, new in MOVED_JOBS.items():
        # The worker makes a periodic job's row anew.
        jobs.filter(id=standing_row_id(old)).delete()
        jobs.filter(task_path=old).update(task_path=new)
