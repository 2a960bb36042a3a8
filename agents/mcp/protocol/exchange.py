"""One JSON-RPC message or batch in and its answer out, for both transports.

The SDK negotiates, validates and dispatches. Its own transports need an event loop, and the ORM would then need a
thread hop for each call. Since no handler here ever waits, its coroutine is simply run to its end.
"""

import json
import logging
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from typing import Any, cast

from mcp import MCPError
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner
from mcp.shared.inbound import (
    ERROR_CODE_HTTP_STATUS,
    MCP_PROTOCOL_VERSION_HEADER,
    InboundLadderRejection,
    classify_inbound_request,
    unsupported_protocol_version_rejection,
)
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    PROTOCOL_VERSION_META_KEY,
)
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from agents.mcp.protocol.server import SERVER, GetAgent
from cms.api.json_http import encode_json
from cms.api.middleware import problem_from_exception
from cms.core.errors import Problem
from cms.core.shapes import invalid_from_pydantic
from cms.core.strict_json import check_json, decode_json
from cms.wording import quoted

logger = logging.getLogger(__name__)

RequestId = int | str | None
BATCH_MESSAGES = 50


@dataclass(frozen=True)
class RpcResponse:
    """The body is empty if the message needs no answer. `status` is the HTTP status."""

    body: bytes
    status: int = 200


@dataclass(frozen=True)
class _NoBackChannel:
    """As much of the SDK's dispatch context as it reads when a handler sends the client nothing."""

    request_id: RequestId
    message_metadata = None
    can_send_request = False


def handle_message(raw: bytes, get_agent: GetAgent, headers: Mapping[str, str] | None = None) -> RpcResponse:
    """`headers` are the `mcp-` headers of an HTTP request, in lower case."""
    try:
        sent = decode_json(raw)
    except Problem as problem:
        return rpc_error_response(raw, MCPError(code=PARSE_ERROR, message=problem.detail), status=400)
    return (_answer_batch if isinstance(sent, list) else _answer)(sent, get_agent, headers)


def rpc_error_response(raw: bytes, error: MCPError, *, status: int) -> RpcResponse:
    try:
        return _error(json.loads(raw), error, status)
    except (ValueError, RecursionError):
        return _error(None, error, status)


def _error(sent: Any, error: MCPError, status: int) -> RpcResponse:
    """With the message's id, even if the message was refused, so that its sender stops waiting for an answer."""
    found = sent.get("id") if isinstance(sent, dict) else None
    about = error.error.model_dump(mode="json", exclude_none=True)
    answer = {"jsonrpc": "2.0", "id": found if type(found) in (int, str) else None, "error": about}
    return RpcResponse(json.dumps(answer).encode(), status)


def _answer(sent: Any, get_agent: GetAgent, headers: Mapping[str, str] | None) -> RpcResponse:
    try:
        message = _checked(sent)
        connection = _connect(message, headers)
    except MCPError as error:
        return _error(sent, error, 400)
    if connection is None:
        return RpcResponse(b"", 202)
    try:
        result = _dispatch(message, connection, get_agent)
    except MCPError as error:
        is_modern = connection.protocol_version in MODERN_PROTOCOL_VERSIONS
        return _error(sent, error, ERROR_CODE_HTTP_STATUS.get(error.code, 200) if is_modern else 200)
    return RpcResponse(encode_json({"jsonrpc": "2.0", "id": message["id"], "result": result}))


def _answer_batch(batch: list[Any], get_agent: GetAgent, headers: Mapping[str, str] | None) -> RpcResponse:
    """Each message is answered as if it had come alone, in order."""
    try:
        _check_batch(batch, (headers or {}).get(MCP_PROTOCOL_VERSION_HEADER))
    except MCPError as error:
        return _error(None, error, 400)
    answers = [_answer_in_batch(each, get_agent, headers).body for each in batch]
    joined = b",".join(filter(None, answers))
    return RpcResponse(b"[%b]" % joined) if joined else RpcResponse(b"", 202)


def _check_batch(batch: list[Any], revision: str | None) -> None:
    # The header is younger than batches, so a client that may send them usually names no revision.
    if revision not in (None, "2024-11-05", "2025-03-26"):
        fault = "Send one JSON-RPC object. Protocol revisions after 2025-03-26 have no batches."
        raise MCPError(code=INVALID_REQUEST, message=fault)
    if not 0 < len(batch) <= BATCH_MESSAGES:
        raise MCPError(code=INVALID_REQUEST, message=f"A batch holds from 1 to {BATCH_MESSAGES} messages.")


def _answer_in_batch(sent: Any, get_agent: GetAgent, headers: Mapping[str, str] | None) -> RpcResponse:
    try:
        return _answer(sent, get_agent, headers)
    except Exception as error:
        # The client must still learn what the other messages wrote.
        logger.exception("An MCP request failed.")
        return _error(sent, MCPError(code=INTERNAL_ERROR, message=problem_from_exception(error).detail), 500)


def _checked(message: Any) -> dict[str, Any]:
    """Read as strictly as REST reads: a repeated key or an inexact number is refused, not altered."""
    if not isinstance(message, dict):
        raise MCPError(code=INVALID_REQUEST, message="A JSON-RPC message must be an object.")
    try:
        params = message.get("params")
        # A tool checks its own arguments, so that the model is the one to read of a fault in them.
        check_json(
            message | {"params": params | {"arguments": None}} if isinstance(params, dict) else message
        )
    except Problem as problem:
        raise MCPError(code=PARSE_ERROR, message=problem.detail) from None
    if fault := _validation_error(message):
        raise MCPError(code=INVALID_REQUEST, message=fault)
    return message


def _validation_error(message: dict[str, Any]) -> str | None:
    if message.get("jsonrpc") != "2.0":
        return '`jsonrpc` must be "2.0".'
    if not isinstance(message.get("method"), str):
        return "`method` is required, as a string."
    if type(message.get("id", 0)) not in (int, str):
        return "`id` must be a string or an integer."
    if not isinstance(message.get("params", {}), dict | None):
        return "`params` must be an object."
    return None


def _connect(message: dict[str, Any], headers: Mapping[str, str] | None) -> Connection | None:
    """Nothing is kept between messages: each names its protocol revision. A notification needs no connection."""
    named = (headers or {}).get(MCP_PROTOCOL_VERSION_HEADER, LATEST_HANDSHAKE_VERSION)
    is_handshake = named in HANDSHAKE_PROTOCOL_VERSIONS
    if not is_handshake and (unsupported := unsupported_protocol_version_rejection(named)):
        raise MCPError(code=unsupported.code, message=unsupported.message, data=unsupported.data)
    if "id" not in message:
        return None
    meta = (message.get("params") or {}).get("_meta")
    has_envelope = isinstance(meta, dict) and PROTOCOL_VERSION_META_KEY in meta
    if is_handshake and (message["method"] == "initialize" or not has_envelope):
        return Connection.from_envelope(named, None, None)
    route = classify_inbound_request(message, headers=headers)
    if isinstance(route, InboundLadderRejection):
        raise MCPError(code=route.code, message=route.message, data=route.data)
    return Connection.from_envelope(route.protocol_version, None, None)


def _dispatch(message: dict[str, Any], connection: Connection, get_agent: GetAgent) -> Any:
    runner, method = ServerRunner(SERVER, connection, get_agent), message["method"]
    running = runner.on_request(cast(Any, _NoBackChannel(message["id"])), method, message.get("params"))
    try:
        cast(Coroutine[Any, Any, Any], running).send(None)
    except StopIteration as finished:
        return finished.value
    except ValidationError as error:
        raise MCPError(code=INVALID_PARAMS, message=invalid_from_pydantic(error).detail) from None
    except MCPError as error:
        if error.code != METHOD_NOT_FOUND:
            raise
        text = f"Method not found: {quoted(method)}. Remit serves `tools/list` and `tools/call`."
        raise MCPError(code=METHOD_NOT_FOUND, message=text) from None
    raise RuntimeError("The MCP SDK waited for something, and there is no event loop.")
