"""What these tables hold, for erasure. A run's transcript is declared with the runner's."""

from django.db.models import Q

from agents.runner.stored_text import runs_naming
from agents.tasks.models import TaskRun
from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "tasks.Task",
        "Tasks",
        erased=["instruction", "ending"],
        free=["fields", "may_read", "automation", "chain"],
        site="site",
        quoting=lambda ids: Q(id__in=TaskRun.objects.filter(entry__id__in_list=ids).values("task")),
    ),
    StoredText(
        "tasks.TaskRun",
        "Outcomes of tasks' runs",
        erased=["ending"],
        free=["comments"],
        site="task__site",
        quoting=lambda ids: Q(id__in_list=runs_naming(ids)),
    ),
)
