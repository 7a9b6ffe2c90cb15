"""The connection to PostgreSQL, a knowledge base's schema there, and whether it is down."""

import logging
import os
import selectors
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from reflect.errors import InvalidInput, Unavailable
from reflect.model.note import digest
from reflect.store.locks import Busy
from reflect.store.machine import machine_id
from reflect.store.projects.identity import identify
from reflect.store.store import Store
from reflect.text.strings import one_line, slug

log = logging.getLogger("reflect")
Connection = psycopg.Connection[Any]

RETRY_SECONDS = 10.0
_PATIENCE = {"connect_timeout": 3, "keepalives_idle": 5, "keepalives_interval": 2, "tcp_user_timeout": 15_000}
_TABLES = """
CREATE TABLE IF NOT EXISTS members (member bigint PRIMARY KEY, seal text NOT NULL, seen timestamptz NOT NULL);
CREATE TABLE IF NOT EXISTS passages (
    key bigint PRIMARY KEY, lexemes tsvector NOT NULL, repeats jsonb, length int NOT NULL, holders bigint[] NOT NULL);
CREATE INDEX IF NOT EXISTS passages_by_lexeme ON passages USING gin (lexemes);
CREATE TABLE IF NOT EXISTS spaces (name text PRIMARY KEY, era text NOT NULL, writes bigint NOT NULL)
"""
_open: "weakref.WeakValueDictionary[tuple[str, str], Database]" = weakref.WeakValueDictionary()
_opening = threading.Lock()


class Down(Unavailable):
    """PostgreSQL cannot be used at the moment."""


def schema_of(store: Store) -> str:
    """Clones of one remote share a schema. Any other knowledge base has its own."""
    project = identify(str(store.root))
    if store.own_repository and project.name != project.root:
        name, unique = project.name, project.name
    else:
        name, unique = store.root.name, f"{machine_id()} {store.root}"
    label = slug(os.path.basename(name), 24).encode("ascii", "ignore").decode().replace("-", "_")
    return f"reflect_{label}_{digest(unique, length=10)}"


def member_of(store: Store) -> int:
    """Stands for one clone on one machine. Clones are at different commits, so each says which passages it holds."""
    return int(digest(machine_id(), str(store.root), length=15), 16)


def database_of(store: Store) -> "Database":
    """One for each address and schema, shared by all that this process opens."""
    key = (store.settings.index.postgres_url, schema_of(store))
    with _opening:
        if (database := _open.get(key)) is None:
            database = _open[key] = Database(*key)
        return database


def outage_of(url: str) -> str | None:
    """Why this address was down at the last try, if it was."""
    with _opening:
        return next((each.outage for (known, _), each in _open.items() if known == url and each.outage), None)


class Database:
    """A pool of connections to one knowledge base's schema."""

    def __init__(self, url: str, schema: str) -> None:
        try:
            self._options: dict[str, Any] = _PATIENCE | conninfo_to_dict(url)
        except psycopg.ProgrammingError:  # Its message would repeat the password.
            remedy = "Write it like postgresql://user:password@host/database."
            raise InvalidInput("index.postgres_url is no PostgreSQL address", remedy) from None
        self.schema = schema
        self.outage: str | None = None
        """Why it is down, if it is."""
        self._lock = threading.RLock()
        self._idle: list[Connection] = []
        self._retry_at = 0.0
        weakref.finalize(self, _close, self._idle)

    @contextmanager
    def using(self) -> Iterator[Connection]:
        """Raises `Down` for any failure, and then at once for the next `RETRY_SECONDS`."""
        connection = None
        try:
            with self._lock:
                if self.outage and time.monotonic() < self._retry_at:
                    raise Down(self.outage)
                if self.outage or any(map(_hung_up, self._idle)):
                    _close(self._idle)
                connection = self._idle.pop() if self._idle else self._connect()
            yield connection
        except psycopg.Error as error:
            if connection:
                connection.close()
            raise self._went_down(error) from error
        finally:
            if connection and not connection.closed:
                self._idle.append(connection)

    @contextmanager
    def changing(self, what: str) -> Iterator[Connection]:
        """A transaction, while no other server changes `what`. Taking turns also rules out deadlocks."""
        with self.using() as connection, connection.transaction():
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [self._lock_key(what)])
            yield connection

    @contextmanager
    def job(self, name: str, timeout: float) -> Iterator[None]:
        """Held by one server at a time, and released by the database if that server dies."""
        with ExitStack() as stack:
            connection = stack.enter_context(self.using())
            key = self._lock_key(f"job {name}")
            try:
                with connection.transaction():
                    connection.execute("SELECT set_config('lock_timeout', %s, true)", [f"{timeout * 1000 + 1:.0f}"])
                    connection.execute("SELECT pg_advisory_lock(%s)", [key])
            except psycopg.errors.LockNotAvailable:
                raise Busy(f"another server is still running the job {name}") from None
            try:
                yield
            finally:
                try:
                    connection.execute("SELECT pg_advisory_unlock(%s)", [key])
                except psycopg.Error as error:  # The job is done, and the lock went with the connection.
                    connection.close()
                    self._went_down(error)

    def _lock_key(self, what: str) -> int:
        return int(digest(self.schema, what, length=15), 16)

    def _connect(self) -> Connection:
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(psycopg.connect(**self._options, autocommit=True))
            if connection.execute("SELECT to_regclass(%s)", [f"{self.schema}.spaces"]).fetchall() == [(None,)]:
                with connection.transaction():
                    connection.execute("SELECT pg_advisory_xact_lock(hashtext('reflect schemas'))")
                    connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
                    connection.execute(f"CREATE SCHEMA IF NOT EXISTS {self.schema}; SET search_path = {self.schema}")
                    connection.execute(_TABLES)
            extension = "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension WHERE extname = 'vector'"
            place, version = connection.execute(extension).fetchone() or ("public", "0")
            if [int(part) for part in version.split(".")[:2]] < [0, 8]:
                raise psycopg.NotSupportedError(f"pgvector 0.8 or later is needed, and this is {version}")
            connection.execute(
                f"SET search_path = {self.schema}, {place}; SET jit = off;"
                "SET hnsw.ef_search = 64; SET hnsw.iterative_scan = relaxed_order"
            )
            on_failure.pop_all()
        if self.outage:
            self.outage = None
            log.warning("PostgreSQL answers again")
        return connection

    def _went_down(self, error: psycopg.Error) -> Down:
        with self._lock:
            cause = one_line(str(error).split("\n")[0], 200)
            if not self.outage:
                log.warning("PostgreSQL cannot be used, so the local index answers: %s", cause)
            self.outage, self._retry_at = cause, time.monotonic() + RETRY_SECONDS
            _close(self._idle)
        return Down(cause)


def _hung_up(connection: Connection) -> bool:
    """Nothing else comes unasked. A connection that was cut while idle is no reason to fall back."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


def _close(connections: list[Connection]) -> None:
    while connections:
        connections.pop().close()
