"""Statements that PostgreSQL plans once, and that can share a round trip.

Django's own cursor puts the values into the text, so the server plans it at every call. The driver's cursor and its
pipeline cost more than a short statement does, so this speaks to libpq, and leaves only the values to the driver.
"""

import re
import select
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ConnStatus, ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult

Parameters = Sequence[Any] | Mapping[str, Any]
Rows = list[tuple[Any, ...]]
# A statement's text with `$1` for a value, and the values' types.
_Form = tuple[bytes, tuple[int, ...]]
# Its form, its values, their formats, and where its rows go.
_Statement = tuple[_Form, Any, Any, Rows]

MOST_PREPARED = 200
_PLACEHOLDER = re.compile(r"%(?:%|(?:\((\w+)\))?s)")


class StatementPipeline:
    """One connection's. Behind a pooler that shares sessions it must not `prepare`."""

    def __init__(self, connection: psycopg.Connection[Any], *, prepare: bool) -> None:
        self.prepares = prepare
        self.queued: list[_Statement] = []
        self._connection, self._libpq = connection, connection.pgconn
        self._names: dict[_Form, bytes] = {}
        self._numbers, self._on_the_server = count(), 0
        # A cursor's adapters are its own. Django's loader of times is written in Python, to set a zone that is set.
        context, times = psycopg.Cursor(connection), psycopg.adapters.types["timestamptz"].oid
        if loader := psycopg.adapters.get_loader(times, Format.TEXT):
            context.adapters.register_loader(times, loader)
        self._adapt = Transformer(context)

    def queue(self, sql: str, parameters: Parameters = ()) -> Rows:
        """Returns the list that `run` fills with its rows."""
        text, keys = _numbered(sql)
        given = [parameters[key] for key in keys] if isinstance(parameters, Mapping) else parameters
        values = self._adapt.dump_sequence(given, [PyFormat.AUTO] * len(given))
        rows: Rows = []
        self.queued.append(((text, self._adapt.types or ()), values, self._adapt.formats, rows))
        return rows

    def run(self) -> None:
        """Runs what is queued, in order, up to the first that fails."""
        statements, self.queued = self.queued, []
        # Outside autocommit a transaction begins with its first statement, as the driver's would.
        if not self._connection.autocommit and self._libpq.transaction_status == TransactionStatus.IDLE:
            statements.insert(0, ((b"BEGIN", ()), None, None, []))
        try:
            awaited, new_names = self._send(statements)
            results = self._receive()
        except BaseException:
            # Answers may still be on their way, so the connection is of no more use.
            self._connection.close()
            raise
        # A commit that fails adds a result of its own.
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                raise error_from_result(result)
        self._names |= new_names
        for rows, result in zip(awaited, results, strict=True):
            if result.ntuples:
                self._adapt.set_pgresult(result)
                rows += self._adapt.load_rows(0, result.ntuples, tuple)
                # Its memory is libpq's, and the transformer would keep it until the next statement.
                result.clear()

    def _send(self, statements: list[_Statement]) -> tuple[list[Rows], dict[_Form, bytes]]:
        """Returns a list for each result to come, and the names of what it asked to be prepared."""
        libpq, new_names = self._libpq, {}
        awaited: list[Rows] = []
        # A list's filters can make any number of different statements.
        if self._on_the_server >= MOST_PREPARED:
            libpq.exec_(b"DEALLOCATE ALL")
            self._names, self._on_the_server = {}, 0
        libpq.enter_pipeline_mode()
        for form, values, formats, rows in statements:
            name = self._names.get(form)
            if name is None and self.prepares:
                name = new_names[form] = b"remit_%d" % next(self._numbers)
                self._on_the_server += 1
                libpq.send_prepare(name, *form)
                awaited.append([])
            if name:
                libpq.send_query_prepared(name, values, formats)
            else:
                libpq.send_query_params(form[0], values, form[1] or None, formats)
            awaited.append(rows)
        libpq.pipeline_sync()
        return awaited, new_names

    def _receive(self) -> list[PGresult]:
        libpq, socket = self._libpq, select.poll()
        results: list[PGresult] = []
        while libpq.flush():
            self._wait(socket, select.POLLIN | select.POLLOUT)
        while True:
            # `get_result` would wait too, but with every other thread stopped.
            while libpq.is_busy():
                self._wait(socket, select.POLLIN)
            if (result := libpq.get_result()) is None:
                if libpq.status != ConnStatus.OK:
                    raise psycopg.OperationalError(libpq.get_error_message())
                continue
            if result.status == ExecStatus.PIPELINE_SYNC:
                libpq.exit_pipeline_mode()
                return results
            results.append(result)

    def _wait(self, socket: "select.poll", events: int) -> None:
        socket.register(self._libpq.socket, events)
        socket.poll()
        self._libpq.consume_input()


@lru_cache(maxsize=2 * MOST_PREPARED)
def _numbered(sql: str) -> tuple[bytes, tuple[Any, ...]]:
    """With `$1` in place of `%s` or `%(name)s`, and the names in that order."""
    numbers: dict[object, int] = {}

    def number(found: re.Match[str]) -> str:
        if found[0] == "%%":
            return "%"
        return f"${numbers.setdefault(found[1] or len(numbers), len(numbers) + 1)}"

    return _PLACEHOLDER.sub(number, sql).encode(), tuple(numbers)
