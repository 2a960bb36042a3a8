"""Runs Django on a few threads, and leaves all waiting for clients to the event loop.

Django's own ASGI handler starts a thread, and so a database connection, for each request. The adapters on PyPI
keep a thread for as long as a client takes to send or to read. All of this is on the hot path.
"""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from io import BytesIO
from typing import Any
from urllib.parse import unquote_to_bytes
from wsgiref.util import FileWrapper

from cms.core.errors import Problem
from cms.core.heavy_requests import MAY_MOVE, MOVED_TO, NOWHERE_TO_MOVE, Lane
from cms.core.parked_requests import MAY_PARK, PARKED_FOR, PARKED_SECONDS, WAITED_FOR
from cms.project.serving.heavy_queues import (
    Queues,
    ask_heavy_process,
    connect_to_heavy_process,
    heavy_processes_busy,
)
from cms.project.serving.request_bodies import REFUSAL, ClientLeft, IncomingBody, Receive
from cms.project.serving.request_log import RequestLog
from cms.project.serving.request_threads import RequestThreads

Send = Callable[[dict[str, Any]], Awaitable[None]]
Headers = list[tuple[bytes, bytes]]
# The content is bytes, or chunks that must be closed.
Answer = tuple[int, Headers, Any]

CHUNK_BYTES = 256 * 1024
# Long, since a system's buffers hide a slow reader's progress for megabytes at a time.
STALLED_DOWNLOAD_SECONDS = 300

_UNPREFIXED = {b"content-length": "CONTENT_LENGTH", b"content-type": "CONTENT_TYPE"}


class AsgiBridge:
    """Without `queues` to heavy processes, it answers heavy requests too."""

    def __init__(
        self, wsgi_application: Callable[..., Iterable[bytes]], threads: int, queues: Queues | None = None
    ) -> None:
        self._threads = RequestThreads(partial(call_wsgi, wsgi_application), threads + 1)
        # Writes may wait for a lock on their threads, so the last one is kept for reads.
        self._room_for_writes = asyncio.Semaphore(threads)
        self._queues, self._log = queues or {}, RequestLog()

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        environ, body = wsgi_environment(scope), None
        try:
            if environ.get("CONTENT_LENGTH", "0") != "0" or "HTTP_TRANSFER_ENCODING" in environ:
                body = IncomingBody(environ, receive)
                await body.receive()
            status, headers, content = await self._answer(scope, environ, body)
        except ClientLeft:
            # Nobody reads it, but the server logs a request with no answer as a fault.
            status, headers, content = 400, [], b""
        finally:
            if body:
                body.close()

        start = {"type": "http.response.start", "status": status, "headers": headers}
        if not isinstance(content, bytes):
            await send(start)
            await _stream(content, receive, send)
        elif body and body.refusal:
            await _send_refusal(start, content, body, send)
        else:
            await send(start)
            await send({"type": "http.response.body", "body": content})

    async def _answer(
        self, scope: dict[str, Any], environ: dict[str, Any], body: IncomingBody | None
    ) -> Answer:
        environ[MAY_PARK] = body is None
        environ[MAY_MOVE] = bool(self._queues) and not (body and body.refusal)
        is_large = environ[MAY_MOVE] and body and body.is_heavy
        if is_large and (heavy := await connect_to_heavy_process(self._queues[Lane.WORK], briefly=True)):
            return await self._answer_in_heavy_process(heavy, _from_the_start(scope, environ))
        answer = await self._answer_here(environ)
        if lane := environ.get(MOVED_TO):
            again = _from_the_start(scope, environ)
            if heavy := await connect_to_heavy_process(self._queues[lane], briefly=False):
                return await self._answer_in_heavy_process(heavy, again)
            # Only past its checks may a form be given a page that holds it and sends it again.
            return await self._answer_here(again | {MAY_MOVE: True, NOWHERE_TO_MOVE: heavy_processes_busy()})
        if work := environ.get(PARKED_FOR):
            await _until_done(work)
            return await self._threads.run(wsgi_environment(scope) | {WAITED_FOR: work})
        return answer

    async def _answer_here(self, environ: dict[str, Any]) -> Answer:
        if environ["REQUEST_METHOD"] in ("GET", "HEAD"):
            return await self._threads.run(environ)
        async with self._room_for_writes:
            return await self._threads.run(environ)

    async def _answer_in_heavy_process(self, connection: socket.socket, environ: dict[str, Any]) -> Answer:
        try:
            head, content = await ask_heavy_process(connection, environ)
        except Problem as problem:
            return await self._threads.run(environ | {REFUSAL: problem})
        status, headers, logged = head
        for each in logged:
            self._log.queue(each)
        return status, headers, FileWrapper(content, CHUNK_BYTES)


def call_wsgi(application: Callable[..., Any], environ: dict[str, Any]) -> Answer:
    started: list[Any] = []
    chunks = application(environ, lambda *given: started.extend(given))
    status, headers = int(started[0][:3]), started[1]
    encoded = [(name.lower().encode(), value.strip().encode("latin-1")) for name, value in headers]
    if isinstance(chunks, list):
        return status, encoded, b"".join(chunks)
    length = dict(encoded).get(b"content-length")
    if length is None or int(length) > CHUNK_BYTES:
        # A `FileResponse` would read 4 KB at a time.
        chunks.block_size = CHUNK_BYTES
        return status, encoded, chunks
    with closing(chunks):
        return status, encoded, b"".join(chunks)


def wsgi_environment(scope: dict[str, Any]) -> dict[str, Any]:
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": scope["client"][0],
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input": BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    for name, raw in scope["headers"]:
        # WSGI spells `X_Forwarded_For` as it does `X-Forwarded-For`, and a proxy only vouches for the second.
        if b"_" not in name:
            key = _UNPREFIXED.get(name) or "HTTP_" + name.decode("latin-1").upper().replace("-", "_")
            value = raw.decode("latin-1")
            if key in environ and name not in _UNPREFIXED:
                value = f"{environ[key]}{'; ' if name == b'cookie' else ','}{value}"
            environ[key] = value
    if "HTTP_TRANSFER_ENCODING" in environ:
        environ.pop("CONTENT_LENGTH", None)
    return environ


def _from_the_start(scope: dict[str, Any], used: dict[str, Any]) -> dict[str, Any]:
    """A new environment, with the body that has been received."""
    (body := used["wsgi.input"]).seek(0)
    return wsgi_environment(scope) | {"CONTENT_LENGTH": used.get("CONTENT_LENGTH", ""), "wsgi.input": body}


async def _until_done(work: Future[Any]) -> None:
    """Others may wait for the same work, so running out of time must not cancel it."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()
    work.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(done.set))
    with suppress(TimeoutError):
        await asyncio.wait_for(done.wait(), PARKED_SECONDS)


async def _send_refusal(start: dict[str, Any], content: bytes, body: IncomingBody, send: Send) -> None:
    """The whole answer goes at once, while the rest of the body may still be on its way."""
    # With a stated length the server would take the exchange to be over, and hand us no more of the body.
    headers = [header for header in start["headers"] if header[0] != b"content-length"]
    await send(
        start | {"headers": headers if body.is_worth_discarding else [*headers, (b"connection", b"close")]}
    )
    await send({"type": "http.response.body", "body": content, "more_body": True})
    if body.is_worth_discarding:
        await body.discard()
    await send({"type": "http.response.body"})


async def _stream(response: Any, receive: Receive, send: Send) -> None:
    """A thread is borrowed to read each chunk from storage, and the next is read once the client has taken it."""
    chunks, client_left = iter(response), asyncio.create_task(_until_client_leaves(receive))
    try:
        while not client_left.done() and (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
            try:
                async with asyncio.timeout(STALLED_DOWNLOAD_SECONDS):
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
            except TimeoutError:
                return
        await send({"type": "http.response.body"})
    finally:
        client_left.cancel()
        await asyncio.to_thread(response.close)


async def _until_client_leaves(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
