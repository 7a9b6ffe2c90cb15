"""Opens the keyword engine and the vector store that the settings choose."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from reflect.errors import Unavailable
from reflect.index.engines import Keywords, Vectors
from reflect.store.store import Store

if TYPE_CHECKING:
    from reflect.index.postgres.database import Database

FALLBACK_NOTICE = "PostgreSQL is down, so the local index answers"


def open_keywords(store: Store, folder: Path) -> Keywords:
    """The keyword engine, which keeps its files under `folder`."""
    if (database := _database(store)) is None:
        return _local_keywords(store, folder)
    from reflect.index.postgres.database import member_of
    from reflect.index.postgres.fallback import KeywordsWithFallback
    from reflect.index.postgres.keywords import PostgresKeywords

    shared = PostgresKeywords(database, member_of(store))
    return KeywordsWithFallback(shared, partial(_local_keywords, store, folder), folder)


def open_vectors(store: Store, folder: Path, space: str) -> Vectors:
    """The store for one embedding space, which keeps its files under `folder`."""
    if (database := _database(store)) is None:
        return _local_vectors(store, folder, space)
    from reflect.index.postgres.database import member_of
    from reflect.index.postgres.fallback import VectorsWithFallback
    from reflect.index.postgres.vectors import PostgresVectors

    shared = PostgresVectors(database, member_of(store), space, store.settings.index.vector_index_from)
    return VectorsWithFallback(shared, partial(_local_vectors, store, folder, space), folder / f"{space}.postgres")


def local_keywords_folder(store: Store, folder: Path) -> Path:
    """Each local engine has its own, so that a change of the setting never mixes their files."""
    return folder / store.settings.index.keywords


def outage(store: Store) -> str | None:
    """Why the local index stands in for PostgreSQL, if it did at the last try. It asks nothing of the database."""
    if not (url := store.settings.index.postgres_url) or find_spec("psycopg") is None:
        return None
    from reflect.index.postgres.database import outage_of

    return outage_of(url)


@contextmanager
def job_lock(store: Store, name: str, timeout: float = 0) -> Iterator[None]:
    """Keeps the servers that share a database from running one job at once, and raises `Busy` after `timeout`.

    Without a database, or while it is down, it holds nothing: a job must be safe anyway, if wasteful.
    """
    with ExitStack() as stack:
        if database := _database(store):
            from reflect.index.postgres.database import Down

            with suppress(Down):
                stack.enter_context(database.job(name, timeout))
        yield


def _database(store: Store) -> "Database | None":
    if not store.settings.index.postgres_url:
        return None
    try:
        from reflect.index.postgres.database import database_of
    except ImportError as error:
        remedy = "Install reflect with its `postgres` extra, or run `reflect config unset index.postgres_url`."
        raise Unavailable("index.postgres_url is set, and psycopg is not installed", remedy) from error
    return database_of(store)


def _local_keywords(store: Store, folder: Path) -> Keywords:
    folder = local_keywords_folder(store, folder)
    if store.settings.index.keywords == "whoosh":
        from reflect.index.keywords.whoosh_engine import WhooshKeywords

        return WhooshKeywords(folder)
    try:
        from reflect.index.keywords.tantivy_engine import TantivyKeywords
    except ImportError as error:
        remedy = "Install reflect with its `tantivy` extra, or run `reflect config unset index.keywords`."
        raise Unavailable("index.keywords is tantivy, which is not installed", remedy) from error
    return TantivyKeywords(folder)


def _local_vectors(store: Store, folder: Path, space: str) -> Vectors:
    from reflect.index.vectors.lance import LanceVectors

    return LanceVectors(folder / space, store.settings.index.vector_index_from)
