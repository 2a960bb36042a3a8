"""`remit run` over entries: it starts a task, and does its runs unless a job worker has taken them."""

import time
from contextlib import suppress
from typing import Any

from django.core.management import CommandError

from agents.credentials.queries import find_credential
from agents.management.site_choice import chosen_site
from agents.runner.actions import run_pending_jobs
from agents.tasks import queries
from agents.tasks.actions import cancel_task, start_task
from agents.tasks.estimates import estimate_task
from agents.tasks.models import Task, TaskStatus
from cms.core.commands import CLI, RemitCommand
from cms.core.errors import WrongStatus
from cms.core.strict_json import parse_json
from cms.schema.site_schema import SiteSchema
from cms.wording import counted, listed

TASK_OPTIONS = ("site", "entries", "type", "filter", "fields", "may_read")
_POLL_SECONDS = 0.5


def run_task_from_options(command: RemitCommand, options: dict[str, Any]) -> None:
    site = chosen_site(CLI, options["site"], find_credential(CLI, options["credential"]).scope["sites"])
    document = _document(options)
    if options["estimate"]:
        _show_estimate(command, estimate_task(CLI, site, document), as_json=options["json"])
        return
    task = start_task(CLI, site, document)
    if not options["json"]:
        command.stdout.write(f"Task {task.id}: {counted(task.runs.count(), 'run')}. Ctrl-C cancels it.")
        command.stdout.flush()
    _see_through(site, task)
    if task.change_set_id:
        run_pending_jobs(site.slug, task.change_set_id)
    shown = queries.task_document(CLI, site, task)
    runs = queries.task_run_documents(
        CLI, site, task, list(queries.list_task_runs(CLI, site, task).order_by("id"))
    )
    if options["json"]:
        command.print_json(shown | {"runs": runs})
    else:
        _sum_up(command, task, shown, runs)
    if task.status != TaskStatus.FINISHED or shown["failed"]:
        raise CommandError(printable(f"Not every run finished. {task.ending}".strip()))


def printable(text: str) -> str:
    """Escapes control characters, so that the model's text cannot control the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _see_through(site: SiteSchema, task: Task) -> None:
    from agents.tasks.dispatch import dispatch

    try:
        while task.is_active:
            dispatch(task.id)
            task.refresh_from_db()
            time.sleep(_POLL_SECONDS if task.is_active else 0)
    except KeyboardInterrupt:
        with suppress(WrongStatus):
            cancel_task(CLI, site, task.id)
        task.refresh_from_db()


def _document(options: dict[str, Any]) -> dict[str, Any]:
    document = {key: options[key] for key in ("credential", "type", "max_steps")} | {
        "instruction": options["task"]
    }
    for key in ("entries", "fields", "may_read"):
        if options[key] is not None:
            document[key] = " ".join(options[key]).replace(",", " ").split()
    for each in options["filter"] or ():
        name, is_pair, value = each.partition("=")
        if not (is_pair or each.startswith("{")):
            raise CommandError(f"--filter takes NAME=VALUE, such as status=live, not {each!r}.")
        added = parse_json(each.encode()) if each.startswith("{") else {name: value}
        if twice := added.keys() & document.setdefault("filter", {}).keys():
            raise CommandError(f"--filter is given {listed(twice)} twice.")
        document["filter"] |= added
    return document


def _show_estimate(command: RemitCommand, estimate: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        command.print_json(estimate)
        return
    most = estimate["most_dollars"]
    cost = "The model has no known price" if most is None else f"They cost at most ${most:,.4f}"
    command.stdout.write(f"{counted(estimate['count'], 'run')}. {cost}.")


def _sum_up(command: RemitCommand, task: Task, shown: dict[str, Any], runs: list[dict[str, Any]]) -> None:
    for run in runs:
        if run["status"] == TaskStatus.FAILED or run["denied"] or run["reported_incident"]:
            marks = [
                run["status"],
                *(key.replace("_", " ") for key in ("denied", "reported_incident") if run[key]),
            ]
            about = run["title"] or run["entry"] or "The run"
            command.stdout.write(printable(f"  {about}: {', '.join(marks)}. {run['ending']}")[:400])
    command.stdout.write(
        f"Task {task.status}: {shown['finished']:,} of {counted(shown['total'], 'run')} finished, "
        f"{shown['failed']:,} failed, ${shown['spend']:.4f}."
    )
    if change_set := task.change_set:
        size = counted(change_set.operation_count, "operation")
        command.stdout.write(
            printable(f'Change set {change_set.id} "{change_set.title}": {size}, {change_set.status}.')
        )
    else:
        command.stdout.write("It proposed nothing.")
