"""Finding out, with no race, what a transaction makes others wait for. Tests that do need `transactional_db`."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, current_thread
from typing import NamedTuple

import pytest
from django.db import OperationalError, connection, connections, transaction
from psycopg.errors import LockNotAvailable

from cms.core import events
from cms.core.actor import System
from cms.core.db.sql import fetch_all
from cms.entries.models import Entry
from cms.schema.site_schema import invalidate_site_cache, lock_site
from tests.concurrency import at_once
from tests.servers import wait_until

on_postgresql_only = pytest.mark.skipif(
    connection.vendor != "postgresql", reason="On SQLite every transaction is alone."
)


@contextmanager
def unfinished():
    """A transaction that holds its locks until the block ends, and then leaves nothing."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def must_wait(task):
    """Runs it on another connection, gives up as soon as it waits for a lock, and leaves nothing."""

    def attempt():
        with connection.cursor() as cursor:
            cursor.execute("SET lock_timeout = '10ms'")
        try:
            with unfinished():
                task()
        except OperationalError as error:
            if isinstance(error.__cause__, LockNotAvailable):
                return True
            raise
        return False

    return at_once(attempt)[0]


def waits_at(monkeypatch, owner, name, *tasks):
    """A list that gains whether each task must wait, each time that `owner.name` is about to be called."""
    original, answers = getattr(owner, name), []

    def probed(*arguments, **options):
        answers.extend(map(must_wait, tasks))
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, probed)
    return answers


@contextmanager
def long_write(holding=lambda: None):
    """Another connection holds the shop and all its entries, as an import does, until the block ends."""
    held, done = Event(), Event()

    def hold():
        try:
            with unfinished():
                invalidate_site_cache(lock_site(System("import"), "shop", exclusive=True).id)
                list(Entry.objects.select_for_update(no_key=True))
                holding()
                held.set()
                assert done.wait(60), "Something waited for the long write."
        finally:
            held.set()
            connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        holder = pool.submit(hold)
        held.wait()
        try:
            yield
        finally:
            done.set()
        holder.result()


@contextmanager
def meanwhile(task, *, times=1):
    """Once the block's work has stored entries or events, but not committed, `task` runs on another connection.

    The work goes on when the task has ended, or waits for a lock. Gives a list that gains each `Rival`.
    """
    rivals, worker = [], current_thread()

    def start(*_):
        if current_thread() is worker and len(rivals) < times:
            future = pool.submit(lambda: at_once(task)[0])
            wait_until(lambda: future.done() or _somebody_waits(), every=0.005)
            rivals.append(Rival(future.result, waited=not future.done()))

    with ThreadPoolExecutor(times) as pool, pytest.MonkeyPatch.context() as patch:
        patch.setattr(events, "_listeners", [*events._listeners, start])
        yield rivals
    assert rivals, "The work stored nothing."


class Rival(NamedTuple):
    result: Callable
    waited: bool


def _somebody_waits():
    sql = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    return connection.vendor == "postgresql" and fetch_all(sql)
