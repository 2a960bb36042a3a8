"""Requests that leave on time, whether or not the earlier ones have been answered.

They come from a process of their own, since the one that runs a job also encodes and parses large bodies.
"""

import asyncio
import fcntl
import math
import multiprocessing
import os
import random
import struct
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from typing import NamedTuple

# The byte of SQLite's `-shm` file that a writer locks, and Linux's `struct flock`.
WRITE_LOCK, FLOCK = 120, "hhqqi4x"


class Stream(NamedTuple):
    """In the body, `NUMBER` stands for a new number each time."""

    per_second: float
    method: str
    path: str
    authorization: str = ""
    body: str = ""

    def request(self):
        body = self.body.replace("NUMBER", str(random.randrange(10**9)))
        headers = f"Host: 127.0.0.1\r\nConnection: close\r\nContent-Length: {len(body)}\r\n"
        headers += f"Authorization: {self.authorization}\r\n" if self.authorization else ""
        return f"{self.method} {self.path} HTTP/1.1\r\n{headers}\r\n{body}".encode()


class Traffic:
    def __init__(self, port, streams, shared_memory_file):
        self.port, self.streams, self.shared_memory_file = port, streams, shared_memory_file
        # By the stream's name.
        self.times, self.statuses = defaultdict(list), defaultdict(Counter)
        # Whether SQLite's write lock was held, every 10 ms.
        self.locked = []

    @contextmanager
    def running(self):
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(self._run(theirs)))
        process.start()
        theirs.close()
        ours.recv()
        try:
            yield
        finally:
            ours.send("stop")
            self.times, self.statuses, self.locked = ours.recv()
            process.join()

    def p99(self, name):
        times = sorted(self.times[name])
        return times[math.ceil(0.99 * len(times)) - 1]

    async def _run(self, pipe):
        stop = asyncio.Event()
        asyncio.get_running_loop().add_reader(pipe.fileno(), lambda: (pipe.recv(), stop.set()))
        async with asyncio.TaskGroup() as tasks:
            for name in self.streams:
                tasks.create_task(self._send(name, tasks, stop))
            tasks.create_task(self._watch(stop))
            pipe.send("started")
        pipe.send((self.times, self.statuses, self.locked))

    async def _send(self, name, tasks, stop):
        """At random moments, so that no stream always arrives just behind another."""
        due = time.monotonic()
        while not stop.is_set():
            due += random.uniform(0.5, 1.5) / self.streams[name].per_second
            await asyncio.sleep(due - time.monotonic())
            tasks.create_task(self._time(name))

    async def _time(self, name):
        start, status = time.perf_counter(), None
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            writer.write(self.streams[name].request())
            status = int((await reader.read())[9:12] or 0)
            writer.close()
        except OSError:
            pass
        self.times[name].append(time.perf_counter() - start)
        self.statuses[name][status] += 1

    async def _watch(self, stop):
        """Asks the kernel who holds the lock, which disturbs nobody."""
        if self.shared_memory_file.exists():
            question = struct.pack(FLOCK, fcntl.F_WRLCK, os.SEEK_SET, WRITE_LOCK, 1, 0)
            with self.shared_memory_file.open("rb") as file:
                while not stop.is_set():
                    await asyncio.sleep(0.01)
                    answer = struct.unpack(FLOCK, fcntl.fcntl(file, fcntl.F_GETLK, question))
                    self.locked.append(answer[0] != fcntl.F_UNLCK)
