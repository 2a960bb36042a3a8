"""Ids are UUIDs of version 7, kept as text: they sort by time and, unlike a sequence, count nothing."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime

ID_PATTERN = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
_ID = re.compile(ID_PATTERN)
# A pattern that starts with a fixed character is found many times faster in long text.
_FROM_FIRST_HYPHEN = re.compile(r"-(?<=[0-9a-f]{8}-)(?:[0-9a-f]{4}-){3}[0-9a-f]{12}")
_VARIANTS = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))
_lock = threading.Lock()
_last_tick = 0
_collected: ContextVar[set[str] | None] = ContextVar("new_ids", default=None)


def new_id() -> str:
    global _last_tick
    with _lock:
        # 4,096 ticks to the millisecond, never repeated, so one process's ids keep their order.
        _last_tick = tick = max(_last_tick + 1, time.time_ns() * 4096 // 1_000_000)
    clock, noise = f"{tick:015x}", os.urandom(8).hex()
    made = f"{clock[:8]}-{clock[8:12]}-7{clock[12:]}-{_VARIANTS[noise[0]]}{noise[1:4]}-{noise[4:]}"
    if (collected := _collected.get()) is not None:
        collected.add(made)
    return made


@contextmanager
def collect_new_ids() -> Iterator[set[str]]:
    """Gives the ids that are made inside it."""
    made: set[str] = set()
    token = _collected.set(made)
    try:
        yield made
    finally:
        _collected.reset(token)


def first_id_at(moment: datetime) -> str:
    """Sorts before every id made from that moment on, and after those made earlier."""
    clock = f"{int(moment.timestamp() * 1000):012x}"
    return f"{clock[:8]}-{clock[8:]}"


def is_id(value: object) -> bool:
    return isinstance(value, str) and _ID.fullmatch(value) is not None


def ids_in(text: str) -> list[str]:
    return [text[found.start() - 8 : found.end()] for found in _FROM_FIRST_HYPHEN.finditer(text)]
