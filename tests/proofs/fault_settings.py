"""Further settings for a real process that is to meet a fault.

`KILL_BEFORE=entries_version:2` kills it just before it adds rows to that table for the second time.
`LARGEST_FILE` is a size in bytes past which none of its files can grow.
`MOST_MEMORY` (bytes of address space) and `MOST_SECONDS` (of CPU) cap each of its processes.
"""

import os
import resource
import signal
from itertools import count

from django.db.backends.signals import connection_created
from django.db.backends.utils import CursorWrapper

from tests.server_settings import *  # noqa: F403

_table, _, _time = os.environ.get("KILL_BEFORE", "").partition(":")
_times = count(1)


def _survived(sql):
    if sql.startswith(("INSERT", "COPY")) and _table in sql and next(_times) == int(_time):
        os.kill(os.getpid(), signal.SIGKILL)
    return sql


def _watch(connection, **_):
    connection.execute_wrappers[:] = [lambda execute, sql, *rest: execute(_survived(sql), *rest)]


if _table:
    connection_created.connect(_watch)
    CursorWrapper.copy = lambda self, sql: self.cursor.copy(_survived(sql))
for _name, _resource in (
    ("LARGEST_FILE", resource.RLIMIT_FSIZE),
    ("MOST_MEMORY", resource.RLIMIT_AS),
    ("MOST_SECONDS", resource.RLIMIT_CPU),
):
    if _most := int(os.environ.get(_name, "0")):
        resource.setrlimit(_resource, (_most, _most))
