"""The ledger in PostgreSQL, shared by several machines."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg

from toolctl.ledger.store import LedgerError, Row, Transaction, prepare

_LOCK = int.from_bytes(b"toolctl")
# One lock for the whole ledger gives the same guarantees as SQLite's single writer. The timeouts
# keep a frozen machine from holding it, and the others from waiting on it for ever.
_BEGIN = f"""
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '30s';
SET LOCAL idle_in_transaction_session_timeout = '15s';
SELECT pg_advisory_xact_lock({_LOCK})
"""
_NETWORK = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5}

_Connection = psycopg.Connection[tuple[Any, ...]]


class PostgresStore:
    def __init__(self, url: str) -> None:
        self._url = url
        self._place = re.sub(r"//.*@|\?.*", lambda part: "//" * part[0].startswith("/"), url)
        self._connection: _Connection | None = None
        self._pid = os.getpid()

    @contextmanager
    def transaction(self, *, keep: bool, durable: bool) -> Iterator[Transaction]:
        is_ended = False
        try:
            sql = self._begin()
            yield sql
            if not durable:
                sql.run("SET LOCAL synchronous_commit = off")
            sql.run("COMMIT" if keep else "ROLLBACK")
            is_ended = True
        except psycopg.Error as error:
            # A URL that does not parse is quoted in the error, password and all.
            is_unparsed = isinstance(error, psycopg.ProgrammingError) and error.sqlstate is None
            cause = "its URL is not valid" if is_unparsed else str(error).partition("\n")[0]
            fix = "Calls that need it work again as soon as it is back."
            raise LedgerError(f"The database {self._place} cannot be used: {cause}.", fix) from None
        finally:
            if not is_ended:
                self.close()

    def close(self) -> None:
        if self._connection is not None and self._pid == os.getpid():
            self._connection.close()
        self._connection = None

    def _begin(self) -> Transaction:
        if self._connection is not None and self._pid == os.getpid():
            try:
                return _begun(self._connection)
            except psycopg.OperationalError:
                self.close()  # The server may have restarted since the last call.
        given = psycopg.conninfo.conninfo_to_dict(self._url)
        settings: dict[str, Any] = _NETWORK | given
        self._connection, self._pid = psycopg.connect(autocommit=True, **settings), os.getpid()
        prepare(sql := _begun(self._connection), self._place)
        sql.run("COMMIT")
        return _begun(self._connection)


def _begun(connection: _Connection) -> Transaction:
    def execute(query: str, values: Sequence[Any]) -> list[Row]:
        cursor = connection.execute(query.replace("?", "%s").encode(), values or None)
        return list(cursor.fetchall()) if cursor.description else []

    connection.execute(_BEGIN.encode(), prepare=False)
    [(now,)] = execute("SELECT extract(epoch FROM clock_timestamp())::float8", ())
    return Transaction(execute, now)
