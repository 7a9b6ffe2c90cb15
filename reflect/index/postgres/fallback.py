"""Engines that use PostgreSQL while it answers, and the local index while it does not."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from reflect.index.engines import CacheDamaged, Keywords, Vectors
from reflect.index.models.embedder import Matrix
from reflect.index.postgres.database import Down
from reflect.index.postgres.vectors import PostgresVectors
from reflect.store.atomic import replace_atomically


@contextmanager
def _again_if_down() -> Iterator[None]:
    """`Index.rebuild_if_corrupt` then reconciles and reads again, by which time the local index has taken over."""
    try:
        yield
    except Down as error:
        raise CacheDamaged(f"PostgreSQL stopped answering: {error}", cleared=True) from error


class KeywordsWithFallback:
    """Only one of the two is kept up to date, and a file says which.

    When that is not the one to use, the seal is one that the catalogue cannot know, so the next reconcile fills it.
    """

    def __init__(self, shared: Keywords, local: Callable[[], Keywords], folder: Path) -> None:
        self._shared = shared
        self._local = cache(local)
        self._marker = folder / "complete"
        self._cleared = ""

    def seal(self) -> str:
        try:
            name, seal = "postgres", self._shared.seal()
        except Down:
            name, seal = "local", self._local().seal()
        return f"{name} {seal if name == self._complete() else os.urandom(8).hex()}"

    def clear(self) -> None:
        if self._complete() == "local":
            self._local().clear()
        self._marker.unlink(missing_ok=True)
        try:
            self._shared.clear()
            self._cleared = "postgres"
        except Down:
            self._local().clear()
            self._cleared = "local"

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        """Never fails for the database's sake: the write that it follows has been made."""
        name, self._cleared = self._cleared or self._complete(), ""
        self._marker.unlink(missing_ok=True)
        with suppress(Down):
            if name:
                self._engine(name).update(added, removed)
                replace_atomically(self._marker, name.encode(), durable=False)

    def ranked(self, weights: Mapping[str, float], mean_length: float) -> Iterator[int]:
        with _again_if_down():
            yield from self._engine(self._complete()).ranked(weights, mean_length)

    def close(self) -> None:
        self._shared.close()
        if self._local.cache_info().currsize:
            self._local().close()

    def _complete(self) -> str:
        try:
            return self._marker.read_text(encoding="ascii", errors="replace")
        except FileNotFoundError:
            return ""

    def _engine(self, name: str) -> Keywords:
        if name not in ("postgres", "local"):
            raise Down("it went down during an update")
        return self._shared if name == "postgres" else self._local()


class VectorsWithFallback:
    """`stamp` chooses the store, as every use starts with it. The local one is filled only when it is needed."""

    def __init__(self, shared: PostgresVectors, local: Callable[[], Vectors], marker: Path) -> None:
        self._shared = shared
        self._local = cache(local)
        self._marker = marker
        self._current: Vectors = shared

    def stamp(self) -> str:
        try:
            if not self._marker.exists():  # The cache is new, or was deleted so that nothing purged is left in it.
                self._shared.drop_unheld()
                replace_atomically(self._marker, b"", durable=False)
            self._current, stamp = self._shared, f"postgres {self._shared.stamp()}"
        except Down:
            self._current, stamp = self._local(), f"local {self._local().stamp()}"
        return stamp

    def stored(self) -> Collection[int]:
        try:
            return self._current.stored()
        except Down:
            self._current = self._local()
            return self._current.stored()

    def add(self, keys: Sequence[int], matrix: Matrix) -> None:
        try:
            self._current.add(keys, matrix)
        except Down:
            self._current = self._local()
            self._current.add(keys, matrix)

    def tidy(self, keep: Collection[int]) -> None:
        with suppress(Down):
            self._current.tidy(keep)

    def ranked(self, query: Matrix) -> Iterator[int]:
        with _again_if_down():
            yield from self._current.ranked(query)

    def similarities(self, query: Matrix, keys: Collection[int]) -> dict[int, float]:
        with _again_if_down():
            return self._current.similarities(query, keys)

    def fetch(self, keys: Collection[int]) -> dict[int, Matrix]:
        with suppress(Down):
            return self._current.fetch(keys)
        return {}  # Callers embed what they do not get.

    def clear(self) -> None:
        self._local().clear()
        with suppress(Down):
            self._shared.clear()
