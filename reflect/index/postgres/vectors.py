"""Vectors in pgvector."""

import os
import struct
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from reflect.index.engines import widening
from reflect.index.models.embedder import Matrix
from reflect.index.postgres.database import Connection, Database
from reflect.model.note import digest

_INDEX_FROM = 5000
"""Below this an exact scan is as quick, and building the index in one go takes only seconds."""
_MOST_DIMENSIONS = 2000
_DEEPEST_INDEX_SCAN = 6400
_SPARE = 100


class PostgresVectors:
    """One table for each embedding space. What one server embeds, no other has to."""

    def __init__(self, database: Database, member: int, space: str, index_from: int) -> None:
        self._database = database
        self._member = member
        self._table = f"vectors_{digest(space, length=12)}"
        self._index_from = min(index_from, _INDEX_FROM)
        self._loaded = ("", 0)
        self._keys: set[int] = set()

    def stamp(self) -> str:
        with self._database.using() as connection:
            return repr(self._state(connection))

    def stored(self) -> Collection[int]:
        with self._database.using() as connection:
            self._refresh(connection)
        return self._keys

    def add(self, keys: Sequence[int], matrix: Matrix) -> None:
        with self._database.changing(self._table) as connection:
            self._refresh(connection)
            if not self._loaded[0]:
                columns = f"key bigint PRIMARY KEY, write bigint NOT NULL, embedding vector({matrix.shape[1]}) NOT NULL"
                connection.execute(f"CREATE TABLE {self._table} ({columns}); CREATE INDEX ON {self._table} (write)")
                connection.execute("INSERT INTO spaces VALUES (%s, %s, 0)", [self._table, os.urandom(8).hex()])
            connection.execute("UPDATE spaces SET writes = writes + 1 WHERE name = %s", [self._table])
            new = {key: vector for key, vector in zip(keys, matrix, strict=True) if key not in self._keys}
            with connection.cursor().copy(f"COPY {self._table} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int8", "int8", "bytea"])  # Binary rows name no types, so bytes can be a vector.
                for key, vector in new.items():
                    packed = struct.pack(">HH", len(vector), 0) + vector.astype(">f4").tobytes()
                    copy.write_row((key, self._loaded[1] + 1, packed))

    def tidy(self, keep: Collection[int]) -> None:
        """A vector stays for as long as any other clone holds its passage."""
        if len(dead := [key for key in self.stored() if key not in keep]) > min(len(self._keys) // 50, _SPARE):
            self._drop("key = ANY (%s::bigint[]) AND", [dead], "holders != ARRAY[%s::bigint]")
        if len(self.stored()) >= self._index_from:
            self._build_index()

    def drop_unheld(self) -> None:
        """Those whose passage no clone has any more, as after a purge."""
        self._drop("", [], "%s::bigint IS NOT NULL")

    def clear(self) -> None:
        self._drop("", [], "holders != ARRAY[%s::bigint]")

    def ranked(self, query: Matrix) -> Iterator[int]:
        total, literal = len(self.stored()), _literal(query)

        def nearest(limit: int, exactly: bool) -> list[int]:
            distance = "(embedding <#> %s::vector)" + " + 0" * exactly  # No index matches the sum.
            with self._database.using() as connection, connection.transaction():
                if not exactly:  # The planner prices an iterative scan too high, and would read the whole table.
                    connection.execute("SET LOCAL enable_seqscan = off")
                found = f"SELECT key, {distance} FROM {self._table} ORDER BY 2 LIMIT {limit}"
                rows = connection.execute(found, [literal], binary=True, prepare=False).fetchall()
            return [key for key, _ in sorted(rows, key=lambda row: (row[1], row[0]))]

        def search(limit: int) -> list[int]:
            roughly = nearest(limit, False) if limit <= _DEEPEST_INDEX_SCAN else []
            return roughly if len(roughly) >= min(limit, total) else nearest(limit, True)

        return widening(search, 400) if total else iter(())

    def similarities(self, query: Matrix, keys: Collection[int]) -> dict[int, float]:
        if not (keys and self.stored()):
            return {}
        found = f"SELECT key, -(embedding <#> %s::vector) FROM {self._table} WHERE key = ANY (%s::bigint[])"
        with self._database.using() as connection:
            return dict(connection.execute(found, [_literal(query), _array(keys)], binary=True).fetchall())

    def fetch(self, keys: Collection[int]) -> dict[int, Matrix]:
        if not (keys and self.stored()):
            return {}
        found = f"SELECT key, vector_send(embedding) FROM {self._table} WHERE key = ANY (%s::bigint[])"
        with self._database.using() as connection:
            rows = connection.execute(found, [_array(keys)], binary=True).fetchall()
        return {key: np.frombuffer(packed, ">f4", offset=4).astype(np.float32) for key, packed in rows}

    def _state(self, connection: Connection) -> tuple[str, int]:
        """The era, which changes whenever vectors are dropped, and the number of writes."""
        row = connection.execute("SELECT era, writes FROM spaces WHERE name = %s", [self._table]).fetchone()
        return row or ("", 0)

    def _refresh(self, connection: Connection) -> None:
        if (state := self._state(connection)) == self._loaded:
            return
        if state[0] != self._loaded[0]:
            self._keys, self._loaded = set(), ("", 0)
        if state[0]:
            newer = f"SELECT string_agg(int8send(key), '') FROM {self._table} WHERE write > %s"
            packed = connection.execute(newer, [self._loaded[1]], binary=True, prepare=False).fetchall()[0][0]
            self._keys.update(np.frombuffer(packed or b"", ">i8").tolist())
        self._loaded = state

    def _drop(self, among: str, values: Sequence[object], held: str) -> None:
        with self._database.changing(self._table) as connection:
            needed = f"SELECT FROM passages p WHERE p.key = v.key AND {held}"
            drop = f"DELETE FROM {self._table} v WHERE {among} NOT EXISTS ({needed})"
            if self._state(connection)[0] and connection.execute(drop, [*values, self._member]).rowcount:
                connection.execute("UPDATE spaces SET era = %s WHERE name = %s", [os.urandom(8).hex(), self._table])

    def _build_index(self) -> None:
        name = f"{self._table}_hnsw"
        wanted = f"SELECT to_regclass('{name}') IS NULL AND vector_dims(embedding) <= %s FROM {self._table} LIMIT 1"
        with self._database.changing(self._table) as connection:
            if connection.execute(wanted, [_MOST_DIMENSIONS]).fetchall() == [(True,)]:
                # Parallel workers would want that much shared memory, which a container seldom has.
                connection.execute(
                    "SET LOCAL maintenance_work_mem = '1GB'; SET LOCAL max_parallel_maintenance_workers = 0;"
                    f"CREATE INDEX {name} ON {self._table} USING hnsw (embedding vector_ip_ops)"
                    f"WITH (m = 16, ef_construction = 200); ANALYZE {self._table}"
                )


def _literal(vector: Matrix) -> str:
    return str(vector.tolist())


def _array(keys: Collection[int]) -> str:
    return "{" + ",".join(map(str, keys)) + "}"
