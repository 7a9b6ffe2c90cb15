"""Keywords in PostgreSQL's full-text index."""

import json
import os
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reflect.index.engines import widening
from reflect.index.keywords.bm25 import saturation
from reflect.index.postgres.database import Connection, Database

_POSTING = np.dtype([("key", "<i8"), ("count", "<i4"), ("length", "<i4")])
_KEPT_POSTINGS = 4_000_000
_KEPT_TERMS = 20_000
_POSTINGS = """
SELECT string_agg(int8send(key) || int4send(coalesce((repeats ->> %s)::int, 1)) || int4send(length), '')
FROM passages WHERE lexemes @@ %s::tsquery AND %s = ANY (holders)
"""
_ADD = """
INSERT INTO passages
SELECT key, array_to_tsvector(string_to_array(terms, ' ')), repeats, length, ARRAY[%(member)s::bigint]
FROM json_to_recordset(%(rows)s::json) AS new (key bigint, terms text, repeats jsonb, length int)
ON CONFLICT (key) DO UPDATE SET holders = passages.holders || excluded.holders
WHERE NOT passages.holders @> excluded.holders
"""
_AT_ONCE = 10_000


class PostgresKeywords:
    """A passage is stored once, with the clones that hold it, and goes when the last of them lets it go.

    `ts_rank` knows nothing of a term's rarity, so the GIN index gives the postings and BM25 is summed here. Those of
    recent terms are kept in memory, because the commonest terms cost the most to fetch and are asked for the most.
    """

    def __init__(self, database: Database, member: int) -> None:
        self._database = database
        self._member = member
        self._seal = ""
        self._kept: OrderedDict[str, Any] = OrderedDict()

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        rows = list(added)
        with self._database.changing("passages") as connection:
            if removed:
                _release(connection, self._member, list(removed))
            for start in range(0, len(rows), _AT_ONCE):
                batch = json.dumps([_row(key, terms) for key, terms in rows[start : start + _AT_ONCE]])
                connection.execute(_ADD, {"member": self._member, "rows": batch})
            if len(rows) >= _AT_ONCE:
                connection.execute("SELECT gin_clean_pending_list('passages_by_lexeme'); ANALYZE passages")
            seal = self._reseal(connection)
        self._seal = seal
        self._patch(rows, removed)

    def ranked(self, weights: Mapping[str, float], mean_length: float) -> Iterator[int]:
        lists: list[tuple[Any, float]] = [(self._postings(term), weight) for term, weight in weights.items()]
        if not lists:
            return iter(())
        keys, places = np.unique(np.concatenate([postings["key"] for postings, _ in lists]), return_inverse=True)
        shares = [weight * saturation(each["count"], each["length"], mean_length) for each, weight in lists]
        order = keys[np.argsort(-np.bincount(places, np.concatenate([np.asarray(s) for s in shares])), kind="stable")]
        return widening(lambda limit: order[:limit].tolist(), 400)

    def seal(self) -> str:
        with self._database.using() as connection:
            row = connection.execute("SELECT seal FROM members WHERE member = %s", [self._member]).fetchone()
        if (seal := row[0] if row else "") != self._seal:
            self._kept.clear()
        self._seal = seal
        return seal

    def clear(self) -> None:
        """Also lets go for the clones that have not written for a month. One that returns finds its seal gone."""
        self._kept.clear()
        with self._database.changing("passages") as connection:
            gone = "DELETE FROM members WHERE member = %s OR seen < now() - interval '30 days' RETURNING member"
            for member in {self._member, *(row[0] for row in connection.execute(gone, [self._member]))}:
                _release(connection, member, None)

    def close(self) -> None:
        self._kept.clear()

    def _reseal(self, connection: Connection) -> str:
        connection.execute(
            "INSERT INTO members VALUES (%s, %s, now())"
            "ON CONFLICT (member) DO UPDATE SET seal = excluded.seal, seen = excluded.seen",
            [self._member, seal := os.urandom(8).hex()],
        )
        return seal

    def _postings(self, term: str) -> Any:
        if term not in self._kept:
            lexeme = "'" + term.replace("\\", "\\\\").replace("'", "''") + "'"
            with self._database.using() as connection:
                # Not prepared: the best plan depends on how common the term is.
                found = connection.execute(_POSTINGS, [term, lexeme, self._member], binary=True, prepare=False)
                packed = found.fetchall()[0][0] or b""
            if len(self._kept) > _KEPT_TERMS or sum(map(len, self._kept.values())) > _KEPT_POSTINGS:
                for old in list(self._kept)[: len(self._kept) // 2 + 1]:
                    del self._kept[old]
            self._kept[term] = np.frombuffer(packed, _POSTING.newbyteorder(">")).astype(_POSTING)
        self._kept.move_to_end(term)
        return self._kept[term]

    def _patch(self, added: Sequence[tuple[int, str]], removed: Collection[int]) -> None:
        if not self._kept:
            return
        if removed:
            gone = np.fromiter(removed, np.int64)
            for term, postings in self._kept.items():
                self._kept[term] = postings[~np.isin(postings["key"], gone)]
        new = defaultdict(list)
        for key, terms in added:
            for term, count in Counter(terms.split()).items():
                if term in self._kept:
                    new[term].append((key, count, terms.count(" ") + 1))
        for term, rows in new.items():
            self._kept[term] = np.concatenate([self._kept[term], np.array(rows, _POSTING)])


def _row(key: int, terms: str) -> dict[str, object]:
    counts = Counter(terms.split())
    repeats = {term: count for term, count in counts.items() if count > 1}
    return {"key": key, "terms": " ".join(counts), "repeats": repeats or None, "length": terms.count(" ") + 1}


def _release(connection: Connection, member: int, keys: list[int] | None) -> None:
    held = "%(member)s::bigint = ANY (holders)" + (" AND key = ANY (%(keys)s::bigint[])" if keys else "")
    values = {"member": member, "keys": keys}
    connection.execute(f"DELETE FROM passages WHERE {held} AND cardinality(holders) = 1", values)
    connection.execute(f"UPDATE passages SET holders = array_remove(holders, %(member)s::bigint) WHERE {held}", values)
