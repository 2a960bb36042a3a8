"""How a web worker hands a request to a heavy process.

A lane's queue is a pair of sockets that every process inherits. The worker puts one end of a new connection in it.
The heavy process that takes it says so with a byte. The request and then the answer follow, each a pickle and a body.
"""

import asyncio
import pickle
import socket
from collections.abc import Mapping
from contextlib import ExitStack, closing
from tempfile import SpooledTemporaryFile
from typing import IO, Any, ClassVar, NamedTuple

from cms.core import limits
from cms.core.errors import Problem, Unavailable
from cms.core.heavy_requests import Lane
from cms.core.outages import as_outage

# For how long a request may wait for a free process.
QUEUED_SECONDS = 60
# And one that has only a large body. Most are ordinary saves of long texts, which a web worker can then answer.
BRIEFLY_QUEUED_SECONDS = 1
# For all the answers to reads that one worker holds for slow clients.
HELD_BYTES = 1024 * 1024 * 1024
_CHUNK_BYTES = 256 * 1024


class LaneQueue(NamedTuple):
    entrance: socket.socket
    exit: socket.socket


Queues = Mapping[Lane, LaneQueue]


class _HeldAnswer(SpooledTemporaryFile[bytes]):
    """That to a write is never refused, and waits in memory unless it is a download. A read can be sent again."""

    # Their sizes. A thread closes them, so one sum could lose a change.
    _reads: ClassVar[dict[int, int]] = {}

    def __init__(self, *, is_read: bool) -> None:
        super().__init__(_CHUNK_BYTES if is_read else 2 * limits.ANSWER_BYTES)
        self._is_read = is_read

    def add(self, chunk: bytes) -> None:
        if self._is_read:
            self._reads[id(self)] = self.tell() + len(chunk)
            if sum([*self._reads.values()]) > HELD_BYTES:
                raise heavy_processes_busy()
        self.write(chunk)

    def close(self) -> None:
        self._reads.pop(id(self), None)
        super().close()


def new_queues() -> Queues:
    queues = {lane: LaneQueue(*socket.socketpair(type=socket.SOCK_DGRAM)) for lane in Lane}
    for queue in queues.values():
        for end in queue:
            end.setblocking(False)
    return queues


async def ask_heavy_process(connection: socket.socket, environ: dict[str, Any]) -> tuple[Any, IO[bytes]]:
    """Returns the answer's head and content. It takes all of that at once, so that a slow client holds no process."""
    with connection, ExitStack() as on_failure:
        answer = on_failure.enter_context(closing(_HeldAnswer(is_read=environ["REQUEST_METHOD"] == "GET")))
        try:
            await _send(connection, environ)
            while chunk := await asyncio.get_running_loop().sock_recv(connection, _CHUNK_BYTES):
                answer.add(chunk)
                await asyncio.sleep(0)
            answer.seek(0)
            head = pickle.load(answer)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise as_outage(error) or Problem(
                "The process that did this work ended, perhaps for lack of memory. "
                "All of it was stored or none, so look before you send it again."
            ) from None
        on_failure.pop_all()
    return head, answer


async def connect_to_heavy_process(queue: LaneQueue, *, briefly: bool) -> socket.socket | None:
    """None if no process came free in time."""
    seconds = BRIEFLY_QUEUED_SECONDS if briefly else QUEUED_SECONDS
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    try:
        with theirs:
            socket.send_fds(queue.entrance, [b"."], [theirs.fileno()])
        await asyncio.wait_for(asyncio.get_running_loop().sock_recv(ours, 1), seconds)
    except OSError:
        ours.close()
        return None
    return ours


async def _send(connection: socket.socket, environ: dict[str, Any]) -> None:
    loop = asyncio.get_running_loop()
    variables = {name: value for name, value in environ.items() if isinstance(value, str)}
    await loop.sock_sendall(connection, pickle.dumps(variables))
    while chunk := environ["wsgi.input"].read(_CHUNK_BYTES):
        await loop.sock_sendall(connection, chunk)
        # Neither call gives way to other requests unless it has to wait.
        await asyncio.sleep(0)
    connection.shutdown(socket.SHUT_WR)


def heavy_processes_busy() -> Unavailable:
    return Unavailable("Remit is busy with other large requests. Try again soon.", retry_after=10)
