"""Calling `/mcp` as someone, in few words."""

import orjson

MODERN = "2026-07-28"


def post(caller, body, headers=None):
    bearer = {"Authorization": f"Bearer {caller.token}"} if caller.token else {}
    raw = body if isinstance(body, bytes) else orjson.dumps(body)
    return caller.client.post("/mcp", raw, "application/json", headers=bearer | (headers or {}))


def rpc(caller, method, params=None, headers=None):
    return post(caller, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}, headers)


def modern_rpc(caller, method, params=None, headers=None):
    envelope = {
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    routing = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
    if params and "name" in params:
        routing["Mcp-Name"] = params["name"]
    return rpc(caller, method, (params or {}) | {"_meta": envelope}, routing | (headers or {}))


def listed_tools(caller):
    return {tool["name"]: tool for tool in rpc(caller, "tools/list").json()["result"]["tools"]}


def call(caller, tool, /, **arguments):
    response = rpc(caller, "tools/call", {"name": tool, "arguments": arguments})
    assert response.status_code == 200, response.content
    return response.json()["result"]


def answer(caller, tool, /, **arguments):
    result = call(caller, tool, **arguments)
    assert not result["isError"], result
    assert orjson.loads(result["content"][0]["text"]) == result["structuredContent"]
    return result["structuredContent"]


def refused(caller, tool, /, **arguments):
    """The problem of a call that must be an error result."""
    result = call(caller, tool, **arguments)
    assert result["isError"], result
    [block] = result["content"]
    assert block["text"].rpartition("\n")[0] == result["structuredContent"]["detail"]
    return result["structuredContent"]
