"""Keeps an index's vectors in step with its catalogue, and says why when there are none."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from reflect.errors import Unavailable
from reflect.index.backends import open_vectors
from reflect.index.catalogue import AMONG, Catalogue, among
from reflect.index.engines import Vectors
from reflect.index.models import open_embedder
from reflect.store.locks import Busy, locked
from reflect.store.store import Store

if TYPE_CHECKING:
    from reflect.index.embedder import Embedder
    from reflect.index.reconcile import Progress

_BATCH = 64
_WRITE_EVERY = 1024


class Embeddings:
    """Each embedding space has a store of its own, so two models' vectors can never meet."""

    def __init__(
        self,
        folder: Path,
        store: Store,
        catalogue: Callable[[], Catalogue],
        guard: AbstractContextManager[object],
        *,
        download: bool,
    ) -> None:
        self._folder = folder
        self._store = store
        self._catalogue = catalogue
        self._guard = guard
        self._download = download
        self._checked: tuple[object, str] | None = None
        self._missing: list[int] = []
        self._embedder: Embedder | None = None
        self._opened: tuple[Embedder, Vectors] | None = None
        self.trouble: str | None = None
        """Why the model cannot be used, once that has been tried."""

    def embedder(self) -> "Embedder | None":
        """None if vectors are switched off, or cannot be had: `trouble` then says why."""
        if self._embedder is None:
            try:  # A download that failed is not tried again, but one that another process has made is found.
                self._embedder = open_embedder(
                    self._store.settings.embedding, download=self._download and not self.trouble
                )
                self.trouble = None
            except Unavailable as error:
                self.trouble = self.trouble or " ".join(error.explain().replace("\n", ". ", 1).split())
        return self._embedder

    def open(self) -> "tuple[Embedder, Vectors] | None":
        """The embedder and its vector store, if there is an embedder."""
        with self._guard:
            if self._opened is None and (embedder := self.embedder()):
                self._opened = embedder, open_vectors(self._store, self._folder, embedder.space)
            return self._opened

    def missing(self) -> list[int]:
        """The passages that have no vector yet."""
        if (opened := self.open()) is None:
            return []
        with self._guard:
            state = (self._catalogue().meta().get("generation"), opened[1].stamp())
            if state != self._checked:
                stored = opened[1].stored()
                self._missing = [key for key in self._catalogue().column("SELECT key FROM texts") if key not in stored]
                self._checked = state
            return self._missing

    def fill(self, progress: "Progress", *, wait: bool = True, stop: Callable[[], bool] = lambda: False) -> int:
        """Embeds what is missing, and returns how much that was. Searches go on meanwhile."""
        if not self.missing() or self._opened is None:
            return 0
        try:
            with locked(self._folder / "filling", "embedding notes", timeout=3600 if wait else 0):
                return self._fill(*self._opened, progress, stop)
        except Busy:
            return 0

    def _fill(self, embedder: "Embedder", vectors: Vectors, progress: "Progress", stop: Callable[[], bool]) -> int:
        import numpy as np

        missing, done = self.missing(), 0
        for start in range(0, len(missing), _WRITE_EVERY):
            query = f"SELECT key, searched FROM texts WHERE key {AMONG}"
            rows, parts = self._catalogue().rows(query, among(missing[start : start + _WRITE_EVERY])), []
            for first in range(0, len(rows), _BATCH):
                if stop():
                    break
                progress("Embedding notes", done, len(missing))
                parts.append(embedder.embed([text for _, text in rows[first : first + _BATCH]]))
                done += len(parts[-1])
            if parts:
                with self._guard:
                    vectors.add([key for key, _ in rows[: sum(map(len, parts))]], np.concatenate(parts))
        with self._guard:
            vectors.tidy(set(self._catalogue().column("SELECT key FROM texts UNION ALL SELECT key FROM retired")))
        for other in self._folder.iterdir():
            if other.is_dir() and other.name != embedder.space and not stop():
                shutil.rmtree(other, ignore_errors=True)
        return done

    def forget(self) -> None:
        """After the cache was deleted, what is in memory no longer says what is on disk."""
        self._checked = None
