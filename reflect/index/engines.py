"""What a keyword engine and a vector store must do. Both know a passage only by its key."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from reflect.errors import Unavailable

if TYPE_CHECKING:
    from reflect.index.models.embedder import Matrix


class CacheDamaged(Unavailable):
    """A file of the cache cannot be read. The files of the knowledge base can always rebuild it."""

    def __init__(self, message: str, *, cleared: bool = False) -> None:
        super().__init__(message, "Run `reflect index --rebuild`.")
        self.cleared = cleared
        """The engine has thrown its own files away, and the rest of the cache can stay."""


class KeywordSearch(Protocol):
    """What recall asks of a keyword engine."""

    def ranked(self, weights: Mapping[str, float], mean_length: float) -> Iterator[int]:
        """Every passage that holds one of the terms, best first, produced only as far as it is consumed."""


class Keywords(KeywordSearch, Protocol):
    """A keyword engine that is kept up to date."""

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        """`added` pairs a key with its terms, joined by spaces."""

    def seal(self) -> str:
        """Differs whenever what is stored does. The catalogue keeps it, and so notices damage and cut-off updates."""

    def clear(self) -> None: ...

    def close(self) -> None: ...


class Vectors(Protocol):
    """The vectors of one embedding space."""

    def stamp(self) -> str:
        """Differs after anybody's write."""

    def stored(self) -> Collection[int]: ...

    def add(self, keys: Sequence[int], matrix: "Matrix") -> None: ...

    def tidy(self, keep: Collection[int]) -> None:
        """Drops all other vectors, and compacts or indexes the rest when that pays."""

    def ranked(self, query: "Matrix") -> Iterator[int]:
        """Every passage, nearest first, produced only as far as it is consumed."""

    def similarities(self, query: "Matrix", keys: Collection[int]) -> dict[int, float]:
        """The exact cosine for each of these passages that has a vector."""

    def fetch(self, keys: Collection[int]) -> dict[int, "Matrix"]: ...

    def clear(self) -> None: ...


def widening(search: Callable[[int], Sequence[int]], first: int) -> Iterator[int]:
    """An endless ranking from an engine that needs a limit: asks for four times as many whenever it runs out."""
    seen: set[int] = set()
    limit = first
    while True:
        keys = search(limit)
        yield from (key for key in keys if key not in seen)
        if len(keys) < limit:
            return
        seen.update(keys)
        limit *= 4


def folder_seal(folder: Path) -> str:
    """The names and sizes of an engine's files."""
    try:
        files = [entry for entry in os.scandir(folder) if "lock" not in entry.name.lower()]
        return " ".join(sorted(f"{entry.name}:{entry.stat().st_size}" for entry in files))
    except FileNotFoundError:
        return ""
