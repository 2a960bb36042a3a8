"""A task over 1,000 entries, with 8 parallel runs and a model that takes 200 ms.

    uv run python -m tests.bench.tasks [ENTRIES]

Set DATABASE_URL to an empty database for PostgreSQL. A real `remit worker` does the runs. It fails if the task takes
over 1.5 times the model's own time, if the worker's memory grows with the entries, or if an editor's save takes
over twice as long meanwhile.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import orjson

from tests.bench.in_process import Shop, send, within

# isort: split
from django.conf import settings

from agents.tasks.models import Task
from tests.model_stub import ModelStub, says

PARALLEL, MODEL_SECONDS = 8, 0.2


def slow_answer(body):
    time.sleep(MODEL_SECONDS)
    return says({"shelf": "top"})


class Bench:
    def __init__(self, size):
        self.shop = Shop(size + 1)
        self.credential, self.token = self.shop.agent({"fields": ["shelf"]})[0], self.shop.operator()

    def save(self):
        body = {"base_version": "latest", "data": {"name": str(time.time())}}
        start = time.perf_counter()
        send(self.token, "PATCH", f"{self.shop.path}/entries/{self.shop.ids[0]}", body)
        return time.perf_counter() - start

    def saves(self, more):
        times = []
        while more(times):
            times.append(self.save())
            time.sleep(0.2)
        return statistics.median(times)

    def run_task(self, size):
        """Its seconds, and the median of the saves that were made meanwhile."""
        body = {"credential": self.credential.name, "instruction": "Shelve it.", "fields": ["shelf"]}
        body["entries"] = self.shop.ids[1 : size + 1]
        made = orjson.loads(send(self.token, "POST", f"{self.shop.path}/tasks", body, expect=201))
        task = Task.objects.filter(id=made["id"])
        save = self.saves(lambda times: not times or task.get().is_active)
        ended = task.get()
        assert ended.change_set.operation_count == size, (ended.status, ended.ending)
        return (ended.finished_at - ended.created_at).total_seconds(), save


def megabytes(process):
    """Its peak."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def cpu_seconds(process):
    columns = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(columns[13]) + int(columns[14])) / os.sysconf("SC_CLK_TCK")


def main(size=1000):
    bench = Bench(size)
    with ModelStub(slow_answer) as model:
        configured = model.settings("openai") | {
            "REMIT_PARALLEL_RUNS": str(PARALLEL),
            "REMIT_LOG_LEVEL": "warning",
        }
        for name, value in model.settings("openai").items():
            setattr(settings, name, value)
        worker = subprocess.Popen(
            [Path(sys.executable).with_name("remit"), "worker"], env=os.environ | configured
        )
        try:
            bench.run_task(size // 10)
            small, cpu = megabytes(worker), cpu_seconds(worker)
            idle_save = bench.saves(lambda times: len(times) < 20)
            seconds, busy_save = bench.run_task(size)
            large, cpu = megabytes(worker), cpu_seconds(worker) - cpu
        finally:
            worker.terminate()
            worker.wait()
    own = size * MODEL_SECONDS / PARALLEL
    print(
        f"{size:,} entries: {seconds:.1f} s, of which the model {own:.1f} s. {cpu / size * 1000:.1f} ms of CPU a run"
    )
    print(f"Peak memory: {small:.0f} MB after {size // 10:,} entries, {large:.0f} MB after {size:,}")
    print(f"A save: {idle_save * 1000:.1f} ms idle, {busy_save * 1000:.1f} ms meanwhile")
    verdicts = [
        within("the task against the model's own time", seconds / own, 1.5),
        within("memory against that of a tenth of the entries", large / small, 1.1),
        within("a save meanwhile against one before", busy_save / idle_save, 2),
    ]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
