from datetime import UTC, datetime

import pytest
from django.db import DataError, IntegrityError, OperationalError, connection, transaction

from cms.core.db import prepared_statements
from cms.core.db.sql import execute_many, fetch_all, in_clause, sent_together
from cms.core.locks.read_snapshots import read_snapshot

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(connection.vendor == "sqlite", reason="It plans cheaply."),
]


@pytest.mark.parametrize(("ids", "is_prepared"), [(25, True), (2000, False)])
def test_a_statement_that_comes_again_is_planned_once_unless_it_is_bulk_work(ids, is_prepared):
    condition, value = in_clause("id", [str(each) for each in range(ids)])
    for _ in range(5):
        fetch_all(f"SELECT {ids} AS marked FROM entries_entry WHERE {condition}", [value])
    prepared = fetch_all(
        "SELECT 1 FROM pg_prepared_statements WHERE statement LIKE %s", [f"SELECT {ids} AS%"]
    )
    assert bool(prepared) == is_prepared


def test_values_of_each_kind_come_back_as_they_went():
    now, large = datetime.now(UTC), "é" * 2_000_000
    for values in ([1, "a'%s", None], [2**40, large, now], [1.5, ["a", "b"], True]):
        kinds = "%s::text[]" if isinstance(values[1], list) else "%s::text"
        assert fetch_all(f"SELECT %s, {kinds}, coalesce(%s, null)", values) == [tuple(values)]
    assert fetch_all("SELECT %(b)s, 7 %% 4, %(a)s, %(b)s", {"a": 1, "b": 2, "c": 3}) == [(2, 3, 1, 2)]


def test_a_connection_keeps_only_so_many_statements(transactional_db, monkeypatch):
    monkeypatch.setattr(prepared_statements, "MOST_PREPARED", 3)
    for number in range(8):
        with read_snapshot():
            assert fetch_all(f"SELECT {number}") == [(number,)]
    assert len(fetch_all("SELECT 1 FROM pg_prepared_statements")) <= 3


def test_a_statement_that_failed_at_first_works_later():
    with pytest.raises(DataError), transaction.atomic():
        fetch_all("SELECT 6 / %s", [0])
    assert fetch_all("SELECT 6 / %s", [2]) == [(3,)]


def send(*writes, then=None):
    with transaction.atomic(), sent_together():
        for sql, values in writes:
            execute_many(sql, [values])
        if then:
            raise then


def test_writes_that_are_sent_together_come_before_whatever_follows(transactional_db):
    add, notes = "INSERT INTO notes VALUES (%s)", "SELECT n FROM notes ORDER BY n"
    with transaction.atomic():
        execute_many("CREATE TEMPORARY TABLE notes (n int PRIMARY KEY) ON COMMIT DROP", [()])
        with sent_together():
            execute_many(add, [[1]])
            assert len(connection.pipeline.queued) == 1
            assert fetch_all(notes) == [(1,)]
            execute_many(add, [[2]])
            with connection.cursor() as cursor:
                cursor.execute(notes)
                assert cursor.fetchall() == [(1,), (2,)]
        with pytest.raises(IntegrityError):
            send((add, [3]), (add, [1]))
        with pytest.raises(LookupError):
            send((add, [4]), then=LookupError)
        assert fetch_all(notes) == [(1,), (2,)]
    with pytest.raises(LookupError):
        send(("CREATE TEMPORARY TABLE left_over ()", ()), then=LookupError)
    assert fetch_all("SELECT to_regclass('left_over')") == [(None,)]


def test_a_lost_connection_is_an_outage(transactional_db):
    with pytest.raises(OperationalError):
        fetch_all("SELECT pg_terminate_backend(pg_backend_pid())")
    connection.close()
    assert fetch_all("SELECT 1") == [(1,)]
