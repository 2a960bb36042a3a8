"""What hosts give by default: a pooler, a data API, another encoding, an old SQLite."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from io import StringIO
from zipfile import ZipFile

import httpx
import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction

from cms.core.commands import CLI
from cms.core.database_setup import prepare_database
from cms.core.db.data_api import closed_to_data_api
from cms.core.db.sql import fetch_all
from cms.core.db.transaction_pooler import is_behind_transaction_pooler
from cms.core.errors import Unavailable
from cms.core.locks.process_locks import process_lock
from cms.core.models import Site
from cms.sites.actions import create_site
from tests.jobs.sample_jobs import write_note
from tests.pgbouncer import PROGRAM, pgbouncer
from tests.servers import database_url, wait_until

on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="It is about PostgreSQL.")
with_pgbouncer = pytest.mark.skipif(
    connection.vendor != "postgresql" or not PROGRAM, reason="It needs PostgreSQL and `pgbouncer`."
)


@contextmanager
def connected_to(**changes):
    before = dict(connection.settings_dict)
    connection.close()
    connection.settings_dict.update(changes)
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict.update(before)


@contextmanager
def behind_pgbouncer(mode="transaction", **options):
    with pgbouncer(mode, **options) as port, connected_to(HOST="127.0.0.1", PORT=port):
        yield


def in_another_thread(work):
    def run():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def is_free(name):
    def try_it():
        with process_lock(name, wait=False) as held:
            return held

    return in_another_thread(try_it)


@with_pgbouncer
@pytest.mark.parametrize("mode", [None, "session", "transaction"])
def test_only_a_pooler_that_shares_sessions_costs_the_prepared_statements(transactional_db, mode):
    with behind_pgbouncer(mode) if mode else nullcontext():
        assert is_behind_transaction_pooler(connection) == (mode == "transaction")
        assert connection.pipeline.prepares == (mode != "transaction")


@with_pgbouncer
@pytest.mark.parametrize("sessions", [2, 3])
def test_a_pooler_that_hands_out_its_sessions_in_turn_is_known_too(transactional_db, sessions):
    with behind_pgbouncer(round_robin=True):
        with ExitStack() as clients:
            for _ in range(sessions):
                client = connection.Database.connect(**connection.get_connection_params())
                clients.enter_context(client).execute("SELECT 1")
        assert is_behind_transaction_pooler(connection)


@with_pgbouncer
def test_behind_a_pooler_locks_exclude_and_are_released_one_by_one(transactional_db):
    with behind_pgbouncer():
        with process_lock("outer"):
            with process_lock("inner", wait=False) as held:
                assert (held, is_free("outer"), is_free("inner")) == (True, False, False)
            assert (is_free("outer"), is_free("inner")) == (False, True)
        assert is_free("outer")


@with_pgbouncer
def test_behind_a_pooler_rows_are_read_in_portions_only_inside_a_transaction(transactional_db):
    Site.objects.bulk_create(Site(slug=slug, name=slug) for slug in "abc")

    def open_cursors():
        return [
            fetch_all("SELECT count(*) FROM pg_cursors WHERE name <> ''")[0][0]
            for _ in Site.objects.iterator(1)
        ]

    with behind_pgbouncer():
        assert open_cursors() == [0, 0, 0]
        with transaction.atomic():
            assert open_cursors() == [1, 1, 1]


@with_pgbouncer
def test_behind_a_pooler_remit_migrates_serves_runs_jobs_and_is_saved(
    empty_installation, start_server, tmp_path
):
    name = empty_installation.database_url.rpartition("/")[2]
    with behind_pgbouncer(round_robin=True):
        env = empty_installation.env | {"DATABASE_URL": f"{database_url().rpartition('/')[0]}/{name}"}
        server = start_server(jobs=True, env=env)
        with connected_to(NAME=name):
            call_command("user", "add", "olga", "--role", "operator")
            call_command("token", "create", "olga", stdout=(out := StringIO()))
        headers = {"Authorization": f"Bearer {out.getvalue().strip()}"}
        with httpx.Client(base_url=f"{server.url}/api/v1/", headers=headers, timeout=60) as client:
            client.post("sites", json={"slug": "shop"}).raise_for_status()
            client.post(
                "sites/shop/types", json={"name": "mug", "fields": [{"name": "name", "kind": "text"}]}
            )

            def write_and_read(number):
                made = client.post("sites/shop/types/mug/entries", json={"data": {"name": f"{number}"}})
                entry = f"sites/shop/entries/{made.raise_for_status().json()['id']}"
                return client.get(entry).raise_for_status().json()["data"]["name"]

            with ThreadPoolExecutor(4) as pool:
                assert list(pool.map(write_and_read, range(20))) == [f"{number}" for number in range(20)]
        with connected_to(NAME=name):
            write_note.enqueue(str(tmp_path / "note"))
            wait_until((tmp_path / "note").exists)
            call_command("backup", tmp_path / "backup.zip", stdout=out)
            call_command("export", site="shop", type="mug", output=tmp_path / "mugs.csv", stdout=out)
        assert server.stop() == 0
    assert '"level":"error"' not in server.output
    assert ZipFile(tmp_path / "backup.zip").read("tables/entries_entry").count(b"\n") == 20
    assert len((tmp_path / "mugs.csv").read_text().splitlines()) == 21


@pytest.fixture
def data_api(db):
    """Roles and default rights as Supabase sets them up. They are rolled back with the test."""
    roles = ["anon", "authenticated", "service_role", "web_visitor"]
    with connection.cursor() as cursor:
        for role in [*roles, "authenticator", "reporting"]:
            if not fetch_all("SELECT to_regrole(%s)", [role])[0][0]:
                cursor.execute(f"CREATE ROLE {role}")
        cursor.execute("GRANT web_visitor TO authenticator; CREATE TABLE theirs (id serial)")
        for kind in ("TABLES", "SEQUENCES"):
            everyone = f"{', '.join(roles)}, reporting"
            cursor.execute(f"GRANT ALL ON ALL {kind} IN SCHEMA public TO {everyone}")
            cursor.execute(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON {kind} TO {everyone}")
        cursor.execute("GRANT SELECT ON auth_user TO PUBLIC")
    return roles


def reachable_by(role):
    sql = """
        SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v', 'S')
        AND has_table_privilege(%s, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')
    """
    return {name for (name,) in fetch_all(sql, [role])}


@on_postgresql
def test_a_hosts_data_api_reaches_no_table_of_remit_and_keeps_the_others(data_api):
    before = reachable_by("reporting")
    assert "auth_user" in reachable_by("anon")
    prepare_database()
    assert [reachable_by(role) for role in data_api] == [{"theirs", "theirs_id_seq"}] * 4
    assert reachable_by("reporting") == before

    with closed_to_data_api(), connection.cursor() as cursor:
        cursor.execute('CREATE TABLE "newer" (id integer GENERATED BY DEFAULT AS IDENTITY)')
        assert reachable_by("anon") == {"theirs", "theirs_id_seq"}


@on_postgresql
def test_remit_does_not_start_on_open_tables_that_it_cannot_close(data_api):
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL ROLE reporting")
    with pytest.raises(Unavailable, match="as the owner"):
        prepare_database()


@on_postgresql
def test_a_database_in_another_encoding_is_refused_before_any_table_is_made(transactional_db):
    name = f"{connection.settings_dict['NAME']}_latin"
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE \"{name}\" ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    try:
        with connected_to(NAME=name):
            with pytest.raises(Unavailable, match=r"UTF-8, and .* is in LATIN1"):
                prepare_database()
            assert connection.introspection.table_names() == []
    finally:
        with connection.cursor() as cursor:
            cursor.execute(f'DROP DATABASE "{name}" WITH (FORCE)')


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It is about SQLite.")
def test_an_old_sqlite_is_refused_but_content_can_be_taken_out(transactional_db, monkeypatch, tmp_path):
    create_site(CLI, {"slug": "shop"})
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(CommandError, match=r"SQLite 3\.35 or later"):
        call_command("verify")
    call_command("backup", tmp_path / "backup.zip")
    call_command("export", site="shop", output=tmp_path / "shop.zip")
    assert sorted(os.listdir(tmp_path)) == ["backup.zip", "shop.zip"]
