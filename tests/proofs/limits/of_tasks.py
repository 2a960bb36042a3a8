"""Limits on tasks."""

from agents.automations.models import Automation
from cms.core.ids import new_id
from tests.proofs.limits.case import limit

NAMES = "Names in a task's `fields` or `may_read`"


def task(bench, **members):
    """Its credential does not exist, so one that is within the limit is refused for that."""
    return bench.post("tasks", credential="absent", instruction="Do it.", **members)


limit("Entries in a task", 5000, "MOST_ENTRIES", reachable=False, far=10)(
    lambda bench, size: task(bench, entries=["a"] * size)
)
limit(NAMES, 100, "MOST_TASK_NAMES", reachable=False)(lambda bench, size: task(bench, fields=["a"] * size))
limit(NAMES, 100, reachable=False)(lambda bench, size: task(bench, may_read=["a"] * size))


def automation(bench, **members):
    scope = {"sites": [bench.site], "types": {"asset": {"operations": ["read", "update"]}}}
    credential = bench.do(bench.credential(scope=scope))["name"]
    document = {"name": f"a{new_id()}", "trigger": {"button": "Go"}, "instruction": "Do it."}
    return bench.post("automations", credential=credential, **document | members)


@limit("Automations of a site", 100, "AUTOMATIONS_PER_SITE", status=413, far=2)
def automations(bench, size):
    Automation.objects.filter(site__slug=bench.site).delete()
    first = Automation.objects.values().get(name=bench.do(automation(bench))["name"])
    copies = (new_id() for _ in range(size - 2))
    Automation.objects.bulk_create(Automation(**first | {"id": key, "name": key}) for key in copies)
    return automation(bench)


limit("An automation's `runs_per_hour`", 5000)(lambda bench, size: automation(bench, runs_per_hour=size))
