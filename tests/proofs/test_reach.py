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
from cms.core.actor import Role
from cms.project.serving.health_checks import PROBES
from tests.admin_client import signed_in
from tests.api_client import Caller
from tests.mcp_client import rpc

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PEOPLE, AGENTS = [role.value for role in Role], {"empty agent", "full agent"}
COLUMNS = [role for role in PEOPLE if role != "auditor"]
OTHERS = {
    "anyone": {"nobody"} | AGENTS,
    "strangers": {"nobody"},
    "agents": AGENTS,
    "granted": {"full agent"},
    "auditors": {"auditor"},
    "own-secret": set(),
    "-": set(),
}


def stated():
    """`{route or tool: {method: who is let in}}`"""
    table = defaultdict(dict)
    for line in Path(__file__).with_name("reach.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            *columns, others, methods, route = line.split()
            assert len(columns) == len(COLUMNS), f"Give this line a column for each role: {line}"
            roles = {role for role, mark in zip(COLUMNS, columns, strict=True) if mark != "."}
            roles |= {"auditor"} if "viewer" in roles else set()
            table[route] |= dict.fromkeys(methods.split(","), roles | OTHERS[others])
    return table


def public_routes():
    return {route for route, methods in stated().items() if any("nobody" in who for who in methods.values())}


def spelled(pattern):
    """As the table spells a route."""
    return re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(pattern))


def served(patterns, prefix="/"):
    for each in patterns:
        route = prefix + spelled(each.pattern)
        if hasattr(each, "url_patterns"):
            yield from served(each.url_patterns, route)
        else:
            yield route


@pytest.fixture
def callers(editor, operator, full_agent, make_agent, make_person):
    empty = make_agent(name="empty", scope={"sites": []})
    agents = {"empty agent": empty, "full agent": full_agent}
    people = {role: make_person(role, site="shop") for role in ("viewer", "author", "manager")}
    people["auditor"] = make_person("auditor")
    return {"nobody": Caller(), "editor": editor, "operator": operator} | people | agents


def test_every_route_and_tool_has_a_line_in_the_table():
    assert {*served(get_resolver().url_patterns), *PROBES, *REGISTRY} == stated().keys()


def test_every_route_lets_in_exactly_whom_the_table_names(on_one_database, callers, fill_in, settings):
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
            who = methods.get(method, methods.get("*"))
            # A method with no line must be closed even to the two who may do most.
            tried = ("operator", "full agent") if who is None else callers
            let_in = {name for name in tried if is_let_in(name, method, path)}
            if let_in != (who or set()):
                wrong.append(f"{method} {route} is for {sorted(who or ())}, but let in {sorted(let_in)}")
    assert not wrong, "\n".join(wrong)


def test_every_tool_lets_in_exactly_whom_the_table_names(callers, sealed):
    def is_let_in(caller, tool):
        response = rpc(caller, "tools/call", {"name": tool, "arguments": {}})
        if response.status_code == 401:
            return False
        result = response.json()["result"]
        return not result["isError"] or result["structuredContent"]["status"] == 400

    found = {tool: {name for name, each in callers.items() if is_let_in(each, tool)} for tool in REGISTRY}
    assert found == {tool: lines["TOOL"] for tool, lines in stated().items() if "TOOL" in lines}
