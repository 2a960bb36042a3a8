"""Receiving a request's whole body before a thread is given the request, so that a slow sender holds none."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any

from django.http import HttpRequest, HttpResponse

from cms.api.json_http import problem_response, request_too_large
from cms.api.middleware import is_api_request
from cms.core import limits
from cms.core.errors import Problem, TooLarge, TooSlow, Unavailable
from cms.core.outages import as_outage
from cms.media.uploads import upload_too_large

Receive = Callable[[], Awaitable[dict[str, Any]]]

# In the WSGI environment, the problem with which the server refuses a request before any view runs.
REFUSAL = "remit.refusal"
# Each period must bring this much of a body, or its end.
PERIOD_SECONDS = 20
PERIOD_BYTES = 20 * 1024
# Nobody has been authenticated yet, so the room that one worker gives to bodies is bounded.
IN_MEMORY_BYTES = 256 * 1024
ON_DISK_BYTES = 1024 * 1024 * 1024
# Parsing more than this keeps the interpreter from other requests for longer than they take.
HEAVY_BYTES = 128 * 1024
# An upload, and the form's other parts.
_FORM_BYTES = limits.UPLOAD_BYTES + 1024 * 1024
_DISCARDED_BYTES = 2 * limits.UPLOAD_BYTES
# A client that pauses for so long has seen its refusal, and waits for the end of it.
_PAUSE_SECONDS = 2


class ClientLeft(Exception):
    """The connection ended before the body did."""


class IncomingBody:
    """One request's body. It lives on the worker's event loop."""

    _all_on_disk = 0

    def __init__(self, environ: dict[str, Any], receive: Receive) -> None:
        self._environ, self._receive = environ, receive
        self._stated = int(environ["CONTENT_LENGTH"]) if "CONTENT_LENGTH" in environ else None
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._received = self._on_disk = 0
        self._has_ended = False
        self._start_period()
        self.refusal: Problem | None = None

    async def receive(self) -> None:
        """Puts the body into the WSGI environment, or else the reason why it is refused."""
        try:
            await self._store()
            self._environ["wsgi.input"] = self._file
        except Problem as problem:
            self.refusal = self._environ[REFUSAL] = problem
            self._environ["wsgi.input"] = _RefusedInput(problem)
        # Django takes a body of no stated length for an empty one.
        self._environ.setdefault("CONTENT_LENGTH", str(self._received))

    @property
    def is_heavy(self) -> bool:
        """Not an upload, which is mostly copied and hashed without the interpreter."""
        return self._received > HEAVY_BYTES and not self._is_multipart

    @property
    def _is_multipart(self) -> bool:
        return bool(self._environ.get("CONTENT_TYPE", "").lower().startswith("multipart/"))

    @property
    def is_worth_discarding(self) -> bool:
        """A client that sent `Expect: 100-continue` has sent no body, and a chunked body may never end."""
        is_on_its_way = self._received or "HTTP_EXPECT" not in self._environ
        return bool(self._stated and is_on_its_way and not isinstance(self.refusal, TooSlow))

    async def discard(self) -> None:
        """Closing a connection whose body is unread would show the client a broken pipe, not the refusal."""
        self._start_period()
        with suppress(TimeoutError, TooSlow, ClientLeft):
            while not self._has_ended and self._received < _DISCARDED_BYTES:
                async with asyncio.timeout(_PAUSE_SECONDS):
                    await self._next_chunk()

    def close(self) -> None:
        IncomingBody._all_on_disk -= self._on_disk
        self._on_disk = 0
        with suppress(OSError):
            self._file.close()

    async def _store(self) -> None:
        self._check_size(self._stated or 0)
        try:
            while not self._has_ended:
                chunk = await self._next_chunk()
                self._check_size(self._received)
                self._take_room()
                self._file.write(chunk)
            self._file.seek(0)
        except OSError as error:
            raise as_outage(error) or _no_room() from None

    def _check_size(self, size: int) -> None:
        if size > limits.REQUEST_BYTES:
            if not self._is_multipart:
                raise request_too_large()
            if size > _FORM_BYTES:
                raise upload_too_large()

    def _take_room(self) -> None:
        if self._received > IN_MEMORY_BYTES:
            IncomingBody._all_on_disk += self._received - self._on_disk
            self._on_disk = self._received
            if IncomingBody._all_on_disk > ON_DISK_BYTES:
                raise _no_room()

    def _start_period(self) -> None:
        self._deadline = asyncio.get_running_loop().time() + PERIOD_SECONDS
        self._due = self._received + PERIOD_BYTES

    async def _next_chunk(self) -> bytes:
        try:
            async with asyncio.timeout_at(self._deadline):
                message = await self._receive()
        except TimeoutError:
            raise TooSlow(
                f"The request's body came too slowly. Send at least {PERIOD_BYTES // 1024} KB of it "
                f"every {PERIOD_SECONDS} seconds."
            ) from None
        if message["type"] != "http.request":
            raise ClientLeft
        chunk: bytes = message.get("body", b"")
        self._received += len(chunk)
        self._has_ended = self._received == self._stated or not message.get("more_body")
        if self._has_ended and self._received < (self._stated or 0):
            raise ClientLeft
        if self._received >= self._due:
            self._start_period()
        return chunk


class _RefusedInput:
    """No view may take a refused body for an empty one."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def read(self, size: int = -1) -> bytes:
        raise self._problem

    readline = read


def _no_room() -> Unavailable:
    return Unavailable("Remit has no room for a large request just now. Try again shortly.", retry_after=30)


def refusal_response(request: HttpRequest) -> HttpResponse | None:
    problem = request.META.get(REFUSAL)
    # The API refuses a size by itself, once it knows who is calling, and so an agent's call is on record.
    if problem is None or (isinstance(problem, TooLarge) and is_api_request(request)):
        return None
    response = problem_response(problem)
    if "text/html" in request.META.get("HTTP_ACCEPT", ""):
        response.content, response["Content-Type"] = problem.detail, "text/plain; charset=utf-8"
    return response
