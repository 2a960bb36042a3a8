"""An automation that keeps failing pauses itself."""

from collections.abc import Sequence
from datetime import datetime

from agents.automations.actions import record_automation_event
from agents.automations.models import Automation
from agents.tasks.actions import FINISHED
from agents.tasks.models import Task, TaskStatus
from cms.core.actor import System
from cms.core.events import NewEvent, register_event

PAUSED = register_event("automation.paused", "paused an automation that keeps failing")
AUTOMATIONS = System("automations")
FAILURES_BEFORE_PAUSING = 3


def count_failure(automation: Automation, cause: str) -> None:
    """The automation is locked."""
    automation.failures, automation.failure = automation.failures + 1, cause
    if automation.failures >= FAILURES_BEFORE_PAUSING:
        automation.enabled, automation.paused_itself = False, True
        record_automation_event(PAUSED, AUTOMATIONS, automation)
    automation.save()


def follow_tasks(events: Sequence[NewEvent], at: datetime) -> None:
    for event in events:
        if event.name != FINISHED or not event.details["automation"]:
            continue
        working = Automation.objects.filter(
            site_id=event.site_id or 0, name=event.details["automation"], enabled=True
        )
        if event.details["status"] == TaskStatus.FINISHED:
            working.filter(failures__gt=0).update(failures=0, failure="")
        # What fails for one person, such as for their role, must not stop it for all.
        elif event.details["status"] == TaskStatus.FAILED and event.owner_id == AUTOMATIONS.author.id:
            for automation in working.select_for_update(no_key=True):
                count_failure(automation, Task.objects.get(id=event.details["task"]).ending)
