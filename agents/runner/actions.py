"""Giving the built-in agent a task."""

from collections.abc import Callable
from contextlib import suppress

from agents.autopublish.jobs import auto_publish
from agents.credentials.queries import find_credential
from agents.gateway.config import configured_model
from agents.permissions.token_lookup import get_active_agent
from agents.runner.models import Line, Run
from cms.checks.change_sets import run_slow_checks
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.restoration import is_held
from cms.core.strict_json import check_text
from cms.jobs import TryAgain

DEFAULT_STEPS = 25
MOST_STEPS = 1000
LONGEST_TASK = 100_000


def run_agent(
    actor: Actor,
    credential_name: str,
    task: str,
    *,
    max_steps: int = DEFAULT_STEPS,
    show: Callable[[Line], object] = lambda line: None,
) -> Run:
    """Returns when the run has ended, however it did. Call it outside any transaction."""
    credential = get_active_agent(find_credential(actor, credential_name), held=is_held()).credential
    check_text(task)
    if not task.strip() or len(task) > LONGEST_TASK:
        raise Invalid.at("task", f"Say what to do, in up to {LONGEST_TASK:,} characters.")
    if not 1 <= max_steps <= MOST_STEPS:
        raise Invalid.at("max_steps", f"Use 1 to {MOST_STEPS:,}.")
    config = configured_model()
    from agents.runner.agent_loop import AgentLoop

    run = Run.objects.create(credential=credential, task=task, model=str(config)[:200])
    AgentLoop(run, config, show=show, started_by=actor.author).run_to_end(max_steps)
    if run.status != "interrupted":
        for slug, change_set_id in run.change_sets:
            run_pending_jobs(slug, change_set_id)
    return run


def run_pending_jobs(slug: str, change_set_id: str) -> None:
    """Runs the change set's jobs now, since no worker may be running. The queued copies then find nothing to do."""
    with suppress(TryAgain):
        run_slow_checks.call(slug, change_set_id)
    with suppress(TryAgain):
        auto_publish.call(slug, change_set_id)
