"""The five retrievers. Each adds candidates to the views, and then scores every candidate, whoever found it."""

import math
import os
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from reflect.index.keywords.bm25 import saturation
from reflect.index.view import FoundPassage, View
from reflect.model.confidence import TYPE_OF_KIND
from reflect.recall.query import Query

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from reflect.index.engines import Vectors
    from reflect.index.models.embedder import Embedder, Matrix

DEPTH = 150
"""How many passages the keyword and vector retrievers each bring."""
_POSTINGS, _ENOUGH = 6000, DEPTH // 3
"""The rarest terms are searched, up to so many postings between them. More are added only until enough is found."""
_LINKED = 100
_LINK_SEEDS = 5
_HOP = 0.5
"""The graph's score for a note that is one link away."""
_CENTRING = 0.7
"""How much of a passage's cosine with an average question is taken off its score."""
_ANY_QUESTIONS = (
    *("meeting time", "how long does the build take", "what did we decide", "where is the file", "default option"),
    *("why did it fail", "who wrote this", "train tickets", "apple pie", "chess opening", "function names"),
    *("river in spring", "next steps", "error message", "what does she like", "shared folder"),
)


def names_in(views: Sequence[View], names: Collection[str]) -> Iterator[tuple[str, str, Collection[str]]]:
    """The `Lookup` that a query is parsed with."""
    for view in views:
        # Only through notes in scope: a hidden note must not even change how the question is read.
        for kind, name in view.known_links(("author", "tag", "entity", "mentions", "relation"), names):
            entities = view.linked([kind], [name], _LINKED) if kind == "entity" else []
            yield kind, name, view.link_targets(["entity"], {candidate.note for candidate in entities})


class Bm25:
    """Its statistics are pooled over the views, so that scores from a small one and a large one compare."""

    def __init__(self, views: Sequence[View], query: Query) -> None:
        totals = [view.catalogue.meta() for view in views]
        self.size = sum(total.get("texts", 0) for total in totals)
        self._mean_length = max(sum(total.get("terms", 0) for total in totals) / max(self.size, 1), 1)
        self._views = [view for view, total in zip(views, totals, strict=True) if total.get("texts")]
        counted = [view.catalogue.frequencies(query.weights) for view in self._views]
        frequencies = {term: sum(own.get(term, 0) for own in counted) for term in query.weights}
        self._frequencies = frequencies
        self._scored: set[FoundPassage] = set()
        self.rarity = {term: math.log(1 + (self.size - n + 0.5) / (n + 0.5)) for term, n in frequencies.items()}
        self._weights = {term: self.rarity[term] * query.weights[term] for term, n in frequencies.items() if n}

    def find(self) -> None:
        """With the rarer terms, if they find enough. The common ones take most of the time, and add little."""
        rarest = sorted(self._weights, key=self._frequencies.__getitem__)
        postings = accumulate(map(self._frequencies.__getitem__, rarest))
        affordable = max(sum(total <= _POSTINGS for total in postings), 1)
        for view in self._views:
            for count in range(affordable, len(rarest) + 1):
                weights = {term: self._weights[term] for term in rarest[:count]}
                if view.add_best(view.keywords.ranked(weights, self._mean_length), DEPTH) >= _ENOUGH:
                    break

    def score_new(self, candidates: Sequence[FoundPassage]) -> None:
        """Scores those that it has not seen before."""
        new = set(candidates) - self._scored
        self._scored |= new
        for candidate in new:
            words = candidate.terms.split()
            if self._weights.keys().isdisjoint(words):
                continue
            candidate.matched = {
                term: weight * saturation(words.count(term), len(words), self._mean_length)
                for term, weight in self._weights.items()
                if term in words
            }
            candidate.scores["keywords"] = sum(candidate.matched.values())


class Nearest:
    """Some passages lie near every question, above all with E5. What any question would score is taken off."""

    def __init__(self, views: Sequence[View], query: Query) -> None:
        """Starts embedding the query, which goes on while the other retrievers work."""
        self._searches: list[tuple[View, Vectors, Future[tuple[Matrix, Matrix]]]] = []
        by_space: dict[str, Future[tuple[Matrix, Matrix]]] = {}
        for view in views:
            if view.vectors and any(character.isalnum() for character in query.text):
                embedder, vectors = view.vectors
                if embedder.space not in by_space:
                    by_space[embedder.space] = _start_embedding(embedder, query.text)
                self._searches.append((view, vectors, by_space[embedder.space]))

    def find(self) -> None:
        for view, vectors, embedding in self._searches:
            asked, usual = embedding.result()
            view.add_best(vectors.ranked(asked - _CENTRING * usual), DEPTH)

    def score_new(self, candidates: Sequence[FoundPassage]) -> None:
        """Scores those that have no cosine yet."""
        for view, vectors, embedding in self._searches:
            own = [candidate for candidate in candidates if candidate.view is view and candidate.cosine is None]
            keys = {candidate.key for candidate in own}
            cosines, usual = (vectors.similarities(vector, keys) for vector in embedding.result())
            for candidate in own:
                if (cosine := cosines.get(candidate.key)) is not None:
                    candidate.cosine, candidate.lift = cosine, cosine - usual.get(candidate.key, 0)
                    candidate.scores["vectors"] = cosine - _CENTRING * usual.get(candidate.key, 0)


def _start_embedding(embedder: "Embedder", text: str) -> "Future[tuple[Matrix, Matrix]]":
    return _embedding_threads(os.getpid()).submit(
        lambda: (embedder.embed([text], query=True)[0], any_question(embedder))
    )


@cache
def _embedding_threads(_process: int) -> "ThreadPoolExecutor":
    """One pool for each process, because threads do not survive a fork."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(thread_name_prefix="reflect-query")


@lru_cache(maxsize=4)
def any_question(embedder: "Embedder") -> "Matrix":
    """The vector of an average question."""
    mean: Matrix = embedder.embed_fixed_queries(_ANY_QUESTIONS).mean(axis=0)
    return mean


def by_graph(view: View, query: Query, best: Sequence[FoundPassage]) -> None:
    """Notes about the query's entities, and one link away from those or from the best matches."""
    about = view.linked(["entity", "mentions", "relation", "name"], query.entities, _LINKED)
    seeds = {candidate.note for candidate in best[:_LINK_SEEDS] if candidate.view is view}
    seeds |= {candidate.note for candidate in about if candidate.type in ("entity", "relation")}
    outward = view.linked(["entity", "name"], view.link_targets(["mentions", "relation"], seeds), _LINKED)
    inward = view.linked(["mentions", "relation"], view.link_targets(["name"], seeds), _LINKED)
    for candidate in (*outward, *inward):
        if candidate.note not in seeds:
            candidate.scores["graph"] = _HOP
    for candidate in about:
        candidate.scores["graph"] = 1.0


def by_time(view: View, query: Query) -> None:
    """Passages from the query's window, the nearest to its closed end first."""
    if query.only_lists:
        view.one_of_each_note(query.window, DEPTH, "episode" if query.plan == "last" else None)
    else:
        view.between(query.window, DEPTH)


def by_label(view: View, query: Query) -> None:
    """Notes with a tag that the query names, and the newest of a type that it hints at."""
    for candidate in view.linked(["tag"], query.tags, _LINKED):
        candidate.scores["labels"] = 1.0
    if query.types:
        view.of_types(query.types, _LINKED)


def by_suggestion(view: View, query: Query) -> None:
    """Another engine's scores have no scale that we know, so only its order counts."""
    for candidate in view.of_ids(query.suggested):
        candidate.scores["suggested"] = 5 / (5 + query.suggested.index(candidate.id))


def score_labels(views: Sequence[View], query: Query) -> None:
    """What is true of a candidate whichever retriever found it: its time, type and author."""
    for view in views:
        authored = view.written_by(query.authors)
        for candidate in view.candidates.values():
            if query.window and query.window.holds(candidate.at):
                candidate.scores["time"] = 1.0
            if candidate.note in authored:
                candidate.scores["author"] = 1.0
            if (candidate.type or TYPE_OF_KIND.get(candidate.kind)) in query.types:
                candidate.scores["type"] = 1.0
