"""A scripted model on loopback, which speaks Anthropic's messages, and OpenAI's chat completions and responses.

    model.script = [calls(("get_entry", {"id": mug["id"]})), says("Done.")]

A turn is one of the replies below, or a function from the request's body to one. The last turn repeats.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest

FORMATS = ("anthropic", "openai")
KEY = "dummy-key-for-tests"


@dataclass
class Reply:
    text: str = ""
    tool_calls: tuple = ()
    # Tokens in and out, or None to say nothing of them.
    usage: tuple | None = (1000, 100)
    cut_short: bool = False
    # The provider's own word for why it stopped, where that is not the usual one.
    stop: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None
    # Says nothing until the test ends.
    hangs: bool = False


def says(text, **more):
    return Reply(text=text if isinstance(text, str) else json.dumps(text), **more)


def calls(*tool_calls, **more):
    return Reply(tool_calls=tool_calls, **more)


def fails(status, message="No.", **headers):
    kind = "invalid_request_error" if status == 400 else "api_error"
    error = {"type": "error", "error": {"type": kind, "message": message}}
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status=status, headers=headers, raw=json.dumps(error).encode())


PASS = says({"verdict": "pass", "findings": []})


def tool_names(body):
    return [tool.get("function", tool)["name"] for tool in body.get("tools", [])]


def tool_results(body):
    """The text of each tool result in a request, oldest first."""
    results = []
    for message in body["messages"]:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        results += [_text(each["content"]) for each in blocks if each["type"] == "tool_result"]
        if message["role"] == "tool":
            results.append(_text(message["content"]))
    return results


def system_text(body):
    return _text(body.get("system") or body["messages"][0]["content"])


def last_text(body):
    return _text(body["messages"][-1]["content"])


def _text(content):
    return content if isinstance(content, str) else "".join(each.get("text", "") for each in content)


def _anthropic(reply, name):
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    content += [
        {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": tool, "input": arguments}
        for tool, arguments in reply.tool_calls
    ]
    stop = reply.stop or ("max_tokens" if reply.cut_short else "tool_use" if reply.tool_calls else "end_turn")
    usage = dict(zip(("input_tokens", "output_tokens"), reply.usage or (0, 0), strict=True))
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": name}
    return head | {"content": content, "stop_reason": stop, "stop_sequence": None, "usage": usage}


def _openai(reply, name):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.tool_calls:
        message["tool_calls"] = [
            {
                "id": f"call_{uuid4().hex}",
                "type": "function",
                "function": {
                    "name": tool,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for tool, given in reply.tool_calls
        ]
    stop = reply.stop or ("length" if reply.cut_short else "tool_calls" if reply.tool_calls else "stop")
    answer = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": name}
    if reply.usage:
        counts = (*reply.usage, sum(reply.usage))
        answer["usage"] = dict(
            zip(("prompt_tokens", "completion_tokens", "total_tokens"), counts, strict=True)
        )
    return answer | {"choices": [{"index": 0, "message": message, "finish_reason": stop}]}


def _responses(reply, name):
    output = [
        {"type": "function_call", "id": f"fc_{uuid4().hex}", "call_id": f"call_{uuid4().hex}", "name": tool}
        | {"arguments": json.dumps(given)}
        for tool, given in reply.tool_calls
    ]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
    stop = reply.stop or ("max_output_tokens" if reply.cut_short else "")
    ending = (
        {"status": "incomplete", "incomplete_details": {"reason": stop}} if stop else {"status": "completed"}
    )
    usage = dict(zip(("input_tokens", "output_tokens"), reply.usage or (0, 0), strict=True))
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": name}
    return head | ending | {"output": output, "usage": usage}


_ROUTES = {"/v1/messages": _anthropic, "/v1/responses": _responses, "/v1/chat/completions": _openai}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.next_reply(body, self.headers)
        if reply.hangs:
            self.server.closing.wait(120)
            return
        if reply.cut_short and reply.usage:
            limit = body.get("max_tokens") or body.get("max_completion_tokens") or body["max_output_tokens"]
            reply = replace(reply, usage=(reply.usage[0], limit))
        speak = _ROUTES[self.path.partition("?")[0]]
        raw = json.dumps(speak(reply, body["model"])).encode() if reply.raw is None else reply.raw
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in ({"Content-Type": "application/json"} | reply.headers).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(raw)))
            self.end_headers()
            self.wfile.write(raw)

    def log_message(self, *line):
        pass


class ModelStub(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.headers = list(script), [], []
        self.closing, self._lock = threading.Event(), threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def next_reply(self, body, headers):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            turn = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return turn(body) if callable(turn) else turn

    def settings(self, wire_format):
        return {
            "REMIT_LLM_MODEL": f"{wire_format}:scripted",
            "REMIT_LLM_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1",
            "REMIT_LLM_API_KEY": KEY,
            "REMIT_LLM_PRICE": "3,15",
        }


@pytest.fixture
def wire_format():
    """`@both_formats` runs a test with each."""
    return "anthropic"


both_formats = pytest.mark.parametrize("wire_format", FORMATS)


@pytest.fixture
def model(settings, wire_format, monkeypatch):
    """The configured model. `env` configures it for another process, and `waits` has each pause before a retry."""
    with ModelStub(PASS) as stub:
        stub.env, stub.waits = stub.settings(wire_format), []
        for name, value in stub.env.items():
            setattr(settings, name, value)
        monkeypatch.setattr("agents.gateway.gateway.sleep", stub.waits.append)
        yield stub


@pytest.fixture
def openai_itself(model, settings, monkeypatch):
    """The stub stands at OpenAI's own address, so it is asked over the Responses API."""
    from agents.gateway.config import DEFAULT_URLS

    monkeypatch.setitem(DEFAULT_URLS, "openai", settings.REMIT_LLM_BASE_URL)
    settings.REMIT_LLM_MODEL, settings.REMIT_LLM_BASE_URL = "openai:gpt-5.6", ""
    return model
