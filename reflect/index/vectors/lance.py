"""Vectors in LanceDB."""

import os
import re
import shutil
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from reflect.index.engines import CacheDamaged, widening
from reflect.index.models.embedder import Matrix
from reflect.index.vectors.in_memory import MemoryVectors
from reflect.store.access import is_read_only
from reflect.store.locks import locked

_TABLE = "vectors"
_PER_LIST = 10_000
_NOT_DAMAGE = re.compile(r"os error (?:13|24|27|28|30|69|112|122)\b")
"""No permission, no file handles, or a disk that is full or read-only. LanceDB has the number only in its message."""


class LanceVectors:
    """Below `index_from` vectors, a copy in memory is searched exactly. From there on, LanceDB's own index is."""

    def __init__(self, folder: Path, index_from: int) -> None:
        self._folder = folder
        self._index_from = index_from
        self._read_only = is_read_only(folder.parent.parent)
        self._loaded: str | None = None
        self._table: Any = None
        self._keys: set[int] = set()
        self._held: tuple[object, MemoryVectors] = (None, MemoryVectors())
        """The vectors that were last fetched by key, and what was asked for."""
        self._copy: MemoryVectors | None = MemoryVectors()
        """All the vectors, or None once LanceDB's index has taken over."""

    def stamp(self) -> str:
        try:
            status = os.stat(versions := self._folder / f"{_TABLE}.lance" / "_versions")
            names = sorted(os.listdir(versions))
        except FileNotFoundError:
            return ""
        return " ".join([*names, str(status.st_mtime_ns)]) if names else ""

    def stored(self) -> Collection[int]:
        self._refresh()
        return self._keys

    def add(self, keys: Sequence[int], matrix: Matrix) -> None:
        import pyarrow as pa

        with self._using():
            self._refresh()
            if not (new := [place for place, key in enumerate(keys) if key not in self._keys]):
                return
            keys, matrix = [keys[place] for place in new], matrix[new]
            vectors = pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1])
            batch = pa.table({"key": pa.array(keys, pa.int64()), "vector": vectors})
            if self._table is None:
                self._table = self._database().create_table(_TABLE, batch, mode="overwrite")
            else:
                self._table.add(batch)
            self._keys.update(keys)
            if self._copy is not None:
                self._copy.add(keys, matrix)
            self._loaded = self.stamp()

    def tidy(self, keep: Collection[int]) -> None:
        """Every write adds a version and some files, so they are cleared out once they weigh on the table's size."""
        self._refresh()
        versions, dead = self.stamp().count(".manifest"), [key for key in self._keys if key not in keep]
        wants_index = self._copy is not None and len(self._keys) - len(dead) >= self._index_from
        allowance = min(max(len(self._keys) // 50, 4), 100)
        if self._table is None or not (wants_index or versions > allowance or len(dead) > allowance):
            return
        with self._using():
            self._refresh()
            for start in range(0, len(dead), 5000):
                self._table.delete(_among(dead[start : start + 5000]))
            self._keys.difference_update(dead)
            if self._copy is not None:
                self._copy.tidy(self._keys)
            if wants_index:
                self._build_index()
            with warnings.catch_warnings(action="ignore"):  # Of harm to other readers, and those wait for our lock.
                self._table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True)
            self._loaded = self.stamp()

    def ranked(self, query: Matrix) -> Iterator[int]:
        self._refresh()
        if self._copy is not None:
            return self._copy.ranked(query)

        def search(limit: int) -> list[int]:
            with self._using():
                self._refresh()
                found = self._table.search(query).distance_type("dot").select(["key", "_distance"]).limit(limit)
                # Every list: a quarter of them held only 70% of the nearest. The gain is in scanning bytes, not floats.
                probes = max(len(self._keys) // _PER_LIST, 1) + 1
                return list(found.nprobes(probes).to_arrow()["key"].to_pylist())

        return widening(search, 200)

    def similarities(self, query: Matrix, keys: Collection[int]) -> dict[int, float]:
        return self._holding(keys).similarities(query, keys)

    def fetch(self, keys: Collection[int]) -> dict[int, Matrix]:
        return self._holding(keys).fetch(keys)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._loaded, self._table, self._keys, self._copy = None, None, set(), MemoryVectors()

    def _holding(self, keys: Collection[int]) -> MemoryVectors:
        self._refresh()
        if self._copy is not None:
            return self._copy
        if keys and self._held[0] != (wanted := (self._loaded, frozenset(keys))):  # Recall asks twice for the same.
            with self._using():
                self._refresh()
                self._held = wanted, _in_memory(self._table.search().where(_among(keys)).limit(None))
        return self._held[1]

    def _build_index(self) -> None:
        from lancedb.index import BTree, IvfSq

        lists = max(len(self._keys) // _PER_LIST, 1)
        self._table.create_index("vector", config=IvfSq(distance_type="dot", num_partitions=lists))
        self._table.create_index("key", config=BTree())
        self._copy = None

    def _refresh(self) -> None:
        if self.stamp() == self._loaded:
            return
        with self._using():
            self._table, self._keys, self._copy = None, set(), MemoryVectors()
            if stamp := self.stamp():
                self._table = self._database().open_table(_TABLE)
                if self._table.count_rows() >= self._index_from and self._table.list_indices():
                    self._copy = None
                    self._keys = set(self._table.search().select(["key"]).limit(None).to_arrow()["key"].to_pylist())
                else:
                    self._copy = _in_memory(self._table.search().limit(None))
                    self._keys = set(self._copy.stored())
            self._loaded = stamp

    def _database(self) -> Any:
        os.environ.setdefault("LANCEDB_LOG", "error")
        os.environ.setdefault("LANCE_LOG", "error")
        import lancedb  # Two seconds, which is why the watcher exists.

        # The default caches grow to gigabytes in a long-lived process.
        session = lancedb.Session(index_cache_size_bytes=256 << 20, metadata_cache_size_bytes=8 << 20)
        return lancedb.connect(self._folder, session=session)

    @contextmanager
    def _using(self) -> Iterator[None]:
        """Compaction deletes old files at once, so reading takes the lock too."""
        with nullcontext() if self._read_only else locked(self._folder.with_suffix(".lock"), "writing vectors"):
            try:
                yield
            except (OSError, RuntimeError, ValueError) as error:
                cause = str(error).partition("\n")[0]
                if _NOT_DAMAGE.search(str(error)):
                    raise OSError(f"cannot write vectors: {cause}") from error
                self.clear()
                raise CacheDamaged(f"the vector index cannot be read: {cause}", cleared=True) from error


def _among(keys: Collection[int]) -> str:
    return f"key IN ({','.join(str(int(key)) for key in keys)})"


def _in_memory(query: Any) -> MemoryVectors:
    rows, copy = query.to_arrow(), MemoryVectors()
    if len(rows):
        matrix = np.asarray(rows["vector"].combine_chunks().flatten(), np.float32).reshape(len(rows), -1)
        copy.add(rows["key"].to_pylist(), matrix)
    return copy
