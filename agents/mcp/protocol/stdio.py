"""MCP on standard input and output: one message a line."""

import logging
from typing import BinaryIO

from django.db import connection
from mcp import MCPError
from mcp_types import INTERNAL_ERROR, INVALID_REQUEST

from agents.mcp.protocol.exchange import RpcResponse, handle_message, rpc_error_response
from agents.mcp.protocol.server import GetAgent
from cms.core import limits

logger = logging.getLogger(__name__)


def serve_stdio(get_agent: GetAgent, incoming: BinaryIO, outgoing: BinaryIO) -> None:
    while line := incoming.readline(limits.REQUEST_BYTES + 1):
        if len(line) > limits.REQUEST_BYTES:
            while line and not line.endswith(b"\n"):
                line = incoming.readline(limits.REQUEST_BYTES)
            error = MCPError(code=INVALID_REQUEST, message="A request may be at most 20 MB.")
            answer = rpc_error_response(b"", error, status=413)
        elif line.strip():
            answer = _answer(line, get_agent)
        else:
            continue
        if answer.body:
            outgoing.write(answer.body + b"\n")
            outgoing.flush()


def _answer(line: bytes, get_agent: GetAgent) -> RpcResponse:
    # A client keeps this process for days, which the database may not outlast.
    if connection.connection is not None and not connection.is_usable():
        connection.close()
    try:
        return handle_message(line, get_agent)
    except Exception:
        logger.exception("An MCP request failed.")
        error = MCPError(code=INTERNAL_ERROR, message="This is a fault in Remit. It has been logged.")
        return rpc_error_response(line, error, status=500)
