"""An index seen through a scope, and the passages that a search finds in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from typing import TYPE_CHECKING

from reflect.index.catalogue import AMONG, NOTE_COLUMNS, Catalogue, among, note_from_row
from reflect.index.engines import KeywordSearch, Vectors
from reflect.model.note import Note
from reflect.recall.request import Scope
from reflect.recall.source import Source

if TYPE_CHECKING:
    from reflect.index.models.embedder import Embedder

_JOINED = "passages p JOIN notes n ON n.key = p.note"
_CANDIDATE = """p.rowid, p.note, n.id, n.kind, n.type, p.ordinal, p.key, p.thread, p.place, p.turn, p.at, p.text,
    p.tells_time, t.terms"""


@dataclass(eq=False, slots=True)
class Candidate:
    """A passage that some retriever found."""

    view: "View"
    row: int
    note: int
    """The catalogue's number for its note. `id`, `kind` and `type` are that note's too."""
    id: str
    kind: str
    type: str | None
    ordinal: int
    key: int
    thread: str | None
    place: int
    turn: str | None
    at: float
    text: str
    tells_time: bool
    terms: str
    matched: dict[str, float] = field(default_factory=dict)
    """Each query term's share of its BM25 score."""
    scores: dict[str, float] = field(default_factory=dict)
    """What each retriever gave it."""
    parts: dict[str, float] = field(default_factory=dict)
    """What its fused score is the sum of."""
    score: float = 0.0
    cosine: float | None = None
    lift: float = -1.0
    """How much nearer it is to the query than to any question at all. The similarity floor applies to this."""

    @property
    def order(self) -> tuple[str, int, int]:
        """Breaks ties the same way in every build of the index."""
        return self.id, self.ordinal, self.key


class View:
    """Reads only what the scope allows, and collects the candidates of one search."""

    def __init__(self, source: Source, catalogue: Catalogue, keywords: KeywordSearch, scope: Scope) -> None:
        self.source = source
        self.catalogue = catalogue
        self.keywords = keywords
        self.vectors: tuple[Embedder, Vectors] | None = None
        self.candidates: dict[int, Candidate] = {}
        """By row, all that any retriever has found."""
        self._passages_with: dict[int, int] = {}
        self._where, self._values = scope.sql()

    def forget_candidates(self) -> None:
        """So that the next search starts afresh."""
        self.candidates, self._passages_with = {}, {}

    def hide(self, column: str, values: Iterable[str]) -> None:
        """Narrows the scope, to leave out the notes that have one of these values."""
        self._where, self._values = f"{self._where} AND n.{column} NOT {AMONG}", [*self._values, among(values)]

    def select(self, where: str, *values: object, tail: str = "", start: str = _JOINED) -> list[Candidate]:
        """The passages in scope that meet a condition of our own. One that is found again is the same object."""
        tables, known = f"{start} JOIN texts t ON t.key = p.key", self.candidates
        query = f"SELECT {_CANDIDATE} FROM {tables} WHERE ({where}) AND {self._where} {tail}"
        rows = self.catalogue.rows(query, *values, *self._values)
        return [known.get(row[0]) or known.setdefault(row[0], Candidate(self, *row)) for row in rows]

    def add_best(self, ranked: Iterator[int], depth: int) -> int:
        """Adds the best `depth` or more passages in scope from an engine's whole ranking, and returns how many."""
        found = 0
        for attempt in count():
            if attempt == 1 and len(narrow := self._keys(depth)) < depth:
                return self._add_keys(narrow)  # So few are in scope that scoring them all is quicker.
            wanted = (depth + 20) * 2**attempt
            keys = list(islice(ranked, wanted))
            found += self._add_keys(keys)
            if found >= depth or len(keys) < wanted:
                break
        return found

    def add_neighbours(self, candidates: Sequence[Candidate], reach: int) -> None:
        """Adds the passages up to `reach` places from these in their conversations or documents."""
        if not (spots := {(candidate.thread, candidate.place) for candidate in candidates if candidate.thread}):
            return
        thread, place = (f"json_extract(s.value, '$[{part}]')" for part in (0, 1))
        on = f"p.thread = {thread} AND p.place BETWEEN {place} - ? AND {place} + ?"
        start = f"json_each(?) s CROSS JOIN passages p ON {on} JOIN notes n ON n.key = p.note"
        values = (among(spots), reach, reach, among(self.candidates))
        self.select(f"p.rowid NOT {AMONG}", *values, start=start, tail="GROUP BY p.rowid")

    def linked(self, kinds: Sequence[str], targets: Sequence[str], limit: int) -> list[Candidate]:
        """The passages of the newest notes that have one of these links."""
        if not targets:
            return []
        where = f"p.note IN (SELECT note FROM links WHERE kind {AMONG} AND target {AMONG})"
        newest = f"ORDER BY p.at DESC, n.id, p.ordinal LIMIT {limit}"
        return self.select(where, among(kinds), among(targets), tail=newest)

    def has_link(self, kind: str, target: str) -> bool:
        """Whether any note in scope has this link."""
        joined = "links l CROSS JOIN notes n ON n.key = l.note CROSS JOIN passages p ON p.note = n.key"
        query = f"SELECT 1 FROM {joined} WHERE l.kind = ? AND l.target = ? AND {self._where} LIMIT 1"
        return bool(self.catalogue.rows(query, kind, target, *self._values))

    def notes(self, keys: Iterable[int]) -> dict[int, Note]:
        """The notes with these numbers, without those that the source does not admit."""
        rows = self.catalogue.rows(f"SELECT n.key, {NOTE_COLUMNS} FROM notes n WHERE n.key {AMONG}", among(keys))
        notes = self.source.index.rated(note_from_row(row[1:]) for row in rows)
        return {row[0]: note for row, note in zip(rows, notes, strict=True) if self.source.admits(note)}

    def _keys(self, limit: int) -> list[int]:
        return self.catalogue.column(f"SELECT p.key FROM {_JOINED} WHERE {self._where} LIMIT {limit}", *self._values)

    def _add_keys(self, keys: Sequence[int]) -> int:
        """Returns how many passages have these keys. The retrievers find much the same, so each is looked up once."""
        if new := set(keys) - self._passages_with.keys():
            self._passages_with |= dict.fromkeys(new, 0)
            start = "json_each(?) k CROSS JOIN passages p ON p.key = k.value JOIN notes n ON n.key = p.note"
            for candidate in self.select("1", among(new), start=start):
                self._passages_with[candidate.key] += 1
        return sum(self._passages_with[key] for key in set(keys))
