"""Starting tasks, and scripts for the model that does their runs."""

import json
import re

from cms.entries.actions import write_entries
from cms.entries.writes import Create
from cms.jobs.runner import run_due_jobs
from tests.api_client import SHOP, ok
from tests.conftest import SETUP
from tests.model_stub import says

TASKS = f"{SHOP}/tasks"


def products(shop, count, **data):
    writes = [
        Create(
            "product",
            {"name": f"Mug {n}", "price": 10 + n, "description": {"en": f"Text {n}"}} | data,
            target="both",
        )
        for n in range(count)
    ]
    return [each.entry for each in write_entries(SETUP, shop, writes)]


def start(person, agent, **task):
    return person.post(TASKS, **{"credential": agent.credential.name, "instruction": "Do it."} | task)


def finish(person, task):
    run_due_jobs()
    return ok(person.get(f"{TASKS}/{task['id']}"))


def ask(person, agent, **task):
    return finish(person, ok(start(person, agent, **task), 201))


def runs_of(person, task):
    return ok(person.get(f"{TASKS}/{task['id']}/runs", limit=200))["results"]


def set_of(person, task):
    return ok(person.get(f"{SHOP}/change-sets/{task['change_set']}"))


def changing(entry_id, **data):
    return {"op": "update", "entry": entry_id, "base_version": "latest", "data": data}


def proposing(*operations):
    return "propose_changes", {"operations": list(operations), "submit": True}


def told(body):
    """The first user message."""
    content = next(each["content"] for each in body["messages"] if each["role"] == "user")
    return content if isinstance(content, str) else "".join(each.get("text", "") for each in content)


def entry_in(body):
    found = re.search(r"^The entry:\n(.*)$", told(body), re.MULTILINE)
    return found and json.loads(found[1])


def translates(body):
    return says({"description.de": f"Auf Deutsch: {entry_in(body)['data']['description']['en']}"})


GERMAN = {"type": "product", "fields": ["description.de"]}
