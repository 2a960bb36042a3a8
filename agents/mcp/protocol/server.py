"""The SDK's server, with Remit's tools as its handlers."""

import base64
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp import MCPError
from mcp.server import CacheHint, Server, ServerRequestContext
from mcp_types import INVALID_REQUEST, CallToolRequestParams
from opentelemetry.trace import StatusCode

from agents.mcp.protocol.tracing import tool_span
from agents.permissions.agent import Agent
from agents.permissions.tool_calls import INSTRUCTIONS, call_tool, list_tools
from agents.tools.results import ToolResult
from cms.core.db.lock_waits import Patience, waiting
from cms.core.errors import CredentialRefused

# Each request's context is this function. It returns the agent, or raises if the credential is not active.
GetAgent = Callable[[], Agent]
# In a call's `_meta`, for stdio and for a client that serves many people through one connection.
ON_BEHALF_OF = "remit/on_behalf_of"


async def _list_tools(context: ServerRequestContext[GetAgent], params: object) -> Any:
    try:
        return {"resultType": "complete", "tools": list_tools(context.lifespan_context())}
    except CredentialRefused as refused:
        raise MCPError(code=INVALID_REQUEST, message=refused.detail, data=refused.document()) from None


async def _call_tool(context: ServerRequestContext[GetAgent], params: CallToolRequestParams) -> Any:
    with tool_span(params.name, context.meta) as span:
        try:
            with waiting(Patience.REQUEST):
                agent = context.lifespan_context()
                agent.on_behalf_of = (context.meta or {}).get(ON_BEHALF_OF, agent.on_behalf_of)
                span.set_attribute("remit.credential", agent.author.name)
                result = call_tool(agent, params.name, params.arguments)
        except CredentialRefused as refused:
            result = ToolResult.of_problem(refused)
        if result.is_error:
            span.set_attribute("error.type", result.document["code"])
            span.set_status(StatusCode.ERROR)
    content = [{"type": "text", "text": result.text}]
    answer = {"resultType": "complete", "content": content, "isError": result.is_error}
    if picture := result.picture:
        data = base64.b64encode(picture.content).decode()
        content.append({"type": "image", "mimeType": picture.mime, "data": data})
        # Given `structuredContent`, some clients show the model nothing else, and the picture would be lost.
        return answer
    return answer | {"structuredContent": result.document}


SERVER: Server[GetAgent] = Server(
    "remit",
    title="Remit",
    version=version("remit"),
    instructions=INSTRUCTIONS,
    # Each credential has its own list, and a scope may change at any time.
    cache_hints={"tools/list": CacheHint(ttl_ms=0, scope="private")},
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)
# Its only default is tracing, which would export names that a caller made up. See `tool_span`.
SERVER.middleware.clear()
