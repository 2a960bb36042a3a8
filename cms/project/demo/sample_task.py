"""An automation, and a task as it looks when it has finished. No model is asked, and the task says so."""

import json

from django.utils import timezone

from agents.automations.ready_made import add_ready_made
from agents.permissions.token_lookup import get_agent_by_id
from agents.runner.models import Line, Run
from agents.tasks.models import Task, TaskRun, TaskStatus
from cms.changesets.proposals.actions import open_change_set
from cms.core.actor import Actor
from cms.project.demo import content
from cms.schema.site_schema import SiteSchema

_TITLE = "Translate into German (a sample)"


def add_sample_task(operator: Actor, site: SiteSchema, products: dict[str, str]) -> None:
    automation = add_ready_made(operator, site, "translate", "product/name/de")
    task = Task.objects.create(
        site_id=site.id,
        credential=automation.credential,
        instruction=_TITLE,
        fields=automation.task["fields"],
        max_steps=1,
        automation=automation.name,
        status=TaskStatus.FINISHED,
        finished_at=timezone.now(),
        **operator.author.columns(),
    )
    agent = get_agent_by_id(automation.credential_id)
    agent.token_id = task.id
    updates = [
        {"op": "update", "entry": products[form], "base_version": 1, "data": {"description": {"de": text}}}
        for form, text in content.SAMPLE_GERMAN.items()
    ]
    about = "These texts come with the demo. They show what the automation proposes once a model is set."
    task.change_set = open_change_set(agent, site, _TITLE, description=about, operations=updates, submit=True)
    task.save()
    for form, text in content.SAMPLE_GERMAN.items():
        run = TaskRun.objects.create(
            task=task, entry_id=products[form], status=TaskStatus.FINISHED, operation_count=1
        )
        Run.objects.create(
            id=run.id, credential=task.credential, task=_TITLE, model="None: a sample", status="finished"
        )
        Line.objects.create(
            run_id=run.id, step=1, text=json.dumps({"description.de": text}, ensure_ascii=False)
        )
        task.change_set.operations.filter(entry_id=run.entry_id).update(run_id=run.id)
