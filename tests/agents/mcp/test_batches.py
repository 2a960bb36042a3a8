"""Revision 2025-03-26 lets a client send several messages at once."""

import pytest

from agents.credentials.actions import rotate_credential
from agents.mcp.protocol import server
from tests.api_client import nothing_written, ok
from tests.conftest import SETUP
from tests.mcp_client import post

NOTICE = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def repricing(mug, price):
    arguments = {"id": mug["id"], "base_version": "latest", "data": {"price": price}}
    params = {"name": "update_entry", "arguments": arguments}
    return {"jsonrpc": "2.0", "id": price, "method": "tools/call", "params": params}


@pytest.mark.parametrize("headers", [{}, {"MCP-Protocol-Version": "2025-03-26"}])
def test_each_message_is_answered_on_its_own_and_in_order(price_bot, editor, mug, headers):
    batch = [repricing(mug, 5), NOTICE, [], {"id": "bad"}, repricing(mug, 6)]
    answers = ok(post(price_bot, batch, headers))
    assert [(each["id"], "error" in each) for each in answers] == [
        (5, False),
        (None, True),
        ("bad", True),
        (6, False),
    ]
    assert editor.data(mug)["price"] == 6
    assert post(price_bot, [NOTICE], headers).status_code == 202


def test_a_later_revision_has_no_batches(price_bot, mug):
    with nothing_written():
        refused = post(price_bot, [repricing(mug, 5)], {"MCP-Protocol-Version": "2025-06-18"})
    assert "no batches" in ok(refused, 400)["error"]["message"]


def test_a_new_token_holds_from_the_next_call_and_a_fault_hides_no_other_answer(
    price_bot, editor, mug, monkeypatch
):
    call_tool = server.call_tool

    def interrupted(agent, name, arguments):
        if arguments["data"]["price"] == 6:
            rotate_credential(SETUP, "price-bot")
            raise RuntimeError
        return call_tool(agent, name, arguments)

    monkeypatch.setattr(server, "call_tool", interrupted)
    done, faulty, refused = ok(post(price_bot, [repricing(mug, price) for price in (5, 6, 7)]))
    assert (done["result"]["isError"], faulty["error"]["code"]) == (False, -32603)
    assert refused["result"]["structuredContent"]["code"] == "credential_refused"
    assert editor.data(mug)["price"] == 5
