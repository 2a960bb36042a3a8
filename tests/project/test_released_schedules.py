"""Release 1 made `schedules-backup.zip`. Each of its sets lowers one price from 23 to 10.

`approver` approved them and `publisher` published or scheduled them. "Scheduled sale" runs from 1 to 3 January 2090,
and "Running sale" ends on the 2nd.
"""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

from django.utils.module_loading import import_string

from cms.jobs import Job
from cms.jobs.moved_jobs import MOVED_JOBS
from tests.servers import ROOT, remit_environment

BACKUP = Path(__file__).parents[1] / "released/0.1/schedules-backup.zip"
RELEASED_JOBS = [
    "agents.autopublish.jobs.auto_publish",
    "agents.calls.jobs.forget_old_calls",
    "agents.gateway.jobs.forget_old_model_requests",
    "agents.oauth.jobs.forget_expired_tokens",
    "agents.runner.jobs.forget_old_runs",
    "cms.changesets.publishing.publish_when_due",
    "cms.changesets.publishing.revert_when_due",
    "cms.checks.change_sets.run_slow_checks",
    "cms.checks.jobs.forget_old_verdicts",
    "cms.jobs.jobs.prune_finished_jobs",
    "cms.jobs.jobs.clear_expired_sessions",
    "cms.jobs.jobs.forget_idempotency_keys",
    "cms.transfer.jobs.forget_uploads_never_imported",
    "cms.webhooks.jobs.send_due_deliveries",
    "cms.webhooks.jobs.tend_deliveries",
]


def assert_schedules_are_kept(installation, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", "tests.project.released_schedules", *arguments],
        env=remit_environment(installation.env) | {"DJANGO_SETTINGS_MODULE": "cms.project.settings"},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout.splitlines()[-1])
    # Status, approver, scheduler, what it reverts, and whether its stored digest holds.
    assert seen["sets"] == {
        "Scheduled sale": ["scheduled", "approver", "publisher", None, True],
        "Running sale": ["published", "approver", "publisher", None, True],
        "Published": ["published", "approver", None, None, True],
        "Approved": ["approved", "approver", None, None, True],
        "Reverted": ["published", "publisher", None, None, True],
        "Revert “Reverted”": ["submitted", None, None, "Reverted", True],
    }
    assert {"publish_when_due", "revert_when_due"} <= set(seen["jobs"])
    # A second before each midnight, and at it.
    running, scheduled = ["Running sale"], ["Scheduled sale"]
    assert seen["on_sale"] == [running, running + scheduled, running + scheduled, scheduled, scheduled, []]


def test_sales_start_and_end_on_time_after_an_upgrade(empty_installation, tmp_path):
    with zipfile.ZipFile(BACKUP) as backup:
        backup.extract("secret", empty_installation.env["REMIT_HOME"])
        database = backup.extract("database.sqlite3", tmp_path)
    assert_schedules_are_kept(empty_installation, database)


def test_sales_start_and_end_on_time_after_a_restore(run_remit, empty_installation):
    for command in (("restore", BACKUP), ("resume", "--yes")):
        done = run_remit(*command, env=empty_installation.env)
        assert done.returncode == 0, done.stderr
    assert_schedules_are_kept(empty_installation)


def test_every_job_path_of_release_1_leads_to_a_job():
    for path in RELEASED_JOBS:
        assert isinstance(import_string(MOVED_JOBS.get(path, path)), Job), path
