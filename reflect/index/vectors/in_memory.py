"""Vectors in memory, searched exactly."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from reflect.index.engines import widening
from reflect.index.models.embedder import Matrix


class MemoryVectors:
    """One matrix with room to grow. The last row moves into the place of one that is dropped."""

    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._keys: list[int] = []
        self._matrix: Matrix | None = None

    def stamp(self) -> str:
        return str(len(self._keys))

    def stored(self) -> Collection[int]:
        return self._rows.keys()

    def add(self, keys: Sequence[int], matrix: Matrix) -> None:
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

    def ranked(self, query: Matrix) -> Iterator[int]:
        if self._matrix is None:
            return iter(())
        distances, keys = -_cosines(self._matrix[: len(self._keys)], query), self._keys

        def search(limit: int) -> list[int]:
            best = np.argpartition(distances, limit)[:limit] if limit < len(distances) else np.arange(len(distances))
            return [keys[row] for row in best[np.argsort(distances[best])].tolist()]

        return widening(search, 200)

    def similarities(self, query: Matrix, keys: Collection[int]) -> dict[int, float]:
        if self._matrix is None or not (known := [key for key in keys if key in self._rows]):
            return {}
        cosines = _cosines(self._matrix[[self._rows[key] for key in known]], query)
        return dict(zip(known, cosines.tolist(), strict=True))

    def fetch(self, keys: Collection[int]) -> dict[int, Matrix]:
        matrix = self._matrix
        return {} if matrix is None else {key: matrix[self._rows[key]].copy() for key in keys if key in self._rows}

    def clear(self) -> None:
        self._rows, self._keys, self._matrix = {}, [], None


def _cosines(matrix: Matrix, query: Matrix) -> Matrix:
    # Not `@`: its rounding depends on where a row lies, and BLAS's threads would spin on through the recall.
    cosines: Matrix = np.einsum("ij,j->i", matrix, query)
    return cosines
