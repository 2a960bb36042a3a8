"""Every URL, method and tool is tried as everyone, and must let in exactly those whom `reach.txt` names."""

import re
from collections import defaultdict
from copy import deepcopy
from pathlib import Path

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from agents.tools.registry import REGISTRY
from cms.project.serving.health_checks import PROBES
from tests.admin_client import signed_in
from tests.api_client import Caller
from tests.mcp_client import rpc

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PEOPLE, AGENTS = {"editor", "operator"}, {"empty agent", "full agent"}
LET_IN = {
    "anyone": {"nobody"} | AGENTS | PEOPLE,
    "not-agents": {"nobody"} | PEOPLE,
    "any-token": AGENTS | PEOPLE,
    "granted": {"full agent"} | PEOPLE,
    "people": PEOPLE,
    "operators": {"operator"},
    "agents": AGENTS,
    "granted-agents": {"full agent"},
    "own-secret": set(),
    "no-one": set(),
}


def stated():
    """`{route or tool: {method: who}}`"""
    table = defaultdict(dict)
    for line in Path(__file__).with_name("reach.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            who, methods, route = line.split()
            table[route] |= dict.fromkeys(methods.split(","), who)
    return table


def served(patterns, prefix="/"):
    for each in patterns:
        route = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(each.pattern))
        if hasattr(each, "url_patterns"):
            yield from served(each.url_patterns, route)
        else:
            yield route


@pytest.fixture
def callers(editor, operator, full_agent, make_agent):
    empty = make_agent(name="empty", scope={"sites": []})
    agents = {"empty agent": empty, "full agent": full_agent}
    return {"nobody": Caller(), "editor": editor, "operator": operator} | agents


def test_every_route_and_tool_has_a_line_in_the_table():
    assert {*served(get_resolver().url_patterns), *PROBES, *REGISTRY} == stated().keys()


def test_every_route_lets_in_exactly_whom_the_table_names(callers, fill_in, settings):
    settings.REMIT_METRICS_TOKEN = "a token of its own"
    client = Client()
    cookies = {name: (signed_in(name) if name in PEOPLE else Client()).cookies for name in callers}

    def is_let_in(name, method, path):
        """People send both their token and their cookie."""
        token, client.cookies = callers[name].token, deepcopy(cookies[name])
        headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        # A client's metadata is read before its secret is.
        body = b'{"redirect_uris": ["https://client.invalid/"]}' if path.startswith("/oauth/") else b"{}"
        with transaction.atomic():
            response = client.generic(method, path, body, "application/json", headers=headers)
            transaction.set_rollback(True)
        assert response.status_code < 500, (name, method, path)
        sent_to_sign_in = response.get("Location", "").startswith("/admin/login/?next=")
        return not sent_to_sign_in and response.status_code not in (401, 403, 405)

    wrong = []
    for route, methods in stated().items():
        if route in REGISTRY:
            continue
        path = re.sub(r"\{(\w+)\}", lambda part, route=route: str(fill_in(route, part[1])), route)
        path = re.sub(r"\^([\w/]*).*", r"\1nowhere/", path)
        for method in METHODS:
            who = methods.get(method) or methods.get("*")
            # A method with no line must be closed even to the two who may do most.
            tried = callers if who else ("operator", "full agent")
            let_in = {name for name in tried if is_let_in(name, method, path)}
            if let_in != LET_IN[who or "no-one"]:
                wrong.append(f"{method} {route} is for {who or 'no-one'}, but let in {sorted(let_in)}")
    assert not wrong, "\n".join(wrong)


def test_every_tool_lets_in_exactly_whom_the_table_names(callers, sealed):
    def is_let_in(caller, tool):
        response = rpc(caller, "tools/call", {"name": tool, "arguments": {}})
        if response.status_code == 401:
            return False
        result = response.json()["result"]
        return not result["isError"] or result["structuredContent"]["status"] == 400

    found = {tool: {name for name, each in callers.items() if is_let_in(each, tool)} for tool in REGISTRY}
    assert found == {tool: LET_IN[lines["TOOL"]] for tool, lines in stated().items() if "TOOL" in lines}
