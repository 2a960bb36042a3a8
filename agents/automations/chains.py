"""Whose work caused an event. That is what keeps automations from starting each other for ever."""

from collections import defaultdict
from collections.abc import Sequence

from agents.tasks.models import Task, TaskRun
from cms.changesets.models import ChangeSet, ChangeSetReversal
from cms.core.models import Event
from cms.entries.events import PUBLISHED
from cms.entries.models import Version

Chain = list[str]


def chains_behind(events: Sequence[Event]) -> dict[str, Chain]:
    """By event, the automations whose work led to it. An event that takes work back is left out."""
    set_ids = list({each.change_set_id for each in events if each.change_set_id})
    reversals = set(ChangeSetReversal.objects.filter(pk__in=set_ids).values_list("pk", flat=True))
    task_of_set = dict(ChangeSet.objects.filter(id__in_list=set_ids).values_list("id", "token_id"))
    written = _tasks_of_versions(events)
    causes: dict[str, list[str | None]] = {}
    for event in events:
        if event.change_set_id in reversals:
            continue
        task = event.details.get("task") or task_of_set.get(event.change_set_id or "")
        by_number = written.get(event.entry_id or "", {})
        causes[event.id] = [task] if task else [by_number.get(number) for number in _versions_in(event)]
    task_ids = list({each for tasks in causes.values() for each in tasks if each})
    tasks = Task.objects.filter(id__in_list=task_ids).exclude(automation="")
    chains = {key: [*chain, name] for key, chain, name in tasks.values_list("id", "chain", "automation")}
    return {
        # With anyone else's work in it, it begins a new chain.
        key: list(dict.fromkeys(name for each in ids for name in chains[each or ""]))
        if all(each in chains for each in ids)
        else []
        for key, ids in causes.items()
    }


def _versions_in(event: Event) -> range:
    last = event.details.get("version") or 0
    before = (event.details.get("before") or 0) if event.name == PUBLISHED else last - 1
    return range(min(before, last - 1) + 1, last + 1)


def _tasks_of_versions(events: Sequence[Event]) -> dict[str, dict[int, str | None]]:
    """By entry and number. A proposal that was accepted into a draft is in no change set, but names its run."""
    entry_ids = list({each.entry_id for each in events if each.entry_id})
    versions = Version.objects.filter(entry__id__in_list=entry_ids, run_id__isnull=False)
    rows = list(versions.values_list("entry_id", "number", "run_id"))
    runs = dict(TaskRun.objects.filter(id__in_list=[row[2] for row in rows]).values_list("id", "task_id"))
    found: dict[str, dict[int, str | None]] = defaultdict(dict)
    for entry_id, number, run_id in rows:
        found[entry_id][number] = runs.get(run_id or "")
    return found
