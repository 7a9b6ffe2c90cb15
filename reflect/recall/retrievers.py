"""The five retrievers. Each adds candidates to the shelves, and then scores every candidate, whoever found it."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from reflect.index.catalogue import AMONG, among
from reflect.index.engines import saturation
from reflect.model.confidence import TYPE_OF_KIND
from reflect.recall.query import Query
from reflect.recall.shelf import Card, Shelf

if TYPE_CHECKING:
    from concurrent.futures import Future

    from reflect.index.embedder import Embedder, Matrix

DEPTH = 150
"""How many passages the keyword and vector retrievers each bring."""
_POSTINGS = 4000
_LINKED = 100
_LINK_SEEDS = 5
_HOP = 0.5
_CENTRING = 0.7
_ANY_QUESTIONS = (
    *("meeting time", "how long does the build take", "what did we decide", "where is the file", "default option"),
    *("why did it fail", "who wrote this", "train tickets", "apple pie", "chess opening", "function names"),
    *("river in spring", "next steps", "error message", "what does she like", "shared folder"),
)


def names_in(shelves: Sequence[Shelf], names: Collection[str]) -> Iterator[tuple[str, str, Collection[str]]]:
    """The `Lookup` that a query is parsed with."""
    for shelf in shelves:
        known = f"SELECT kind, target FROM links WHERE kind {AMONG} AND target {AMONG} GROUP BY 1, 2"
        kinds = among(("author", "tag", "entity", "mentions", "relation"))
        for kind, name in shelf.catalogue.rows(known, kinds, among(names)):
            # Only through notes in scope: a hidden note must not even change how the question is read.
            if cards := shelf.linked([kind], [name], _LINKED if kind == "entity" else 1):
                yield kind, name, _targets(shelf, ["entity"], {card.note for card in cards if kind == "entity"})


def _targets(shelf: Shelf, kinds: Sequence[str], notes: Collection[int]) -> list[str]:
    query = f"SELECT DISTINCT target FROM links WHERE note {AMONG} AND +kind {AMONG}"
    return shelf.catalogue.column(query, among(notes), among(kinds)) if notes else []


class Bm25:
    """Its statistics are pooled over the shelves, so that scores from a small one and a large one compare."""

    def __init__(self, shelves: Sequence[Shelf], query: Query) -> None:
        totals = [shelf.catalogue.meta() for shelf in shelves]
        self.size = sum(total.get("texts", 0) for total in totals)
        self._mean_length = max(sum(total.get("terms", 0) for total in totals) / max(self.size, 1), 1)
        self._shelves = [shelf for shelf, total in zip(shelves, totals, strict=True) if total.get("texts")]
        frequencies = {term: sum(shelf.keywords.frequency(term) for shelf in self._shelves) for term in query.weights}
        self._frequencies = frequencies
        self.rarity = {term: math.log(1 + (self.size - n + 0.5) / (n + 0.5)) for term, n in frequencies.items()}
        self._weights = {term: self.rarity[term] * query.weights[term] for term, n in frequencies.items() if n}

    def find(self) -> None:
        """With the rarer terms, if they find enough. The common ones take most of the time, and add little."""
        rarest = sorted(self._weights, key=self._frequencies.__getitem__)
        before = accumulate(map(self._frequencies.__getitem__, rarest), initial=0)
        rare = {
            term: self._weights[term] for term, postings in zip(rarest, before, strict=False) if postings < _POSTINGS
        }
        for shelf in self._shelves if rare else ():
            if (
                len(shelf.first(shelf.keywords.ranked(rare, self._mean_length), DEPTH)) < DEPTH
                and rare != self._weights
            ):
                shelf.first(shelf.keywords.ranked(self._weights, self._mean_length), DEPTH)

    def score(self, cards: Sequence[Card]) -> None:
        for card in cards:
            words = card.terms.split()
            card.matched = {
                term: weight * saturation(words.count(term), len(words), self._mean_length)
                for term, weight in self._weights.items()
                if term in words
            }
            if card.matched:
                card.scores["keywords"] = sum(card.matched.values())


class Nearest:
    """Some passages lie near every question, above all with E5. What any question would score is taken off."""

    def __init__(self, shelves: Sequence[Shelf], query: Query) -> None:
        """Starts embedding the query, which goes on while the other retrievers work."""
        self._embedding: dict[Shelf, Future[tuple[Matrix, Matrix]]] = {}
        by_space: dict[str, Future[tuple[Matrix, Matrix]]] = {}
        for shelf in shelves:
            if shelf.vectors and any(character.isalnum() for character in query.text):
                if (embedder := shelf.vectors[0]).space not in by_space:
                    by_space[embedder.space] = _start_embedding(embedder, query.text)
                self._embedding[shelf] = by_space[embedder.space]

    @property
    def _vectors(self) -> "dict[Shelf, tuple[Matrix, Matrix]]":
        return {shelf: future.result() for shelf, future in self._embedding.items()}

    def find(self) -> None:
        for shelf, (asked, usual) in self._vectors.items():
            assert shelf.vectors
            shelf.first(shelf.vectors[1].ranked(asked - _CENTRING * usual), DEPTH)

    def score(self, cards: Sequence[Card]) -> None:
        for shelf, pair in self._vectors.items():
            assert shelf.vectors
            own = [card for card in cards if card.shelf is shelf]
            cosines, usual = (shelf.vectors[1].similarities(vector, {card.key for card in own}) for vector in pair)
            for card in own:
                if (cosine := cosines.get(card.key)) is not None:
                    card.cosine, card.lift = cosine, cosine - usual.get(card.key, 0)
                    card.scores["vectors"] = cosine - _CENTRING * usual.get(card.key, 0)


def _start_embedding(embedder: "Embedder", text: str) -> "Future[tuple[Matrix, Matrix]]":
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    future = pool.submit(lambda: (embedder.embed([text], query=True)[0], any_question(embedder)))
    pool.shutdown(wait=False)
    return future


@lru_cache(maxsize=4)
def any_question(embedder: "Embedder") -> "Matrix":
    mean: Matrix = embedder.embed(_ANY_QUESTIONS, query=True).mean(axis=0)
    return mean


def by_graph(shelf: Shelf, query: Query, best: Sequence[Card]) -> None:
    """Notes about the query's entities, and one link away from those or from the best matches."""
    about = shelf.linked(["entity", "mentions", "relation", "name"], query.entities, _LINKED) if query.entities else []
    seeds = {card.note for card in best[:_LINK_SEEDS] if card.shelf is shelf}
    seeds |= {card.note for card in about if card.type in ("entity", "relation")}
    outward = shelf.linked(["entity", "name"], _targets(shelf, ["mentions", "relation"], seeds), _LINKED)
    inward = shelf.linked(["mentions", "relation"], _targets(shelf, ["name"], seeds), _LINKED)
    for cards, score in ((outward, _HOP), (inward, _HOP), (about, 1.0)):
        for card in cards:
            if score == 1.0 or card.note not in seeds:
                card.scores["graph"] = score


def by_time(shelf: Shelf, query: Query) -> None:
    """Passages from the query's window, the nearest to its closed end first."""
    start, end = (moment and moment.timestamp() for moment in (query.window or (None, None))[:2])
    tail = f"ORDER BY p.at {'ASC' if start and not end else 'DESC'}, n.id, p.ordinal LIMIT {DEPTH}"
    shelf.select("p.at >= ? AND p.at < ?", start or -1e12, end or 1e12, tail=tail)


def by_label(shelf: Shelf, query: Query) -> None:
    """Notes with a tag that the query names, and the newest of a type that it hints at."""
    for card in shelf.linked(["tag"], query.tags, _LINKED) if query.tags else ():
        card.scores["labels"] = 1.0
    if query.types:
        newest = f"SELECT key FROM notes WHERE kind = 'memory' AND type {AMONG}"
        shelf.select(f"p.note IN ({newest})", among(query.types), tail=f"ORDER BY p.at DESC, n.id LIMIT {_LINKED}")


def by_suggestion(shelf: Shelf, query: Query) -> None:
    """Another engine's scores have no scale that we know, so only its order counts."""
    for card in shelf.select(f"n.id {AMONG}", among(query.suggested)) if query.suggested else ():
        card.scores["suggested"] = 5 / (5 + query.suggested.index(card.id))


def score_labels(shelves: Sequence[Shelf], query: Query) -> None:
    """What is true of a candidate whichever retriever found it: its time, type and author."""
    for shelf in shelves:
        notes = among({card.note for card in shelf.cards.values()}) if query.authors else "[]"
        written = f"SELECT note FROM links WHERE kind = 'author' AND target {AMONG} AND note {AMONG}"
        authored = set(shelf.catalogue.column(written, among(query.authors), notes))
        for card in shelf.cards.values():
            if query.window and query.window.holds(card.at):
                card.scores["time"] = 1.0
            if card.note in authored:
                card.scores["author"] = 1.0
            if (card.type or TYPE_OF_KIND.get(card.kind)) in query.types:
                card.scores["type"] = 1.0
