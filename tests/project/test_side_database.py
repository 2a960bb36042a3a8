"""SQLite's second file goes wherever the first one does."""

import sqlite3
import subprocess
from contextlib import closing
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db import connection, connections

from agents.calls.models import Call, Meter, Tally, Usage
from cms.core.database_setup import prepare_side_database
from cms.core.db.side_database import SIDE, return_rows_for_migrating
from cms.project.backups.archive import create_backup
from tests.api_client import SHOP, ok, problem
from tests.locks import long_write

pytestmark = [
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has one database."),
    pytest.mark.usefixtures("short_waits"),
]


@pytest.fixture
def agent(make_agent, mug):
    caps = {name: {"limit": 2, "period": "1h"} for name in ("calls_per_period", "entries_per_period")}
    agent = make_agent(name="bot", product="read,update", credential={"caps": caps})
    agent.update(mug, price=1)
    return agent


def counts(using):
    return [model.objects.using(using).count() for model in (Call, Tally, Meter, Usage)]


def test_a_migration_finds_the_log_in_the_main_file_and_start_up_moves_it_back(agent):
    before = counts("default"), counts(SIDE)
    assert before == ([0, 0, 2, 2], [1, 1, 1, 1])
    return_rows_for_migrating(apps.get_app_config("calls"), [(SimpleNamespace(app_label="calls"), False)])
    assert (counts("default"), counts(SIDE)) == ([1, 1, 3, 3], [0, 0, 0, 0])
    connections[SIDE].cursor().execute("DROP INDEX call_by_outcome")
    prepare_side_database()
    assert (counts("default"), counts(SIDE)) == before
    assert "call_by_outcome" in connections[SIDE].introspection.get_constraints(
        connections[SIDE].cursor(), "calls_call"
    )
    ok(agent.get("/me"))
    problem(agent.get("/me"), 429, "agent_cap_exceeded")


def test_a_backup_holds_the_log_the_meters_and_a_deferred_stop(agent, operator, tmp_path):
    with long_write():
        ok(operator.post("/credentials/bot/revoke"))
        create_backup(tmp_path / "backup.zip")
    with closing(
        sqlite3.connect(ZipFile(tmp_path / "backup.zip").extract("database.sqlite3", tmp_path))
    ) as copy:
        tables = ("calls_call", "calls_tally", "calls_usage", "core_deferredwrite")
        assert [copy.execute(f"SELECT count(*) FROM {each}").fetchone()[0] for each in tables] == [1, 1, 3, 1]


def test_erasing_leaves_nothing_in_the_second_file(agent, operator, settings):
    logged = {"code": "agent_scope_denied", "refused": ["wilhelmina"]}
    Call.objects.update(problem=logged)
    ok(operator.post(f"{SHOP}/erase", text="wilhelmina"))
    files = list(settings.REMIT_HOME.glob("*-calls*"))
    assert Call.objects.get().problem != logged
    # In another process, since closing a file drops every lock that this one has on it.
    assert files
    assert subprocess.run(["grep", "-q", "wilhelmina", *files]).returncode == 1
