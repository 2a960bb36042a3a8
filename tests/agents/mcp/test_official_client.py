"""The official Python client against real processes."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from django.db import connections
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from agents.credentials.actions import revoke_credential
from agents.mcp.client_setup import connection_snippets
from tests.admin_client import signed_in
from tests.api_client import SHOP
from tests.conftest import SETUP
from tests.servers import remit_environment

pytestmark = pytest.mark.django_db(transaction=True)


def run(task):
    # In a thread of its own, since the browser tests may have left an event loop running in this one.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, task).result(timeout=180)


async def with_database(work, *arguments):
    def and_close():
        try:
            return work(*arguments)
        finally:
            connections.close_all()

    return await asyncio.to_thread(and_close)


async def do_the_price_task(client):
    assert "update_entry" in [tool.name for tool in (await client.list_tools()).tools]
    (mug,) = (await client.call_tool("list_entries", {"type": "product"})).structured_content["results"]
    it = {"id": mug["id"], "base_version": mug["version"]}
    renamed = await client.call_tool("update_entry", it | {"data": {"name": "Cup"}})
    assert renamed.is_error
    assert (
        renamed.content[0].text.splitlines()[0]
        == "This credential may not change `name` on `product`. It may change: `price`."
    )
    raised = {
        "op": "update",
        "entry": mug["id"],
        "base_version": 1,
        "data": {"price": mug["data"]["price"] + 1},
    }
    proposed = await client.call_tool("propose_changes", {"operations": [raised], "submit": True})
    assert proposed.structured_content["status"] == "submitted"
    tenfold = raised | {"data": {"price": mug["data"]["price"] * 10}}
    noted = await client.call_tool("propose_changes", {"operations": [tenfold], "dry_run": True})
    assert [note["kind"] for note in noted.structured_content["notes"]] == ["outlier"]


@asynccontextmanager
async def over_http(url, statuses, mode="auto", **options):
    async def note(response):
        statuses.append((response.url.path, response.status_code))

    async with (
        httpx2.AsyncClient(event_hooks={"response": [note]}, timeout=60, trust_env=False, **options) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def proposed_prices(editor):
    sets = editor.list(f"{SHOP}/change-sets")
    return [editor.list(f"{SHOP}/change-sets/{each['id']}/operations")[0]["data"] for each in sets]


def test_over_http_in_both_revisions(start_server, price_bot, editor, mug):
    url, statuses = start_server().url, []
    headers = {"Authorization": f"Bearer {price_bot.token}"}

    async def task():
        async with over_http(url, statuses, "legacy", headers=headers) as client:
            assert client.protocol_version == "2025-11-25"
            await do_the_price_task(client)
        async with over_http(url, statuses, headers=headers) as client:
            assert client.protocol_version == "2026-07-28"
            await do_the_price_task(client)
            await with_database(revoke_credential, SETUP, "price-bot")
            await client.call_tool("describe_access")

    with pytest.raises(ExceptionGroup) as raised:
        run(task())
    assert raised.group_contains(MCPError, match="This credential is revoked")
    assert statuses[-1] == ("/mcp", 401)
    assert proposed_prices(editor) == [{"price": 13.5}] * 2


def test_over_standard_input_as_the_snippet_for_claude_desktop_starts_it(price_bot, editor, mug):
    (snippet,) = (each for each in connection_snippets(price_bot.token) if each.client == "Claude Desktop")
    launch = json.loads(snippet.text)["mcpServers"]["remit"]
    launch["env"] |= remit_environment()

    async def task():
        async with Client(StdioServerParameters(**launch)) as client:
            await do_the_price_task(client)
            await with_database(revoke_credential, SETUP, "price-bot")
            return await client.call_tool("describe_access")

    refused = run(task())
    assert (refused.is_error, refused.structured_content["reason"]) == (True, "revoked")
    assert proposed_prices(editor) == [{"price": 13.5}]


class Kept:
    tokens = client_info = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client_info

    async def set_client_info(self, client_info):
        self.client_info = client_info


def test_through_the_whole_oauth_flow(start_server, price_bot, operator, editor, mug):
    url, statuses, sent_back = start_server().url, [], []
    session = {name: cookie.value for name, cookie in signed_in("operator").cookies.items()}

    async def consent(address):
        async with httpx2.AsyncClient(cookies=session, timeout=60, trust_env=False) as browser:
            page = await browser.get(address)
            form = {"csrfmiddlewaretoken": page.cookies["csrftoken"], "credential": price_bot.credential.id}
            sent_back.append(await browser.post(address, data=form | {"allow": "yes"}))

    async def callback():
        return AuthorizationCodeResult(**dict(parse_qsl(urlsplit(sent_back[-1].headers["Location"]).query)))

    metadata = OAuthClientMetadata(client_name="Repricer", redirect_uris=["http://localhost/callback"])
    auth = OAuthClientProvider(f"{url}/mcp", metadata, Kept(), consent, callback)

    async def task():
        async with over_http(url, statuses, auth=auth) as client:
            auth.context.token_expiry_time = 1
            await do_the_price_task(client)
            assert (statuses.count(("/oauth/token", 200)), len(sent_back)) == (2, 1)
            await with_database(revoke_credential, SETUP, "price-bot")
            statuses.clear()
            await client.call_tool("describe_access")

    with pytest.raises(ExceptionGroup):
        run(task())
    assert statuses[0] == ("/mcp", 401)
    assert ("/mcp", 200) not in statuses
    assert proposed_prices(editor) == [{"price": 13.5}]


def test_nothing_but_protocol_reaches_standard_output(run_remit, shop, tmp_path):
    made = run_remit("credential", "create", "bot", "--site", "shop", "--allow", "product:read")
    (token,) = made.stdout.split()
    assert (
        f"claude mcp add --transport http remit http://127.0.0.1:8000/mcp --header 'Authorization: Bearer {token}'"
        in made.stderr
    )

    (tmp_path / "noisy.py").write_text(
        "from tests.server_settings import *\n"
        "from django.db.backends.signals import connection_created\n"
        "print('at start-up', flush=True)\n"
        "connection_created.connect(lambda **_: print('while serving'), weak=False)\n"
    )
    path = f"{tmp_path}:{remit_environment()['PYTHONPATH']}"
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_schema"}})
    served = run_remit(
        "mcp",
        env={"REMIT_TOKEN": token, "REMIT_SETTINGS": "noisy", "PYTHONPATH": path},
        input=f"{{\n{call}\n",
    )
    assert [json.loads(line)["id"] for line in served.stdout.splitlines()] == [None, 1]
    assert (served.returncode, "at start-up" in served.stderr, "while serving" in served.stderr) == (
        0,
        True,
        True,
    )


def test_a_task_token_is_served_on_standard_input(run_remit, price_bot):
    scope = {"sites": ["shop"], "types": {"category": {"operations": ["read"]}}}
    token = price_bot.post("/me/tokens", scope=scope).json()["token"]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "describe_access"}}
    served = run_remit("mcp", env={"REMIT_TOKEN": token}, input=json.dumps(call) + "\n")
    assert json.loads(served.stdout)["result"]["structuredContent"]["scope"]["types"] == scope["types"]


def test_a_bad_token_stops_the_command_with_its_cause(run_remit):
    stopped = run_remit("mcp", env={"REMIT_TOKEN": "remit_agent_0"})
    assert (stopped.returncode, stopped.stdout) == (1, "")
    assert "REMIT_TOKEN: This token is unknown" in stopped.stderr
