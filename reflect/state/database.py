"""Opens the SQLite files of the local state."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from reflect.errors import Unavailable
from reflect.store.home import make_private
from reflect.store.kb_folders import state_folder


def connect(path: str, schema: str, timeout: float = 30) -> sqlite3.Connection:
    """`schema` is `CREATE … IF NOT EXISTS` statements. Readers never wait for a writer.

    `user_version` is only a checksum that saves running those statements again. `formats.STATE_FORMAT` is the version.
    """
    try:
        return _connect_to_write(path, schema, timeout)
    except sqlite3.OperationalError as error:
        refused = error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY"))
        if not (refused and os.path.isfile(path)):
            raise
    return connect_to_read(path, timeout)


def connect_to_read(path: str, timeout: float = 30) -> sqlite3.Connection:
    """Needs no write. Without a log beside it nobody has the file open, and SQLite must not try to make one."""
    from pathlib import Path

    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    return sqlite3.connect(f"{Path(path).absolute().as_uri()}?{mode}", timeout, check_same_thread=False, uri=True)


def _connect_to_write(path: str, schema: str, timeout: float) -> sqlite3.Connection:
    from zlib import crc32

    database = sqlite3.connect(path, timeout=timeout, check_same_thread=False)
    try:
        # Deleted rows are overwritten, so that what was purged is not left in free pages.
        database.executescript("PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA journal_size_limit=0;")
        if database.execute("PRAGMA user_version").fetchone()[0] != (version := crc32(schema.encode()) >> 1):
            _switch_to_wal(database, timeout)
            database.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version={version}; COMMIT")
    except sqlite3.Error:
        database.close()
        raise
    return database


def _switch_to_wal(database: sqlite3.Connection, timeout: float) -> None:
    from time import monotonic, sleep

    deadline = monotonic() + timeout
    while True:  # SQLite does not apply its busy time-out to this statement.
        try:
            database.executescript("PRAGMA page_size=2048; PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or monotonic() > deadline:
                raise
            sleep(0.01)


@contextmanager
def state_database(root: str, name: str, schema: str, timeout: float = 30) -> Iterator[sqlite3.Connection]:
    """One transaction on a knowledge base's local state."""
    path = os.path.join(make_private(state_folder(root)), f"{name}.sqlite")
    try:
        database = connect(path, schema, timeout)
        try:
            with database:
                yield database
        finally:
            database.close()
    except sqlite3.OperationalError as error:
        raise Unavailable(f"cannot use {path}: {error}") from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise Unavailable(f"{path} is damaged: {error}", "Delete it. It is local state, and holds no notes.") from error


@contextmanager
def exclusively(root: str, name: str, timeout: float) -> Iterator[None]:
    """A lock between processes for the tool hook, which has SQLite loaded and no time to import `store.locks`."""
    with state_database(root, name, "CREATE TABLE IF NOT EXISTS lock (unused)", timeout) as database:
        database.execute("BEGIN IMMEDIATE")
        yield
