import pytest
from django.db import connection, connections

from cms.core.db.side_database import SIDE
from tests.api_client import SHOP, ok

pytestmark = pytest.mark.django_db(transaction=True)


def commits_wait_for_the_disk(connection=connection):
    if connection.vendor == "sqlite":
        return connection.connection.execute("PRAGMA synchronous").fetchone() == (2,)
    return connection.connection.execute("SHOW synchronous_commit").fetchone() != ("off",)


def test_only_the_record_of_calls_may_lose_its_last_instant(price_bot, mug):
    flushed, unflushed = set(), set()

    def watch(execute, sql, params, many, context):
        if sql.split()[0] in ("INSERT", "UPDATE", "WITH"):
            is_durable = commits_wait_for_the_disk(context["connection"]) and "synchronous_commit" not in sql
            (flushed if is_durable else unflushed).add(sql.split("INTO ")[-1].split()[0].strip('"'))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(watch), connections[SIDE].execute_wrapper(watch):
        for price in (14, 15):
            ok(price_bot.patch(f"{SHOP}/entries/{mug['id']}", base_version="latest", data={"price": price}))
    assert {"entries_version", "core_event"} <= flushed
    assert "calls_call" in unflushed
    assert unflushed <= {"calls_call", "calls_tally", "calls_meter", "calls_usage"}
    assert commits_wait_for_the_disk()
