"""Engines that live in memory: for exact vector search, and for the few notes of a past version."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from reflect.index.engines import rank_postings, widening

if TYPE_CHECKING:
    from reflect.index.embedder import Matrix


class MemoryKeywords:
    def __init__(self) -> None:
        self._postings: dict[str, list[tuple[int, int, int]]] = defaultdict(list)

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        for postings in self._postings.values() if removed else ():
            postings[:] = [posting for posting in postings if posting[0] not in removed]
        for key, terms in added:
            for term, count in Counter(terms.split()).items():
                self._postings[term].append((key, count, terms.count(" ") + 1))

    def frequency(self, term: str) -> int:
        return len(self._postings[term])

    def ranked(self, weights: Mapping[str, float], mean_length: float) -> Iterator[int]:
        return rank_postings(self._postings.__getitem__, weights, mean_length)

    def seal(self) -> str:
        return ""

    def clear(self) -> None:
        self._postings.clear()

    def close(self) -> None:
        self.clear()


class MemoryVectors:
    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._keys: list[int] = []
        self._matrix: Matrix | None = None

    def stamp(self) -> str:
        return str(len(self._keys))

    def stored(self) -> Collection[int]:
        return self._rows.keys()

    def add(self, keys: Sequence[int], matrix: "Matrix") -> None:
        import numpy as np

        used = len(self._keys)
        if self._matrix is None or used + len(keys) > len(self._matrix):
            grown = np.empty((used + len(keys) + max(256, used // 4), matrix.shape[1]), np.float32)
            if self._matrix is not None:
                grown[:used] = self._matrix[:used]
            self._matrix = grown
        self._matrix[used : used + len(keys)] = matrix
        self._rows.update(zip(keys, range(used, used + len(keys)), strict=True))
        self._keys += keys

    def tidy(self, keep: Collection[int]) -> None:
        for key in [key for key in self._rows if key not in keep]:
            assert self._matrix is not None
            row, last = self._rows.pop(key), self._keys.pop()
            if last != key:
                self._keys[row], self._rows[last], self._matrix[row] = last, row, self._matrix[len(self._keys)]

    def ranked(self, query: "Matrix") -> Iterator[int]:
        import numpy as np

        if self._matrix is None:
            return iter(())
        # Not `@`: BLAS would wake its threads for this, and they spin on through the rest of the recall.
        distances, keys = -np.einsum("ij,j->i", self._matrix[: len(self._keys)], query), self._keys

        def search(limit: int) -> list[int]:
            best = np.argpartition(distances, limit)[:limit] if limit < len(distances) else np.arange(len(distances))
            return [keys[row] for row in best[np.argsort(distances[best])].tolist()]

        return widening(search, 200)

    def similarities(self, query: "Matrix", keys: Collection[int]) -> dict[int, float]:
        if self._matrix is None or not (known := [key for key in keys if key in self._rows]):
            return {}
        # Summed row by row: a matrix product's rounding would depend on where a row happens to lie.
        cosines = (self._matrix[[self._rows[key] for key in known]] * query).sum(axis=1)
        return dict(zip(known, cosines.tolist(), strict=True))

    def fetch(self, keys: Collection[int]) -> dict[int, "Matrix"]:
        matrix = self._matrix
        return {} if matrix is None else {key: matrix[self._rows[key]].copy() for key in keys if key in self._rows}

    def clear(self) -> None:
        self._rows, self._keys, self._matrix = {}, [], None
