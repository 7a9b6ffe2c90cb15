"""Keeps an index's vectors in step with its catalogue, and says why when there are none."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reflect.errors import Unavailable
from reflect.index.backends import open_vectors
from reflect.index.catalogue import AMONG, Catalogue, among
from reflect.index.engines import CacheDamaged, Vectors
from reflect.index.models.loading import open_embedder
from reflect.index.models.packages import NotInstalled
from reflect.store.locks import Busy, locked
from reflect.store.store import Store

if TYPE_CHECKING:
    from reflect.index.models.embedder import Embedder, Matrix
    from reflect.index.models.remote import RemoteEmbedder
    from reflect.index.reconcile import Progress

_BATCH = 64
_WRITE_EVERY = 1024
_PAID = ".paid"
"""Marks a space whose vectors are kept while another model is in use."""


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
        self._failure_file = folder / "last-failure"
        self._store = store
        self._catalogue = catalogue
        self._guard = guard
        self._download = download
        self._checked: tuple[object, str] | None = None
        self._held: dict[int, Matrix] = {}
        self._missing: list[int] = []
        self._embedder: Embedder | None = None
        self._opened: tuple[Embedder, Vectors] | None = None
        self.trouble: str | None = None
        """Why the model cannot be used, once that has been tried."""

    def embedder(self) -> "Embedder | None":
        """None if vectors are switched off, or cannot be had: `trouble` then says why."""
        if self._embedder is None:
            try:  # A download that failed is not tried again, but one that another process has made is found.
                settings, download = self._store.settings.embedding, self._download and not self.trouble
                self._embedder = open_embedder(settings, download=download, failure_file=self._failure_file)
                self.trouble = None
            except Unavailable as error:
                if isinstance(error, NotInstalled) and settings.provider == "local":
                    return None  # That is how this system always is, so `doctor` says it and no search does.
                self.trouble = self.trouble or " ".join(error.explain().replace("\n", ". ", 1).split())
        return self._embedder

    def open(self) -> "tuple[Embedder, Vectors] | None":
        """The embedder and its vector store, if there is an embedder."""
        with self._guard:
            if self._opened is None and (embedder := self.embedder()):
                self._opened = embedder, open_vectors(self._store, self._folder, embedder.space)
            return self._opened

    def last_failure(self) -> Unavailable | None:
        """Why a remote embedder's last request failed, in whichever process, unless one has succeeded since."""
        try:
            message, _, remedy = self._failure_file.read_text(encoding="utf-8", errors="replace").partition("\n")
        except FileNotFoundError:
            return None
        return Unavailable(message, remedy)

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

    def fill(
        self,
        progress: "Progress",
        *,
        wait: bool = True,
        patient: bool = False,
        stop: Callable[[], bool] = lambda: False,
    ) -> int:
        """Embeds what is missing, and returns how much that was. Searches go on meanwhile.

        `wait` is for another process that is doing the same, and `patient` for a server's rate limit.
        """
        if not self.missing() or self._opened is None:
            return 0
        try:
            with locked(self._folder / "filling", "embedding notes", timeout=3600 if wait else 0):
                return self._fill(*self._opened, progress, patient, stop)
        except Busy:
            return 0

    def _fill(
        self, embedder: "Embedder", vectors: Vectors, progress: "Progress", patient: bool, stop: Callable[[], bool]
    ) -> int:
        from reflect.index.models.remote import RemoteEmbedder

        missing, done = self.missing(), 0

        def advance(passages: int) -> None:
            nonlocal done
            done += passages
            if done < len(missing):
                progress("Embedding notes", done, len(missing))

        advance(0)
        for start in range(0, len(missing), _WRITE_EVERY):
            query = f"SELECT key, searched FROM texts WHERE key {AMONG}"
            passages = dict(self._catalogue().rows(query, among(missing[start : start + _WRITE_EVERY])))
            if isinstance(embedder, RemoteEmbedder):
                self._add_paid(embedder, vectors, passages, advance, patient, stop)
            else:
                self._add_local(embedder, vectors, passages, advance, stop)
        self._tidy(embedder, vectors)
        for other in self._folder.iterdir():
            paid = other.with_suffix(_PAID).exists()
            if other.is_dir() and other.name != embedder.space and not paid and not stop():
                shutil.rmtree(other, ignore_errors=True)
        return done

    def _add_local(
        self,
        embedder: "Embedder",
        vectors: Vectors,
        passages: dict[int, str],
        advance: Callable[[int], None],
        stop: Callable[[], bool],
    ) -> None:
        import numpy as np

        texts, parts = list(passages.values()), []
        for first in range(0, len(texts), _BATCH):
            if stop():
                break
            parts.append(embedder.embed(texts[first : first + _BATCH]))
            advance(len(parts[-1]))
        if parts:
            with self._guard:
                vectors.add(list(passages)[: sum(map(len, parts))], np.concatenate(parts))

    def _add_paid(
        self,
        embedder: "RemoteEmbedder",
        vectors: Vectors,
        passages: dict[int, str],
        advance: Callable[[int], None],
        patient: bool,
        stop: Callable[[], bool],
    ) -> None:
        """Each answer is saved as it comes, so that no failure or kill has it paid for again."""
        (self._folder / embedder.space).with_suffix(_PAID).touch()
        keys = list(passages)
        for matrix in embedder.answers(list(passages.values()), patient=patient, stop=stop):
            with self._guard:
                vectors.add(keys[: len(matrix)], matrix)
            del keys[: len(matrix)]
            advance(len(matrix))
        self._tidy(embedder, vectors)

    def _tidy(self, embedder: "Embedder", vectors: Vectors) -> None:
        """Paid vectors stay when their passage goes, since a recall of the past or a revert needs them again."""
        with self._guard:
            keep = set(self._catalogue().column("SELECT key FROM texts UNION ALL SELECT key FROM retired"))
            if (self._folder / embedder.space).with_suffix(_PAID).exists():
                keep.update(vectors.stored())
            vectors.tidy(keep)

    def of_past_passages(self, passages: dict[int, str]) -> "dict[int, Matrix]":
        """The vectors of passages that the files may no longer have. Those that cost money are saved."""
        from reflect.index.models.remote import RemoteEmbedder

        if (opened := self.open()) is None:
            return {}
        embedder, vectors = opened
        known = vectors.fetch(passages)
        missing = {key: text for key, text in passages.items() if key not in known}
        if not missing:
            return known
        if isinstance(embedder, RemoteEmbedder):
            self._add_paid(embedder, vectors, missing, advance=lambda _: None, patient=False, stop=lambda: False)
            return vectors.fetch(passages)
        return known | dict(zip(missing, embedder.embed(list(missing.values())), strict=True))

    def hold_paid(self) -> None:
        """Takes a remote embedder's vectors into memory, before the cache is deleted."""
        if self._store.settings.embedding.provider != "local" and (opened := self.open()):
            with suppress(CacheDamaged):
                self._held = opened[1].fetch(opened[1].stored())

    def restore_paid(self) -> None:
        """Saves those of the held vectors whose passage is still there, and lets the others go."""
        held, self._held = self._held, {}
        if held and self._opened and (keys := [key for key in self.missing() if key in held]):
            import numpy as np

            embedder, vectors = self._opened
            vectors.add(keys, np.array([held[key] for key in keys]))
            (self._folder / embedder.space).with_suffix(_PAID).touch()

    def forget(self) -> None:
        """After the cache was deleted, what is in memory no longer says what is on disk."""
        self._checked = None
