import time

import httpx
import pytest
from django.db import connection

from tests.jobs.sample_jobs import notes, write_note
from tests.servers import wait_until

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no server to lose.")


def test_a_database_outage_is_a_503_and_needs_no_restart(start_server, empty_installation, tmp_path):
    name = empty_installation.database_url.rpartition("/")[2]
    settings = {"REMIT_SETTINGS": "tests.project.serving.probe_settings", "REMIT_THREADS": "1"}
    server = start_server(jobs=True, env=empty_installation.env | settings)

    def get(path):
        return httpx.get(server.url + path, timeout=60)

    def cut_connections(*, allow_new):
        with connection.cursor() as cursor:
            cursor.execute(f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS {allow_new}')
            cursor.execute(
                "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = %s", [name]
            )

    assert get("/query").status_code == 200
    cut_connections(allow_new=False)
    for path in ("/query", "/query", "/healthz"):
        down = get(path)
        assert (down.status_code, down.headers["Retry-After"], down.json()["code"]) == (
            503,
            "2",
            "unavailable",
        )

    assert "The database is unreachable" in server.output
    assert "Traceback" not in server.output

    cut_connections(allow_new=True)
    assert get("/query").status_code == 200

    # A restart between two requests is not noticed at all.
    cut_connections(allow_new=True)
    time.sleep(0.3)
    assert get("/query").status_code == 200

    log = tmp_path / "notes"
    empty_installation.rows(
        f"""UPDATE django_tasks_database_dbtaskresult SET task_path = '{write_note.module_path}',
        status = 'READY', run_after = now(),
        args_kwargs = '{{"args": ["{log}"], "kwargs": {{}}}}' RETURNING id"""
    )
    wait_until(lambda: notes(log))
