"""One searchable set of notes, seen through a scope, and the passages that it gives up as candidates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from reflect.index.catalogue import AMONG, NOTE_COLUMNS, Catalogue, among, note_from_row
from reflect.index.engines import Keywords, Vectors
from reflect.index.index import Index
from reflect.model.note import Note
from reflect.recall.request import Scope

if TYPE_CHECKING:
    from reflect.index.embedder import Embedder

_JOINED = "passages p JOIN notes n ON n.key = p.note"
_CARD = "p.rowid, p.note, n.id, n.kind, n.type, p.ordinal, p.key, p.thread, p.place, p.turn, p.at, p.text, t.terms"


@dataclass(frozen=True)
class Source:
    """A knowledge base to search."""

    index: Index
    origin: str = "personal"
    admits: Callable[[Note], bool] = lambda _: True


@dataclass(eq=False, slots=True)
class Card:
    """A passage that some retriever found."""

    shelf: "Shelf"
    row: int
    note: int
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


class Shelf:
    def __init__(self, source: Source, catalogue: Catalogue, keywords: Keywords, scope: Scope) -> None:
        self.source = source
        self.catalogue = catalogue
        self.keywords = keywords
        self.vectors: tuple[Embedder, Vectors] | None = None
        self.cards: dict[int, Card] = {}
        self._where, self._values = scope.sql()

    def hide(self, column: str, values: Iterable[str]) -> None:
        self._where, self._values = f"{self._where} AND n.{column} NOT {AMONG}", [*self._values, among(values)]

    def select(self, where: str, *values: object, tail: str = "", start: str = _JOINED) -> list[Card]:
        """The passages in scope that meet a condition of our own. Each is one `Card`, however often it is found."""
        query = f"SELECT {_CARD} FROM {start} JOIN texts t ON t.key = p.key WHERE ({where}) AND {self._where} {tail}"
        rows = self.catalogue.rows(query, *values, *self._values)
        return [self.cards.get(row[0]) or self.cards.setdefault(row[0], Card(self, *row)) for row in rows]

    def first(self, ranked: Iterator[int], depth: int) -> list[Card]:
        """The best passages in scope, from an engine's ranking of all that it has."""
        found: list[Card] = []
        for attempt in range(100):
            if attempt == 1 and len(narrow := self._keys(depth)) < depth:
                return self._with_keys(narrow)  # So few are in scope that scoring them all is quicker.
            if len(found) >= depth or not (keys := list(islice(ranked, (depth + 20) * 2**attempt))):
                break
            places = {key: place for place, key in enumerate(keys)}
            found += sorted(self._with_keys(keys), key=lambda card: (places[card.key], card.order))
            if len(found) >= depth or len(keys) < (depth + 20) * 2**attempt:
                break
        return found[:depth]

    def near(self, cards: Sequence[Card], reach: int) -> list[Card]:
        """The passages up to `reach` places from these in their conversations or documents."""
        spots = among({(card.thread, card.place) for card in cards if card.thread})
        thread, place = (f"json_extract(s.value, '$[{part}]')" for part in (0, 1))
        on = f"p.thread = {thread} AND p.place BETWEEN {place} - ? AND {place} + ?"
        start = f"json_each(?) s CROSS JOIN passages p ON {on} JOIN notes n ON n.key = p.note"
        return self.select("1", spots, reach, reach, start=start, tail="GROUP BY p.rowid")

    def linked(self, kinds: Sequence[str], targets: Iterable[str], limit: int) -> list[Card]:
        """The passages of the newest notes that have one of these links."""
        where = f"p.note IN (SELECT note FROM links WHERE kind {AMONG} AND target {AMONG})"
        return self.select(
            where, among(kinds), among(targets), tail=f"ORDER BY p.at DESC, n.id, p.ordinal LIMIT {limit}"
        )

    def notes(self, keys: Iterable[int]) -> dict[int, Note]:
        rows = self.catalogue.rows(f"SELECT n.key, {NOTE_COLUMNS} FROM notes n WHERE n.key {AMONG}", among(keys))
        notes = self.source.index.rated(note_from_row(row[1:]) for row in rows)
        return {row[0]: note for row, note in zip(rows, notes, strict=True) if self.source.admits(note)}

    def _keys(self, limit: int) -> list[int]:
        return self.catalogue.column(f"SELECT p.key FROM {_JOINED} WHERE {self._where} LIMIT {limit}", *self._values)

    def _with_keys(self, keys: Sequence[int]) -> list[Card]:
        start = "json_each(?) k CROSS JOIN passages p ON p.key = k.value JOIN notes n ON n.key = p.note"
        return self.select("1", among(set(keys)), start=start)
