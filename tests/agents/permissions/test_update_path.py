"""What one update asks of the policy and loads, on REST and on MCP."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.core import actor
from tests.api_client import ok
from tests.mcp_client import answer

UPDATES = {
    "rest": lambda agent, mug: ok(agent.patch(mug, data={"price": 3})),
    "mcp": lambda agent, mug: answer(agent, "update_entry", id=mug["id"], base_version=1, data={"price": 3}),
}


@pytest.mark.parametrize("update", UPDATES.values(), ids=UPDATES)
def test_an_update_is_authorized_before_the_lock_and_once_under_it(price_bot, mug, update, monkeypatch):
    asked, decide = [], actor.decide

    def noting(scopes, action, resource):
        asked.append(f"{action} {'the change' if resource.entry else resource.type or resource.site}")
        return decide(scopes, action, resource)

    monkeypatch.setattr(actor, "decide", noting)
    update(price_bot, mug)
    before_the_lock = ["enter shop", "read product", "update product"]
    in_the_action = ["enter shop", "update product", "update the change"]
    for_the_answer = ["read product"]
    assert asked == before_the_lock + in_the_action + for_the_answer


@pytest.mark.parametrize("update", UPDATES.values(), ids=UPDATES)
def test_an_update_loads_its_entry_before_the_lock_and_once_under_it(price_bot, mug, update):
    with CaptureQueriesContext(connection) as queries:
        updated = update(price_bot, mug)
    reads = [each["sql"] for each in queries if each["sql"].lstrip().startswith("SELECT")]
    assert sum("entries_entry" in sql and "entries_version" in sql for sql in reads) == 2
    assert updated == ok(price_bot.get(mug)) | {"changed": ["price"]}
